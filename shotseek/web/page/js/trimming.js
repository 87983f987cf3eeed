// Beside the player: the shot's in and out points and its note. Setting any of them picks it.

import { chosen } from "./collections.js";
import { $, el, icon, iconButton } from "./dom.js";
import { writeNote } from "./notes.js";
import { addPicks, isTrimmed, itemOf, trimItem } from "./picks.js";
import * as playback from "./player.js";
import { isPlayingThrough } from "./playing-through.js";
import { addViewerButton, addViewerKey } from "./viewer-tools.js";
import { openShot, viewedHit } from "./viewer.js";
import { clock } from "./words.js";

const { frameLength, frameTime } = playback;
const POINTS = {
  start: { name: "In", key: "i", show: playback.toFirstFrame },
  end: { name: "Out", key: "o", show: playback.toLastFrame },
};

const viewedItem = () => viewedHit() && itemOf(viewedHit());
const trimmedHit = () => {
  const { start, end } = viewedItem()?.hit ?? viewedHit();
  return { ...viewedHit(), start, end, part: null };
};
const toMilliseconds = (seconds) => Number(seconds.toFixed(3));

/** A point that passes the other one takes it along, so that the length stays. */
function setPoint(point, time) {
  const [{ start, end }, frame, last] = [trimmedHit(), frameLength(), playback.videoLength()];
  const times = {
    [point]:
      point === "start"
        ? Math.max(0, Math.min(time, last - frame))
        : Math.max(frame, Math.min(time, last)),
  };
  if (times.start > end - frame / 2) times.end = Math.min(times.start + end - start, last);
  else if (times.end < start + frame / 2) times.start = Math.max(times.end - (end - start), 0);
  if (!viewedItem()) addPicks([viewedHit()]);
  const rounded = Object.entries(times).map(([name, seconds]) => [name, toMilliseconds(seconds)]);
  trimItem(viewedItem(), Object.fromEntries(rounded));
}

/** The frame in view is the first, or the last. */
function setHere(point) {
  if (frameTime() !== null) setPoint(point, frameTime() + (point === "end" ? frameLength() : 0));
}

function nudge(point, frames) {
  if (frameTime() === null) return;
  const [time, frame] = [trimmedHit()[point], frameLength()];
  // From the frame's true time, or many roundings would add up to a frame.
  const nearest = Math.round(time / frame) * frame;
  setPoint(point, (Math.abs(nearest - time) < 0.001 ? nearest : time) + frames * frame);
  POINTS[point].show();
}

function pointRow([point, { name, key }]) {
  const label = `${name} point`;
  const set = el(
    "button",
    { click: () => setHere(point), title: `At the frame in view (${key})` },
    `Set ${name.toLowerCase()}`,
  );
  return el(
    "div",
    { class: "point" },
    set,
    iconButton("left", `${label} a frame earlier`, () => nudge(point, -1)),
    el("output", { "data-point": point, "aria-label": label }),
    iconButton("right", `${label} a frame later`, () => nudge(point, 1)),
  );
}

function untrim() {
  trimItem(viewedItem(), viewedItem().picked);
  playback.toFirstFrame();
}

/** For a second stretch of a long shot. */
function pickAgain() {
  const { hit, picked, query } = viewedItem();
  const whole = { ...hit, ...picked };
  addPicks([whole], query);
  openShot(whole);
}

const [heading, note] = [el("h3", { class: "clipped" }), el("p", { class: "note" })];
const points = el("div", {}, Object.entries(POINTS).map(pointRow));
const whenTrimmed = [
  el("button", { click: untrim }, "Untrim"),
  el("button", { click: pickAgain }, "Pick again"),
];
const noteButton = el(
  "button",
  { click: () => writeNote(viewedHit()), title: "Write a note (n)" },
  icon("words"),
  "Note",
);
const panel = el(
  "section",
  { id: "trimming" },
  heading,
  points,
  el("div", { class: "row" }, noteButton, whenTrimmed),
  note,
);

/** To the millisecond, so that a step of one frame shows. */
const exactly = (seconds) => clock(Math.floor(seconds)).slice(0, -1) + seconds.toFixed(3).slice(-3);

function show() {
  const [item, { name, items }, hit] = [viewedItem(), chosen(), trimmedHit()];
  heading.textContent = item
    ? `${items.indexOf(item) + 1} of ${items.length} in ${name}`
    : `Not in ${name}`;
  points.hidden = hit.start === null;
  for (const output of points.querySelectorAll("output"))
    output.value = exactly(hit[output.dataset.point] ?? 0);
  for (const button of whenTrimmed) button.hidden = !(item && isTrimmed(item));
  Object.assign(note, { textContent: item?.note ?? "", hidden: !item?.note });
}

const isMarked = ({ start, end }) =>
  playback.markedHit().start === start && playback.markedHit().end === end;
let lastTimes = null;

$("#viewer").addEventListener("shot", () => {
  show();
  const [item, hit] = [viewedItem(), trimmedHit()];
  lastTimes = `${hit.start}-${hit.end}`;
  const playsWhole = item && playback.markedHit() && (isTrimmed(item) || isPlayingThrough());
  if (playsWhole && !history.state?.words && (!isMarked(hit) || playback.markedHit().part))
    playback.play(hit);
});

addEventListener("picks", () => {
  if (!panel.isConnected || !viewedHit()) return;
  show();
  const hit = trimmedHit();
  if (lastTimes !== (lastTimes = `${hit.start}-${hit.end}`)) playback.mark(hit);
});

addViewerButton(() => panel);
addViewerKey("i", "Set the in point at this frame", () => setHere("start"));
addViewerKey("o", "Set the out point at this frame", () => setHere("end"));
