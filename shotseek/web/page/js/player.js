// Plays one shot and no more: from the original file if it can, else from a preview cut for it.

import { request, url } from "./api.js";
import { thumbnail } from "./cards.js";
import { $ } from "./dom.js";
import { clock } from "./words.js";

// Times are rounded, so a shot's very start may still show the frame before it.
const INSET = 0.006;
// Pausing takes a moment. This much before the end it is paused, and put on the last frame.
const BRAKING = 0.06;
const SLOW_MS = 400;

const [player, video, scrub] = [$("#player"), $("#player video"), $("#scrub")];
let shown = null; // {hit, original, from, to}; the last two are on the video's own clock
let [finished, slowTimer] = [false, null];

function say(text) {
  clearTimeout(slowTimer);
  Object.assign($("#player-note"), { textContent: text, hidden: !text });
}

const isOn = (id) => $(id).ariaPressed === "true";

// A browser may refuse to start sound unasked. The shot then waits on its first frame.
const resume = () => video.play().catch(() => {});

function seek(seconds) {
  finished = false;
  video.currentTime = Math.max(
    shown.from + INSET,
    Math.min(shown.from + seconds, shown.to - INSET),
  );
}

function restart() {
  seek(0);
  resume();
}

function follow() {
  if (!shown || !video.readyState) return;
  const atEnd = video.currentTime >= shown.to - BRAKING && !video.paused && !video.seeking;
  if (!finished && (atEnd || video.ended)) {
    if (isOn("#loop")) return restart();
    if (video.duration < shown.to - 1 && !shown.original)
      say("The preview ends here. A clip has it all.");
    video.pause();
    seek(Infinity);
    finished = true;
  }
  scrub.value = video.currentTime - shown.from;
  $("#time").textContent = clock(shown.hit.start + Number(scrub.value));
}

function followEachFrame() {
  follow();
  if (!video.paused) requestAnimationFrame(followEachFrame);
}

export function togglePlaying() {
  if (!shown || !video.readyState) return;
  if (!video.paused) video.pause();
  else if (finished || video.currentTime >= shown.to - BRAKING) restart();
  else resume();
}

/** Shows the shot's thumbnail, until `play` or `cannotPlay`. */
export function cue(shot) {
  shown = null;
  video.pause();
  say("");
  player.classList.remove("ready");
  [scrub.value, $("#time").textContent, $("#still").hidden] = [0, "", false];
  $("#still").src = thumbnail(shot);
}

export const cannotPlay = say;

export function play(hit, original) {
  const from = original ? hit.start : 0;
  shown = { hit, original, from, to: from + hit.end - hit.start };
  scrub.max = hit.end - hit.start;
  const file = original ? hit.path : null;
  // Another shot of the file that is loaded needs only a seek.
  if (file && video.dataset.file === file && video.readyState && !video.error) return restart();
  video.dataset.file = file;
  video.src = url(original ? "video" : "preview", { shot: hit.shot });
  slowTimer = setTimeout(() => say(original ? "Loading…" : "Cutting a preview…"), SLOW_MS);
}

export function stop() {
  shown = null;
  say("");
  video.removeAttribute("src");
  video.load(); // ends the download
}

async function onFailure() {
  const failed = shown;
  if (!failed) return;
  cue(failed.hit.shot);
  if (failed.original) return play(failed.hit, false);
  shown = failed;
  // A video element does not pass on what the server said.
  const reason = await request(
    "preview",
    { shot: failed.hit.shot },
    { headers: { range: "bytes=0-0" } },
  )
    .then(() => "This browser cannot play H.264 video.")
    .catch((error) => error.message);
  if (shown === failed) say(reason);
}

video.onloadedmetadata = () => {
  if (!shown) return;
  // Where a browser lacks the picture's codec, it plays the sound alone and reports nothing.
  if (!video.videoWidth) return onFailure();
  restart();
};
video.onseeked = () => {
  if (!shown) return;
  player.classList.add("ready");
  if (!finished) say("");
};
video.onerror = onFailure;
video.ontimeupdate = video.onended = follow; // a hidden tab draws no frames
video.onplay =
  video.onpause =
  video.onemptied =
    () => {
      $("#play use").setAttribute("href", video.paused ? "#i-play" : "#i-pause");
      $("#play").ariaLabel = video.paused ? "Play" : "Pause";
      followEachFrame();
    };
video.onclick = $("#play").onclick = togglePlaying;
scrub.oninput = () => {
  video.pause();
  if (shown) seek(Number(scrub.value));
};
$("#still").onerror = ({ target }) => (target.hidden = true);
$("#loop").onclick = () => ($("#loop").ariaPressed = !isOn("#loop"));
$("#mute").onclick = () => ($("#mute").ariaPressed = video.muted = !video.muted);
$("#full").hidden = !document.fullscreenEnabled;
$("#full").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : player.requestFullscreen();
