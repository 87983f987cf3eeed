// Plays a video with one hit marked in it: from the original file if it can, else from previews.
// Playing that begins in the hit stops on its last frame. Any other goes on to the video's end.
//
// Times are seconds of the source. For other modules:
//   frameTime(), frameLength()   the frame in view; an out point after it is their sum
//   play(hit)                    plays a hit of the open video, also with changed times
//   mark(hit)                    changes the in and out points alone, and stays where it is
//   seek(time), stepFrames(n), pause(), togglePlaying()
// and the element `player` has these events:
//   "shotend"   playing has reached the hit's end, and Loop is off; `detail` is the hit
//   "time"      the player has moved, or its state has changed; `detail` is the time
//   "failed"    the hit cannot be played; `detail` is the reason

import { request, url } from "./api.js";
import { thumbnail } from "./cards.js";
import { $ } from "./dom.js";
import { reference } from "./references.js";
import { connectScreen, discardDraft } from "./screen.js";
import { beginning, stretchAround } from "./stretches.js";

// Pausing takes a moment. This much before the end it is paused, and put on the last frame.
const BRAKING = 0.06;
const ROUNDING = 0.001;
const SLOW_MS = 400;
const USUAL_RATE = 25;

export const player = $("#player");
const video = $("#player video");
let source = null; // {original, seconds, rate} of the open video
let hit = null;
// {file, original, from, to}: the element has this much, and its clock starts at `from`.
let loaded = null;
let target = null; // where it was sent, until it plays on from there
let inView = null; // the time of the frame on the screen, once it has caught up with `target`
let [playing, stopsAt, slowTimer, cuttingAhead] = [false, 0, null, null];

export const markedHit = () => hit;
export const isPlaying = () => playing;
export const videoLength = () => Math.max(source.seconds, hit.end);
export const frameLength = () => 1 / (source?.rate ?? USUAL_RATE);
export const position = () => target ?? loaded.from + video.currentTime;

// Times are rounded, so a frame's very start may still show the frame before it.
const inset = () => Math.min(0.006, frameLength() / 3);
const justBefore = (end) => end - 3 * inset();
const frameStart = (time) => Math.floor(time / frameLength()) * frameLength();
const isWithin = (time, start, end) => start <= time + inset() && time + inset() < end;
const isLooping = () => $("#loop").ariaPressed === "true";
const isRunning = () => video.readyState > 0 && !video.paused && !video.seeking;
const hasMore = () => isWithin(loaded.to, 0, stopsAt); // to play, in a further stretch
const isBraking = (time) => time >= stopsAt - BRAKING * video.playbackRate;
const tell = (name, detail) => player.dispatchEvent(new CustomEvent(name, { detail }));

export const isLoaded = (time) => isWithin(time, loaded.from, loaded.to);
export const isInHit = () => isWithin(position(), hit.start, hit.end);

/** When the frame in view starts, or that which is on its way there. Null while nothing is open. */
export function frameTime() {
  if (!hit) return null;
  const time = position() + inset();
  return inView !== null && inView <= time ? inView : frameStart(time);
}

function say(text) {
  clearTimeout(slowTimer);
  Object.assign($("#player-note"), { textContent: text, hidden: !text });
}

const stretchAt = (time) => stretchAround(time + inset(), hit, videoLength(), frameLength());
const fileOfHit = () => `${hit.key} ${hit.path}`;

/** Has the server cut a preview. A video element would not pass on why it cannot. */
const askForPreview = (shot, signal) =>
  // Through Chromium's cache, this would hold up the element's own request for 20 s.
  request("preview", { shot }, { signal, cache: "no-store", headers: { range: "bytes=0-0" } });

function load(time) {
  const { original } = source;
  const [from, to] = original ? [0, Infinity] : stretchAt(time);
  loaded = { file: fileOfHit(), original, from, to };
  const shot = original ? reference(hit) : reference(hit, from, to);
  if (cuttingAhead?.shot !== shot) cuttingAhead?.stop.abort();
  discardDraft();
  video.src = url(original ? "video" : "preview", { shot });
  say("");
  slowTimer = setTimeout(() => say(original ? "Loading…" : "Cutting a preview…"), SLOW_MS);
}

/** While one stretch plays, the next is cut. */
function cutAhead() {
  if (!hasMore()) return;
  const shot = reference(hit, ...stretchAt(loaded.to));
  if (cuttingAhead?.shot === shot) return;
  cuttingAhead = { shot, stop: new AbortController() };
  askForPreview(shot, cuttingAhead.stop.signal).catch(() => {}); // it is told when it is reached
}

/** From the hit's last frame it goes on, into what follows. */
const stopFor = (time) =>
  isWithin(time, hit.start, hit.end - frameLength()) ? hit.end : videoLength();

function applyPlaying() {
  if (!playing) video.pause();
  // A browser may refuse to start sound unasked. The shot then waits on its first frame.
  else if (video.readyState) video.play().catch(({ name }) => name === "NotAllowedError" && halt());
  follow();
}

function goTo(time, stop) {
  [target, stopsAt, inView] = [time, stop, null];
  if (!playing) video.pause(); // first, or the clock may creep on from where it is sent
  if (!loaded || !isLoaded(time) || video.error) load(time);
  else if (video.readyState) video.currentTime = time + inset() - loaded.from;
  applyPlaying();
}

export function seek(time) {
  if (!hit) return;
  time = Math.max(0, Math.min(time, justBefore(videoLength())));
  goTo(time, stopFor(time));
}

function halt() {
  playing = false;
  applyPlaying();
}

/** It seeks to where it stands, since only then is every browser sure which frame it shows. */
export function pause() {
  if (!playing) return;
  playing = false;
  goTo(Math.min(position(), justBefore(stopsAt)), stopsAt);
}

function restOn(time) {
  playing = false;
  seek(time);
}

export const stepFrames = (count) => hit && restOn(position() + count * frameLength());
export const toFirstFrame = () => hit && restOn(hit.start);
export const toLastFrame = () => hit && restOn(justBefore(hit.end));

export function replay() {
  if (!hit) return;
  playing = true;
  goTo(beginning(hit), hit.end);
}

export function togglePlaying() {
  if (!hit) return;
  if (playing) return pause();
  stopsAt = stopFor(position());
  const isOver = !isWithin(position(), 0, stopsAt - frameLength());
  if (isOver || (isLooping() && isInHit() && stopsAt > hit.end)) return replay();
  playing = true;
  // An element that was only put on its last frame has ended too, and would start over.
  if (video.ended && hasMore()) goTo(loaded.to, stopsAt);
  else if (video.error || video.ended) goTo(position(), stopsAt);
  else applyPlaying();
}

function finish() {
  const ended = stopsAt === hit.end && hit;
  discardDraft();
  if (ended && isLooping()) return replay();
  playing = false;
  goTo(justBefore(stopsAt), stopsAt);
  if (ended) tell("shotend", ended);
}

function follow() {
  if (!hit) return;
  if (playing && isRunning()) {
    target = null;
    cutAhead();
  }
  if (playing && !video.seeking) {
    if (hasMore() && video.ended) return goTo(loaded.to, stopsAt);
    if (!hasMore() && (video.ended || (isRunning() && isBraking(position())))) return finish();
  }
  tell("time", position());
}

/** Shows the thumbnail of a hit or a reference, until `play` or `cannotPlay`. */
export function cue(shot) {
  [hit, playing] = [null, false];
  video.pause();
  discardDraft();
  say("");
  player.classList.remove("ready");
  Object.assign($("#still"), { hidden: false, src: thumbnail(shot) });
  tell("time", null);
}

export function cannotPlay(reason) {
  say(reason);
  tell("failed", reason);
}

export function mark(changed) {
  if (!hit) return;
  hit = changed;
  stopsAt = stopFor(position());
  follow();
}

/** From the start of its `part`, if it has one. `ofVideo` is needed for another video's hit. */
export function play(wanted, ofVideo = source) {
  [hit, source] = [wanted, ofVideo];
  // Another shot of what is loaded needs only a seek.
  const [from, to] = stretchAt(beginning(hit));
  const hasIt = loaded?.file === fileOfHit() && isLoaded(from) && isLoaded(justBefore(to));
  if (hasIt) source = { ...source, original: loaded.original };
  else loaded = null;
  replay();
}

export function stop() {
  [hit, loaded, playing] = [null, null, false];
  cuttingAhead?.stop.abort();
  cuttingAhead = null;
  say("");
  video.removeAttribute("src");
  video.load(); // ends the download
}

async function onFailure() {
  if (!hit) return;
  const [failed, time] = [loaded, position()];
  if (failed.original) {
    [source, loaded] = [{ ...source, original: false }, null];
    return goTo(time, stopsAt);
  }
  target = time;
  halt();
  const reason = await askForPreview(reference(hit, failed.from, failed.to))
    .then(() => "This browser cannot play H.264 video.")
    .catch((error) => error.message);
  if (hit && loaded === failed) cannotPlay(reason);
}

function allows(time) {
  if (!hit || !video.readyState) return false;
  time += loaded.from;
  const nextIsNear = isRunning() && isLoaded(stopsAt) && isBraking(Math.max(time, position()));
  return !nextIsNear && (isWithin(time, 0, stopsAt) || !isLoaded(stopsAt));
}

function onShown(time) {
  // After a seek Firefox tells the time that was sought, not the frame's own.
  if (Math.abs(time - video.currentTime) < ROUNDING) time = frameStart(time + ROUNDING);
  // A preview's frames are the source's nearest.
  if (!loaded.original) time = frameStart(loaded.from + time + frameLength() / 2);
  if (!video.seeking) inView = time;
  player.classList.add("ready");
  say("");
  follow();
}

function followEachFrame() {
  follow();
  if (!video.paused) requestAnimationFrame(followEachFrame);
}

connectScreen(allows, onShown);
video.onloadedmetadata = () => {
  if (!hit) return;
  // Where a browser lacks the picture's codec, it plays the sound alone and reports nothing.
  if (video.videoWidth) goTo(target, stopsAt);
  else onFailure();
};
video.onerror = onFailure;
video.ontimeupdate = video.onended = follow; // a hidden tab draws no frames
// A keyboard's media keys go to the element itself.
video.onplay = () => {
  if (!playing && !video.paused) togglePlaying();
  followEachFrame();
};
video.onpause = () => playing && video.paused && video.readyState && !video.ended && pause();
$("#still").onerror = ({ target: still }) => (still.hidden = true);
