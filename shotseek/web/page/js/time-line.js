// A video from start to end: its cuts, a query's scores along it, and what is in sight below.

import { thumbnail } from "./cards.js";
import { el } from "./dom.js";
import { clock } from "./words.js";

const TICKS = 5;
const MOST_CUTS = 300; // more would only make it grey

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The top is the store's best score, so a video with nothing that fits looks low. */
function drawing(hits, scores, seconds) {
  const x = (time) => ((1000 * time) / seconds).toFixed(3);
  const cuts = hits.length > MOST_CUTS ? [] : hits.map(({ start }) => `M${x(start)} 0V100`);
  const paths = { cuts };
  if (scores) {
    const floor = scores.shots.reduce((lowest, { score }) => Math.min(lowest, score), 0);
    const y = (score) =>
      (98 - (94 * Math.max(score - floor, 0)) / (scores.best - floor || 1)).toFixed(1);
    const bar = ({ start, end, score }) => `M${x(start)} 100V${y(score)}H${x(end)}V100z`;
    const long = new Set(scores.parts.map(({ shot }) => shot));
    const short = scores.shots.filter(({ shot }) => !long.has(shot));
    // The outline keeps a single shot among thousands in sight.
    paths.outline = scores.shots.map(bar);
    paths.scores = [...short, ...scores.parts].map(bar);
  }
  const drawn = ["outline", "scores", "cuts"]
    .filter((name) => paths[name])
    .map((name) => svg("path", { class: name, d: paths[name].join("") }));
  return svg("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" }, ...drawn);
}

/** `hits` are in time order. `onChoice(hit, time)` hears a click. Its `mark` shows a stretch. */
export function timeLine(hits, scores, onChoice) {
  const seconds = hits.reduce((last, { end }) => Math.max(last, end), 0) || 1;
  const [picture, label] = [el("img", { alt: "" }), el("span")];
  const [inSight, hint] = [
    el("div", { class: "in-sight" }),
    el("div", { class: "hint" }, picture, label),
  ];

  function under({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const timeAt = (x) => Math.max(0, Math.min((x - left) / width, 0.9999)) * seconds;
    // Where shots are thinner than the pointer, the best of those under it is meant.
    const [time, from, to] = [clientX, clientX - 2, clientX + 2].map(timeAt);
    const near = hits.filter(({ start, end }) => from <= start && end <= to);
    const at = hits.findLast(({ start }) => start <= time) ?? hits[0];
    const hit = near.reduce((best, each) => (each.score > best.score ? each : best), at);
    return [hit, hit === at ? time : hit.start];
  }

  function pointermove(event) {
    const [hit, time] = under(event);
    const part = scores?.parts.find(({ start, end }) => start <= time && time < end);
    const source = thumbnail({ ...hit, part: null });
    if (picture.getAttribute("src") !== source) picture.src = source;
    label.textContent = [clock(time), (part ?? hit).score?.toFixed(2)].filter(Boolean).join(" · ");
    hint.style.setProperty("--at", time / seconds);
  }

  const click = (event) => onChoice(...under(event));
  const about = scores ? "The query's score along the video" : "The video's cuts";
  const chart = el("div", { class: "chart", role: "img", "aria-label": about, pointermove, click });
  chart.append(drawing(hits, scores, seconds), inSight, hint);
  const ticks = Array.from({ length: TICKS }, (_, at) => clock((seconds * at) / (TICKS - 1)));
  const scale = el(
    "div",
    { class: "ticks quiet" },
    ticks.map((tick) => el("span", {}, tick)),
  );
  const mark = (start, end) => {
    inSight.style.left = `${(100 * start) / seconds}%`;
    inSight.style.width = `${(100 * (end - start)) / seconds}%`;
  };
  return Object.assign(
    el("div", { class: scores ? "time-line scored" : "time-line" }, chart, scale),
    { mark },
  );
}
