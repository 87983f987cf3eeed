// The player's controls: the bar of the whole video with the hit marked on it, and the buttons.

import { $ } from "./dom.js";
import * as playback from "./player.js";
import { clock } from "./words.js";

const { player } = playback;
const [video, scrub, speed] = [$("#player video"), $("#scrub"), $("#speed")];
let isDragging = false;

export const skip = (seconds) =>
  playback.markedHit() && playback.seek(playback.position() + seconds);

function applySpeed() {
  // Each preview is loaded at the default.
  video.defaultPlaybackRate = video.playbackRate = Number(speed.value);
}

export function changeSpeed(step) {
  speed.selectedIndex = Math.max(0, Math.min(speed.selectedIndex + step, speed.length - 1));
  applySpeed();
}

const showTime = (time) => ($("#time").textContent = scrub.ariaValueText = clock(time));

function show({ detail: time }) {
  const [hit, playing] = [playback.markedHit(), playback.isPlaying()];
  $("#play use").setAttribute("href", playing ? "#i-pause" : "#i-play");
  $("#play").ariaLabel = playing ? "Pause" : "Play";
  $("#open-here").hidden = !hit || playback.isInHit();
  player.classList.toggle("empty", !hit);
  if (!hit) return ($("#time").textContent = $("#length").textContent = "");
  const length = (scrub.max = playback.videoLength());
  $("#length").textContent = `/ ${clock(length)}`;
  $("#marked").style.setProperty("--start", hit.start / length);
  $("#marked").style.setProperty("--end", hit.end / length);
  if (!isDragging) showTime((scrub.value = time));
}

player.addEventListener("time", show);
// A preview is cut for where the handle is let go, not for all that it passes.
scrub.oninput = () => {
  isDragging = true;
  showTime(scrub.valueAsNumber);
  if (playback.markedHit() && playback.isLoaded(scrub.valueAsNumber)) {
    playback.seek(scrub.valueAsNumber);
  }
};
scrub.onchange = scrub.onpointerup = () => {
  if (!isDragging) return;
  isDragging = false;
  playback.seek(scrub.valueAsNumber);
};
speed.onchange = applySpeed;
$("#player canvas").onclick = $("#play").onclick = playback.togglePlaying;
$("#replay").onclick = playback.replay;
$("#frame-back").onclick = () => playback.stepFrames(-1);
$("#frame-on").onclick = () => playback.stepFrames(1);
$("#loop").onclick = () => ($("#loop").ariaPressed = $("#loop").ariaPressed !== "true");
$("#mute").onclick = () => ($("#mute").ariaPressed = video.muted = !video.muted);
$("#full").hidden = !document.fullscreenEnabled;
$("#full").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : player.requestFullscreen();
