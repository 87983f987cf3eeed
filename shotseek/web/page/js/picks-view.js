// The picks, in the order that they are exported in.

import { card, cardLinks, goneCard, hitOf, tool } from "./cards.js";
import { el, notice, toast } from "./dom.js";
import { exportPanel } from "./exporting.js";
import { checkPicks, picked, setPicks, troubleWith } from "./picks.js";
import { footage } from "./references.js";
import { counted, length } from "./words.js";

function move(pick, step) {
  const hits = picked();
  const at = hits.findIndex((hit) => footage(hit) === footage(pick));
  if (!hits[at + step]) return;
  [hits[at], hits[at + step]] = [hits[at + step], hits[at]];
  setPicks(hits);
  cardLinks()[at + step].focus();
}

function keydown(event) {
  const step = event.shiftKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || !hitOf(event.target)) return;
  event.preventDefault();
  move(hitOf(event.target), step);
}

const inTimeOrder = () =>
  setPicks(picked().sort((a, b) => a.video.localeCompare(b.video) || a.start - b.start));

const clear = () => confirm(`Put back ${counted(picked().length, "pick")}?`) && setPicks([]);

const isGone = (hit) => troubleWith(hit)?.gone;

async function exportable(needsVideos) {
  await checkPicks();
  const hinders = needsVideos ? troubleWith : isGone;
  const [all, hits] = [picked(), picked().filter((hit) => !hinders(hit))];
  if (!hits.length) throw new Error(troubleWith(all[0]).reason);
  const left = all.length - hits.length;
  if (left) toast(`The export leaves out ${counted(left, "marked pick")}.`);
  return hits;
}

function aboutTroubles(hits) {
  const gone = hits.filter(isGone).length;
  const offline = hits.filter(troubleWith).length - gone;
  const said = [
    gone && `The footage of ${counted(gone, "pick")} is gone. Exports hold the rest.`,
    offline && `Clips and timelines leave out ${counted(offline, "pick")} that cannot be read.`,
  ].filter(Boolean);
  const remove = () => setPicks(picked().filter((hit) => !isGone(hit)));
  return (
    said.length &&
    el(
      "div",
      { class: "row", role: "status" },
      el("span", { class: "error" }, said.join(" ")),
      gone && el("button", { click: remove }, "Remove what is gone"),
    )
  );
}

export function picksView() {
  const hits = picked();
  if (!hits.length) {
    return notice(
      "No picks yet",
      "Tick shots to pick them. Then put them in order here, and export a timeline, clips or a table.",
    );
  }
  const seconds = hits.reduce((sum, hit) => sum + hit.end - hit.start, 0);
  const mover = (hit, sign, label, step) =>
    tool(sign, label, () => move(hit, step), { class: "plain move" });
  const movable = (hit) => {
    const movers = [mover(hit, "left", "Earlier", -1), mover(hit, "right", "Later", 1)];
    const element = (isGone(hit) ? goneCard : card)(hit, movers);
    const trouble = troubleWith(hit);
    if (trouble) {
      const mark = trouble.gone ? "The footage is gone" : "The video cannot be read";
      element.append(el("div", { class: "error", title: trouble.reason }, mark));
    }
    return element;
  };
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
    exportPanel(exportable),
    aboutTroubles(hits),
    el("div", { class: "grid", keydown }, hits.map(movable)),
  );
}
