// What a search is made of, and how it was read: its example, filters, concepts and unknown words.

import { current, excluding, FILTERS, go, picture, refined, usesText, without } from "./address.js";
import { thumbnail } from "./cards.js";
import { clipped, el, icon, iconButton } from "./dom.js";
import { notFoundAsText } from "./matches.js";
import { idIn } from "./references.js";
import { changeTo, withConcept, withoutConcept } from "./refining.js";

const FILTER_TEXTS = {
  after: (date) => `From ${date}`,
  before: (date) => `Before ${date}`,
  camera: (name) => `Camera: ${name}`,
  place: (name) => `Place: ${name}`,
  min_length: (seconds) => `At least ${seconds} s`,
  max_length: (seconds) => `At most ${seconds} s`,
  orientation: (shape) => `Shape: ${shape}`,
};

const chip = (kind, ...parts) => el("span", { class: `chip ${kind}` }, parts);

const removable = (name, value, sign, text) =>
  chip(
    name,
    sign,
    clipped(text),
    iconButton("close", `Remove ${text}`, () => go(refined({ [name]: excluding(name, value) }))),
  );

/** The chips that the address alone gives, so they show beside an error too. */
export function addressChips() {
  const each = (name, make) =>
    current()
      .getAll(name)
      .map((v) => removable(name, v, ...make(v)));
  const image = (src) => src && el("img", { src, alt: "" });
  return [
    each("like", (shot) => [image(thumbnail(shot)), `Like ${idIn(shot)}`]),
    each("picture", () => [image(picture()), "Your picture"]),
    each("said", (words) => [icon("words"), `Said: ${words}`]),
    each("written", (words) => [icon("words"), `Written: ${words}`]),
    each("text", () => [null, usesText() ? "Words too" : "Pictures only"]),
    each("folder", (folder) => [icon("folder"), folder]),
    each("video", (video) => [icon("video"), video]),
    Object.entries(FILTER_TEXTS).map(([name, text]) => each(name, (value) => [null, text(value)])),
    FILTERS.flatMap((name) => current().getAll(name)).length > 1 &&
      el("button", { click: () => go(refined(without(FILTERS))) }, "Clear filters"),
  ];
}

/** The buttons that change what a concept does in the search. */
export function conceptButtons(concept, negated) {
  const button = (sign, verb, to) => iconButton(sign, `${verb} ${concept}`, () => go(to));
  if (["drop", "negate"].includes(changeTo(concept))) {
    return button("undo", "Restore", withConcept(concept, null));
  }
  return [
    !negated && button("not", "Negate", withConcept(concept, "negate")),
    button("close", "Drop", withoutConcept(concept)),
  ];
}

export function conceptChips(results) {
  const scores = results?.hits[0]?.concepts ?? []; // of the first query, which the buttons change
  const named = scores.map(({ concept }) => concept);
  const changed = ["add", "negate", "drop"].flatMap((name) => current().getAll(name));
  const negated = (concept) =>
    changeTo(concept) === "negate" ||
    scores.some((each) => each.concept === concept && each.negated);
  return [...new Set([...named, ...changed])].map((concept) => {
    const kind =
      changeTo(concept) === "drop" ? "dropped" : negated(concept) ? "negated" : "concept";
    const text = kind === "negated" ? `not ${concept}` : concept;
    return chip(kind, clipped(text), conceptButtons(concept, kind === "negated"));
  });
}

export function unknownWords({ unknown_words: unknown, hits }) {
  const words = notFoundAsText(unknown, hits);
  const title = "Not among the concepts. Only the sentence as a whole stands for it.";
  const marks = words.map((word, at) => [at && ", ", el("mark", { title }, word)]);
  return words.length && el("span", { class: "quiet" }, "No concept for ", marks);
}

function modelNote({ name, fell_back, understood, unknown_words: unknown }, hits) {
  const foundAsText = unknown.length && !notFoundAsText(unknown, hits).length;
  if (!understood && !foundAsText) return `${name} was trained on no word of a sentence here.`;
  if (fell_back && current().has("mode")) {
    return `${name} has no concept to rank a sentence here by, so its embedding does.`;
  }
}

export function notes({ models, rewritten, hits }) {
  const searchedAs = rewritten && current().has("q") && `Searched as: ${rewritten}`;
  return [searchedAs, ...models.map((model) => modelNote(model, hits))].map(
    (note) => note && el("p", { class: "quiet" }, note),
  );
}
