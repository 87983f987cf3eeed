// Plays one shot and no more: from the original file if it can, else from a preview cut for it.

import { request, url } from "./api.js";
import { thumbnail } from "./cards.js";
import { $ } from "./dom.js";
import { reference } from "./references.js";
import { clock } from "./words.js";

// Times are rounded, so a shot's very start may still show the frame before it.
const INSET = 0.006;
// Pausing takes a moment. This much before the end it is paused, and put on the last frame.
const BRAKING = 0.06;
const SLOW_MS = 400;
// A shot longer than one preview holds is cut in stretches of some seconds, as they are reached.
const [LONGEST_PREVIEW, STRETCH] = [120, 30];

const [player, video, scrub] = [$("#player"), $("#player video"), $("#scrub")];
// {hit, original, from, to, zero, at, playing}, with times in seconds of the source. The element
// has `from` to `to`, and its own clock starts at `zero`. Once loaded it goes to `at`.
let shown = null;
let [finished, slowTimer] = [false, null];

function say(text) {
  clearTimeout(slowTimer);
  Object.assign($("#player-note"), { textContent: text, hidden: !text });
}

const isOn = (id) => $(id).ariaPressed === "true";

// A browser may refuse to start sound unasked. The shot then waits on its first frame.
const resume = () => video.play().catch(() => {});

export const beginning = (hit) => Math.max(hit.start, hit.part?.start ?? 0);
const now = () => shown.zero + video.currentTime;

function settle(time) {
  finished = false;
  video.currentTime = Math.max(shown.from + INSET, Math.min(time, shown.to - INSET)) - shown.zero;
}

function seek(time, playing) {
  const { hit, original, from, to } = shown;
  if (time < from || (time >= to && to < hit.end)) return load(hit, original, time, playing);
  Object.assign(shown, { at: time, playing });
  if (!video.readyState) return;
  settle(time);
  if (playing) resume();
}

const restart = () => seek(beginning(shown.hit), true);

function follow() {
  if (!shown || !video.readyState) return;
  const { hit, to } = shown;
  const atEnd = now() >= to - BRAKING && !video.paused && !video.seeking;
  if (to < hit.end) {
    // A video that was only put on its last frame has ended too.
    if (shown.playing && (atEnd || video.ended)) return seek(to, true);
  } else if (!finished && (atEnd || video.ended)) {
    if (isOn("#loop")) return restart();
    video.pause();
    settle(to);
    finished = true;
  }
  scrub.value = now() - hit.start;
  $("#time").textContent = clock(hit.start + Number(scrub.value));
  player.dispatchEvent(new CustomEvent("time", { detail: Math.min(now(), to - BRAKING) }));
}

function followEachFrame() {
  follow();
  if (!video.paused) requestAnimationFrame(followEachFrame);
}

export function togglePlaying() {
  if (!shown || !video.readyState) return;
  shown.playing = video.paused;
  if (!video.paused) video.pause();
  else if (video.ended && shown.to < shown.hit.end) seek(shown.to, true);
  else if (finished || now() >= shown.hit.end - BRAKING) restart();
  else resume();
}

/** Shows the thumbnail of a hit or a reference, until `play` or `cannotPlay`. */
export function cue(shot) {
  shown = null;
  video.pause();
  say("");
  player.classList.remove("ready");
  [scrub.value, $("#time").textContent, $("#still").hidden] = [0, "", false];
  $("#still").src = thumbnail(shot);
}

export const cannotPlay = say;

/** The stretches of a long shot are counted from where it begins to play. */
function stretchAround(hit, time) {
  if (hit.end - hit.start <= LONGEST_PREVIEW) return [hit.start, hit.end];
  const past = Math.min(time + INSET, hit.end - INSET) - beginning(hit);
  const from = beginning(hit) + Math.floor(past / STRETCH) * STRETCH;
  return [Math.max(from, hit.start), hit.end - from < STRETCH + 1 ? hit.end : from + STRETCH];
}

function load(hit, original, at, playing) {
  const [from, to] = original ? [hit.start, hit.end] : stretchAround(hit, at);
  shown = { hit, original, from, to, zero: original ? 0 : from, at, playing };
  const file = original ? `${hit.key} ${hit.path}` : null;
  // Another shot of the file that is loaded needs only a seek.
  if (file && video.dataset.file === file && video.readyState && !video.error) {
    return seek(at, playing);
  }
  video.dataset.file = file;
  video.src = url(original ? "video" : "preview", { shot: reference(hit, from, to) });
  clearTimeout(slowTimer);
  slowTimer = setTimeout(() => say(original ? "Loading…" : "Cutting a preview…"), SLOW_MS);
}

/** From the start of its `part`, if it has one. The event "time" tells how far it has come. */
export function play(hit, original) {
  const isLoaded = shown && reference(shown.hit) === reference(hit) && !video.error;
  if (isLoaded) return seek(beginning(hit), true);
  scrub.max = hit.end - hit.start;
  load(hit, original, beginning(hit), true);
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
  cue(failed.hit);
  if (failed.original) return play(failed.hit, false);
  shown = failed;
  // A video element does not pass on what the server said.
  const reason = await request(
    "preview",
    { shot: reference(failed.hit, failed.from, failed.to) },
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
  settle(shown.at);
  if (shown.playing) resume();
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
  if (shown) seek(shown.hit.start + Number(scrub.value), false);
};
$("#still").onerror = ({ target }) => (target.hidden = true);
$("#loop").onclick = () => ($("#loop").ariaPressed = !isOn("#loop"));
$("#mute").onclick = () => ($("#mute").ariaPressed = video.muted = !video.muted);
$("#full").hidden = !document.fullscreenEnabled;
$("#full").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : player.requestFullscreen();
