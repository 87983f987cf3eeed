// A second look: the first results show at once, and are put in a new order when the model answers.

import { current, go, refined } from "./address.js";
import { get } from "./api.js";
import { cardLinks, markPicks } from "./cards.js";
import { $, el, fill } from "./dom.js";
import { counted } from "./words.js";

/** Its menu stays hidden unless the server offers a model. */
export async function loadJudges() {
  const option = (value) => el("option", { value }, `Second look: ${value}`);
  const names = await get("judges");
  fill($("#judge"), el("option", { value: "" }, "No second look"), names.map(option));
  $("#judge").hidden = !names.length;
  $("#judge").onchange = ({ target }) => go(refined({ rerank: target.value }));
  showJudge();
}

export function showJudge() {
  $("#judge").selectedIndex = 0;
  for (const option of $("#judge").options) {
    if (option.value === current().get("rerank")) option.selected = true;
  }
}

/** Shots must not move under someone who is watching one, or is far down the list. */
const isUnderWay = () => $("#viewer").open || scrollY > innerHeight / 2;

/** `listOf(results, pageAt)` makes a list, and `judgedAt` gives the pages of the new order. */
export function lookingAgain(firstList, listOf, judgedAt, signal) {
  const name = current().get("rerank");
  if (!name || !current().has("q")) return firstList;
  const status = el("p", { class: "row quiet second-look", role: "status" });
  const list = el("div", { class: "stack" }, firstList);
  const offer = (text, label, click) => fill(status, text, el("button", { click }, label));
  const failed = (text) => offer(text, "Try again", () => go(location.href));

  function show(results) {
    const focused = document.activeElement.dataset?.reference;
    fill(list, listOf(results, judgedAt));
    fill(status, `${name} took a second look at ${counted(results.rerank.judged, "shot")}.`);
    markPicks();
    if (focused) cardLinks().find((link) => link.dataset.reference === focused)?.focus();
  }

  function answered(results) {
    if (results.rerank.problem) failed(results.rerank.problem);
    else if (!isUnderWay()) show(results);
    else offer(`${name} has taken a second look.`, "Show the new order", () => show(results));
  }

  fill(status, `${name} is taking a second look…`);
  judgedAt(0, signal).then(answered, (error) =>
    failed(signal.aborted ? "The second look was stopped." : error.message),
  );
  return [status, list];
}
