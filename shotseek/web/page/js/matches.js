// The words of a shot that a search found.

import { el } from "./dom.js";
import { clock } from "./words.js";

const KINDS = { said: "Said", written: "On screen", name: "Name" };
const LEAD = 32; // characters before the first marked part, so that a card has room for that part

/** The best of a hit's matches that has a time. A pick keeps none. */
export const timedMatch = (hit) => hit?.matches?.find(({ start }) => start !== null);

function highlighted(text, marked) {
  const parts = [];
  for (const part of marked) {
    const at = text.indexOf(part);
    if (at < 0) continue;
    parts.push(text.slice(0, at), el("mark", {}, part));
    text = text.slice(at + part.length);
  }
  return [...parts, text];
}

function shortened(text, marked) {
  const at = text.indexOf(marked[0]);
  const before = [...text.slice(0, Math.max(at, 0))];
  if (before.length <= LEAD) return text;
  return `…${before.slice(-LEAD).join("").replace(/^\S*\s/, "")}${text.slice(at)}`;
}

export const matchLine = ({ kind, start, text, marked }, { short = false } = {}) =>
  el(
    "div",
    { class: "match" },
    el("div", { class: "quiet" }, KINDS[kind], start !== null && ` at ${clock(start)}`),
    el("p", { dir: "auto" }, highlighted(short ? shortened(text, marked) : text, marked)),
  );
