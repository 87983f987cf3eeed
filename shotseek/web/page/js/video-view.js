// One video as a whole: all its shots in time order, under a time line with the search's scores.

import { afresh, current, FILTERS, go, hasAny, viewDetail, WANTED } from "./address.js";
import { get, NoAnswer } from "./api.js";
import { crumbs } from "./archive.js";
import { card } from "./cards.js";
import { el, icon } from "./dom.js";
import { offeringNewer } from "./newer.js";
import { searchOfAddress } from "./results-view.js";
import { state } from "./state.js";
import { timeLine } from "./time-line.js";
import { openShot } from "./viewer.js";
import { clock, counted, dayOf, length, nameOf } from "./words.js";

const BEST = 5;
const LONG = 15; // seconds; a shorter shot plays whole, wherever its bar is clicked

async function scoresOf(video, signal) {
  if (!hasAny(WANTED)) return null;
  const [parameters, upload] = searchOfAddress();
  for (const name of [...FILTERS, "concept", "distinct", "then", "within"]) parameters.delete(name);
  parameters.set("video", video);
  return get("scores", parameters, { signal, ...upload });
}

/** The shots as a search would give them, with their scores and their best parts. */
function scored(shots, scores) {
  const byShot = new Map(scores?.shots.map(({ shot, score }) => [shot, score]));
  const rising = scores?.parts.toSorted((a, b) => a.score - b.score);
  const parts = new Map(rising?.map(({ shot, start, end }) => [shot, { start, end }]));
  // What holds for the whole video is said once, above them. No concepts explain these scores.
  const plain = { recorded: null, camera: null, place: null, concepts: null };
  return shots.map((hit) => ({
    ...hit,
    ...plain,
    score: byShot.get(hit.shot),
    part: parts.get(hit.shot),
  }));
}

function heading(shots) {
  const [first, { end }] = [shots[0], shots.at(-1)];
  const facts = [
    counted(shots.length, "shot"),
    end && length(end),
    dayOf(first),
    first.camera,
    first.place,
  ];
  const folder = first.video.split("/").slice(0, -1).join("/");
  const input = el("input", {
    type: "search",
    value: current().get("q"),
    maxlength: 2000,
    placeholder: "Find in this video",
    "aria-label": "Find in this video",
  });
  function submit(event) {
    event.preventDefault();
    go(afresh({ q: input.value.trim(), view: current().get("view") }));
  }
  return [
    crumbs(folder, (to) => afresh({ folder: to, video: null })),
    el(
      "div",
      { class: "row" },
      el("h1", { class: "clipped", title: first.path }, nameOf(first)),
      el("span", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
      el("form", { class: "field end", submit }, icon("search"), input),
    ),
  ];
}

/** Marks on the time line which cards are in sight. */
function followScrolling(line, cards, hits) {
  const [places, inSight] = [new Map(cards.map((each, at) => [each, at])), new Set()];
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      inSight[isIntersecting ? "add" : "delete"](places.get(target));
    }
    if (inSight.size) line.mark(hits[Math.min(...inSight)].start, hits[Math.max(...inSight)].end);
  });
  for (const each of cards) observer.observe(each);
}

export async function videoView(signal) {
  const [video, { generation }] = [viewDetail(), state()];
  let trouble = null;
  const without = (error) => {
    if (error instanceof NoAnswer) throw error;
    trouble = el("p", { class: "error" }, error.message);
  };
  const [shots, scores] = await Promise.all([
    get("shots", { video }, { signal }),
    scoresOf(video, signal).catch(without),
  ]);
  const hits = scored(shots, scores);
  const cards = hits.map((hit) => card(hit));
  const reveal = (hit) => {
    const link = cards[hits.indexOf(hit)].firstChild;
    link.scrollIntoView({ block: "center" });
    link.focus();
  };

  function play(hit, time) {
    reveal(hit);
    const isLong = hit.end - hit.start > LONG && time !== undefined;
    openShot(hit, isLong ? { start: time, end: hit.end } : null);
  }

  const bestButton = (hit) => {
    const time = hit.start === null ? hit.shot : clock(hit.part?.start ?? hit.start);
    const score = el("span", { class: "quiet" }, hit.score.toFixed(2));
    return el("button", { click: () => play(hit) }, time, score);
  };
  const best = hits.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const line = hits.every(({ start }) => start !== null) && timeLine(hits, scores, play);
  if (line) followScrolling(line, cards, hits);
  const from = hits.find(({ shot }) => shot === history.state?.from);
  if (from) {
    cards[hits.indexOf(from)].classList.add("from");
    requestAnimationFrame(() => reveal(from)); // once it is on the page
  }
  const view = el(
    "div",
    { class: "stack whole-video" },
    heading(shots),
    trouble,
    scores &&
      el(
        "div",
        { class: "row best" },
        el("h3", {}, best.length ? "Best here" : "Nothing here fits"),
        best.slice(0, BEST).map(bestButton),
        el(
          "span",
          { class: "quiet end" },
          `The best shot of all videos scores ${scores.best.toFixed(2)}`,
        ),
      ),
    line,
    el("div", { class: "grid" }, cards),
  );
  return offeringNewer({ generation }, view);
}
