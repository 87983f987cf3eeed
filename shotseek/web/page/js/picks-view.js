// The picks, in the order that they are exported in.

import { card, cardLinks, hitOf, tool } from "./cards.js";
import { el, notice } from "./dom.js";
import { exportButton } from "./exporting.js";
import { picked, setPicks } from "./picks.js";
import { counted, length } from "./words.js";

const FORMATS = [
  ["otio", "Timeline", "OpenTimelineIO, for a video editor"],
  ["clips", "Clips", "An MP4 file of each shot, in a ZIP file"],
  ["sheet", "Contact sheet", "The thumbnails in one picture"],
  ["csv", "CSV", "For a spreadsheet"],
  ["json", "JSON", "For a program"],
  ["trec", "TREC run", "For an evaluator"],
];
const topic = el("input", {
  "aria-label": "TREC topic",
  placeholder: "TREC topic",
  maxlength: 200,
});

function move(shot, step) {
  const hits = picked();
  const at = hits.findIndex((hit) => hit.shot === shot);
  if (!hits[at + step]) return;
  [hits[at], hits[at + step]] = [hits[at + step], hits[at]];
  setPicks(hits);
  cardLinks()[at + step].focus();
}

function keydown(event) {
  const step = event.shiftKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || !hitOf(event.target)) return;
  event.preventDefault();
  move(hitOf(event.target).shot, step);
}

const inTimeOrder = () =>
  setPicks(picked().sort((a, b) => a.video.localeCompare(b.video) || a.start - b.start));

const clear = () => confirm(`Put back ${counted(picked().length, "pick")}?`) && setPicks([]);

export function picksView() {
  const hits = picked();
  if (!hits.length) {
    return notice(
      "No picks yet",
      "Tick shots to pick them. Then put them in order here, and export a timeline, clips or a table.",
    );
  }
  const seconds = hits.reduce((sum, hit) => sum + hit.end - hit.start, 0);
  const exporter = ([format, label, title]) =>
    exportButton(label, () => ({ format, hits, topic: topic.value.trim() || "1" }), title);
  const mover = (hit, sign, label, step) =>
    tool(sign, label, () => move(hit.shot, step), { class: "plain move" });
  const movable = (hit) =>
    card(hit, mover(hit, "left", "Earlier", -1), mover(hit, "right", "Later", 1));
  return el(
    "div",
    { class: "stack" },
    el(
      "div",
      { class: "row top" },
      el("h1", {}, "Picks"),
      el("span", { class: "quiet" }, `${counted(hits.length, "shot")}, ${length(seconds)}`),
      el("button", { class: "end", click: inTimeOrder, title: "By video and time" }, "Sort"),
      el("button", { click: clear }, "Clear"),
    ),
    el(
      "div",
      { class: "row exports" },
      el("h3", {}, "Export"),
      FORMATS.map(exporter),
      el("div", { class: "field" }, topic),
    ),
    el("div", { class: "grid", keydown }, hits.map(movable)),
  );
}
