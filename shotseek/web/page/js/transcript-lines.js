// The lines of one track. They follow the player, and a click or Enter chooses one.

import { $, el, fill } from "./dom.js";
import { clock } from "./words.js";

// The browser lays out only the blocks that are in sight, so thousands of lines stay quick.
const BLOCK = 50;
const SLACK = 0.001; // times are rounded

const list = $("#lines");
let [lines, rows, choose] = [[], [], null];
let [marked, time] = [-1, 0];

const row = ({ start, text }) =>
  el(
    "div",
    { class: "line", role: "button", tabindex: -1 },
    el("span", { class: "quiet" }, clock(start)),
    el("span", { dir: "auto" }, text),
  );

export function showLines(given, onChoice) {
  [lines, rows, choose, marked] = [given, given.map(row), onChoice, -1];
  const blocks = Array.from({ length: Math.ceil(rows.length / BLOCK) }, (_, at) =>
    el("div", {}, rows.slice(at * BLOCK, (at + 1) * BLOCK)),
  );
  fill(list, blocks);
  followTime(time, { insist: true });
}

/** The line that started last, or -1 before the first. */
function lineAt(seconds) {
  const at = lines.findLastIndex(({ start }) => start <= seconds + SLACK);
  return at >= 0 && lines[at].start === lines[marked]?.start ? marked : at;
}

/** Before the first line, that stands in: for Tab, which has one stop here, and for scrolling. */
const markedRow = () => rows[Math.max(marked, 0)];

function mark(number) {
  Object.assign(markedRow(), { ariaCurrent: null, tabIndex: -1 });
  marked = number;
  Object.assign(markedRow(), { ariaCurrent: number >= 0 ? "true" : null, tabIndex: 0 });
}

function isInSight(element) {
  const [inner, outer] = [element, list].map((each) => each.getBoundingClientRect());
  return inner.bottom > outer.top && inner.top < outer.bottom;
}

/** Not by `scrollIntoView`, which on a phone would move the player out of sight. */
function scrollToMarked() {
  if (!rows.length) return;
  const [inner, outer] = [markedRow(), list].map((each) => each.getBoundingClientRect());
  if (inner.top >= outer.top && inner.bottom <= outer.bottom - outer.height / 6) return;
  list.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 3;
}

/** Unless told to `insist`, it leaves a user alone who has scrolled away to read elsewhere. */
export function followTime(seconds, { insist = false } = {}) {
  time = seconds;
  const number = lineAt(time);
  if (!rows.length || (number === marked && !insist)) return;
  const follows = insist || isInSight(markedRow());
  mark(number);
  if (!follows) return;
  scrollToMarked();
  // A block that comes into sight gets its true height only then.
  requestAnimationFrame(() => requestAnimationFrame(scrollToMarked));
}

function chooseLine(number) {
  if (number < 0) return;
  mark(number);
  choose(lines[number]);
}

list.onclick = ({ target }) => {
  const isSelecting = !getSelection().isCollapsed && list.contains(getSelection().anchorNode);
  if (!isSelecting) chooseLine(rows.indexOf(target.closest(".line")));
};
list.onkeydown = (event) => {
  const at = rows.indexOf(event.target);
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key];
  if (event.key === "Enter") chooseLine(at);
  else if (to !== undefined) rows[to]?.focus();
  else return;
  event.preventDefault();
};
$("#player").addEventListener("time", ({ detail }) => detail !== null && followTime(detail));
