// What a search is made of, and how it was read: its example, filters, concepts and ignored words.

import { current, EXAMPLES, excluding, FILTERS, go, picture, refined, usesText, without } from "./address.js";
import { thumbnail } from "./cards.js";
import { clipped, el, icon, iconButton } from "./dom.js";
import { idIn } from "./references.js";
import { negating, removalOf, restoring, withoutConcept } from "./refining.js";

const FILTER_TEXTS = {
  after: (date) => `From ${date}`,
  before: (date) => `Before ${date}`,
  camera: (name) => `Camera: ${name}`,
  place: (name) => `Place: ${name}`,
  min_length: (seconds) => `At least ${seconds} s`,
  max_length: (seconds) => `At most ${seconds} s`,
  min_confidence: (least) => `Confidence of ${least} or more`,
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
    each("unlike", (shot) => [image(thumbnail(shot)), `Not ${idIn(shot)}`]),
    each("picture", () => [image(picture()), "Your picture"]),
    EXAMPLES.flatMap((name) => current().getAll(name)).length > 1 &&
      el("button", { click: () => go(refined(without(EXAMPLES))) }, "Clear examples"),
    each("said", (words) => [icon("words"), `Said: ${words}`]),
    each("written", (words) => [icon("words"), `Written: ${words}`]),
    each("concept", (name) => [icon("filter"), `Only with ${name}`]),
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
  if (removalOf(concept)) return button("undo", "Restore", restoring(concept));
  return [
    !negated && button("not", "Negate", negating(concept)),
    button("close", "Drop", withoutConcept(concept)),
  ];
}

/** Those that the search holds: "dogs" is not added to "a dog", which has a chip of its own. */
function addedConcepts(results) {
  const searched = (results?.rewritten ?? results?.query)?.toLowerCase();
  const isHeld = (name) => searched?.includes(name.toLowerCase().replace(/[()]/g, "")) ?? true;
  return current().getAll("add").filter(isHeld);
}

export function conceptChips(results) {
  const scores = results?.hits[0]?.concepts ?? []; // of the first query, which the buttons change
  // One that the list is kept to has its chip already.
  const named = scores.map(({ concept }) => concept).filter((c) => !current().has("concept", c));
  const removed = ["negate", "drop"].flatMap((name) => current().getAll(name));
  const negated = (concept) =>
    removalOf(concept) === "negate" ||
    scores.some((each) => each.concept === concept && each.negated);
  return [...new Set([...named, ...addedConcepts(results), ...removed])].map((concept) => {
    const kind =
      removalOf(concept) === "drop" ? "dropped" : negated(concept) ? "negated" : "concept";
    const text = kind === "negated" ? `not ${concept}` : concept;
    return chip(kind, clipped(text), conceptButtons(concept, kind === "negated"));
  });
}

export const savedChips = ({ saved_concepts: names }) =>
  names.map((name) => chip("saved", icon("save"), clipped(`Saved concept: ${name}`)));

export function ignoredWords({ ignored_words: words }) {
  const title =
    current().get("mode") === "concept"
      ? "This mode uses only the words that the model knows by name. Auto uses more."
      : "The model was not trained on this word.";
  const marks = words.map((word, at) => [at && ", ", el("mark", { title }, word)]);
  return words.length && el("span", { class: "quiet" }, "Ignored: ", marks);
}

function modelNote({ name, fell_back: fellBack, understood, concepts }, results) {
  if (!understood && results.models.some((other) => other.understood)) {
    return `The model ${name} knows none of the words, so the other models ranked the shots.`;
  }
  if (!understood && results.ignored_words.length) {
    return `The model ${name} knows none of the words, so the order means little.`;
  }
  if (understood && fellBack && current().get("mode") === "concept" && !concepts.length) {
    return `The model ${name} knows none of the words by name, so it used the sentence as a whole.`;
  }
}

export function notes(results) {
  const { models, rewritten } = results;
  const searchedAs = rewritten && current().has("q") && `Searched as: ${rewritten}`;
  return [searchedAs, ...models.map((model) => modelNote(model, results))].map(
    (note) => note && el("p", { class: "quiet" }, note),
  );
}
