// Beside the player: what to do with a shot, and why it was found.

import { go } from "./address.js";
import { pickState, showInVideo } from "./cards.js";
import { conceptButtons } from "./chips.js";
import { clipped, el, icon } from "./dom.js";
import { exportButton } from "./exporting.js";
import { matchLine } from "./matches.js";
import { itemOf, togglePick } from "./picks.js";
import { moreLike, notThis, onlyVideo, takesFeedback } from "./refining.js";
import { addedButtons } from "./viewer-tools.js";
import { minuteOf } from "./words.js";

function actions(hit, canCut) {
  const button = (sign, text, click, more) => el("button", { click, ...more }, icon(sign), text);
  return el(
    "div",
    { class: "actions" },
    button("check", "Pick", () => togglePick(hit), pickState(hit)),
    button("like", "More like this", () => go(moreLike(hit))),
    takesFeedback(hit) && button("unlike", "Not this", () => notThis(hit)),
    button("video", "Whole video", () => showInVideo(hit)),
    button("filter", "Only this video", () => go(onlyVideo(hit.video))),
    Object.assign(
      exportButton("Save clip", () => ({ format: "clips", hits: [itemOf(hit)?.hit ?? hit] })),
      { disabled: !canCut },
    ),
    addedButtons.map((make) => make(hit)),
  );
}

function conceptLine({ model, concept, score, negated }, severalModels, later) {
  const level = el("div");
  level.style.width = `${100 * score}%`;
  return el(
    "div",
    { class: negated ? "why negated" : "why" },
    clipped(`${negated ? "not " : ""}${concept}${severalModels ? ` (${model})` : ""}`),
    el("div", { class: "level" }, level),
    el(
      "span",
      { class: "quiet", title: score ? null : "0.5 or less" },
      score ? score.toFixed(2) : "–",
    ),
    el("div", { class: "buttons" }, !later && conceptButtons(concept, negated)),
  );
}

const section = (title, ...parts) => el("section", {}, el("h3", {}, title), parts);

function why({ score, confidence, concepts, matches, later }, seek) {
  const severalModels = new Set(concepts.map(({ model }) => model)).size > 1;
  const sure = confidence != null && `The confidence that it fits is ${confidence.toFixed(2)}. `;
  const rest = concepts.length > 0 && " The search's concepts in this shot:";
  const playable = (match) => el("button", { click: () => seek(match) }, matchLine(match));
  return section(
    "Why this hit",
    matches.map((match) => (match.start === null ? matchLine(match) : playable(match))),
    el("p", {}, sure, `Within this list it scores ${score.toFixed(3)}.`, rest),
    concepts.map((each) => conceptLine(each, severalModels, later)),
  );
}

/** `found` is the shot as its card has it, if it has one. `seek` plays a match. */
export function details(hit, found, canCut, seek) {
  const fact = ([name, text]) => text && [el("dt", {}, name), el("dd", {}, text)];
  const facts = Object.entries({
    Recorded: minuteOf(hit),
    Camera: hit.camera,
    Place: hit.place,
    Shot: hit.shot,
    Video: hit.video,
    File: hit.path,
  });
  return [
    actions(hit, canCut),
    found?.concepts && why(found, seek),
    section("Where", el("dl", {}, facts.map(fact))),
  ];
}
