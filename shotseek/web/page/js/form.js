// The search box and the options: they show the address, and change it.

import { ABOUT_THE_SENTENCE, current, go, href, refined, view, without } from "./address.js";
import { get } from "./api.js";
import { $, el, fill } from "./dom.js";
import { setUpFilters, showFilters, typedFilters } from "./filters.js";
import { places } from "./places.js";
import { regrouped, withConcept } from "./refining.js";
import { loadJudges, showJudge } from "./second-look.js";
import { suggestUnder } from "./suggestions.js";

const SUGGESTED = 8;
const USUAL_WITHIN = "10";
let [models, lastShown] = [[], new URLSearchParams()];

const chosenModels = () => {
  const named = current().getAll("model");
  return named.length ? named : models.filter((each) => each.default).map(({ name }) => name);
};

function suggest(text) {
  const named = current()
    .getAll("model")
    .map((model) => ["model", model]);
  return get("suggest", [["q", text], ["limit", SUGGESTED], ...named]);
}

/** Completes the last word, or the last two if they start a concept, as "hot d" does. */
async function completions(input, text) {
  const tails = new Set(
    [/[^\s()]+ [^\s()]+$/, /[^\s()]{2,}$/].map((tail) => text.match(tail)?.[0]),
  );
  tails.delete(undefined);
  const completing = async (tail) =>
    (await suggest(tail))
      .filter((name) => name.toLowerCase().startsWith(tail.toLowerCase()) || !tail.includes(" "))
      .map((name) => text.slice(0, -tail.length) + name);
  const whole = new Set((await Promise.all([...tails].map(completing))).flat());
  whole.delete(text);
  const choose = (label) => {
    input.value = label;
    submit();
  };
  const item = (label) => ({ label, choose: () => choose(label) });
  return { items: [...whole].slice(0, SUGGESTED).map(item) };
}

/** Any words will do, as they do for `--add`. */
async function concepts(text) {
  const item = (label) => ({ label, choose: () => go(withConcept(label)) });
  const [names, typed] = [await suggest(text), text.trim().toLowerCase()];
  const note = typed && !names.includes(typed) && `Enter adds "${typed}" as it is.`;
  return { items: names.map(item), note, onEnter: typed ? item(typed) : null };
}

function submit() {
  const q = $("#q").value.trim();
  const then = $("#sequence").hidden ? "" : $("#then").value.trim();
  const within = then && $("#within").value !== USUAL_WITHIN ? $("#within").value : null;
  // Changes to the concepts belong to the sentence that they were made for. Examples stay.
  const outdated = q === (current().get("q") ?? "") ? [] : ABOUT_THE_SENTENCE;
  go(refined({ ...without(outdated), q, then, within, ...typedFilters() }));
  if (matchMedia("(hover: none)").matches) document.activeElement.blur(); // hides the keyboard
}

function showSequence(shown) {
  // Disabled too, or a wrong number that nobody sees would stop the form.
  $("#sequence").hidden = $("#within").disabled = !shown;
  $("#toggle-then").ariaPressed = shown;
}

function toggleSequence() {
  showSequence($("#sequence").hidden);
  if (!$("#sequence").hidden) $("#then").focus();
  else if (current().has("then")) go(refined({ then: null, within: null }));
}

function toggleModel(name) {
  const chosen = chosenModels();
  const model = chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name];
  if (model.length) go(refined({ model, preset: null }));
}

function showModels() {
  for (const button of $("#models").children) {
    button.ariaPressed = chosenModels().includes(button.value);
  }
}

export async function loadModels() {
  [models] = await Promise.all([get("models"), loadJudges()]);
  const button = ({ name }) => el("button", { value: name, click: () => toggleModel(name) }, name);
  fill($("#models"), models.map(button));
  $("#models").hidden = models.length < 2;
  $("#choose-picture").hidden = !models.some((model) => model.pictures);
  showModels();
}

/** What is typed but not yet sent stays, unless the address changes that very thing. */
function showTexts(parameters) {
  const changed = (name) => parameters.get(name) !== lastShown.get(name);
  for (const [name, usual] of Object.entries({ q: "", then: "", within: USUAL_WITHIN })) {
    if (changed(name)) $(`#${name}`).value = parameters.get(name) ?? usual;
  }
  if (changed("then")) showSequence(parameters.has("then"));
  showFilters(changed);
  lastShown = parameters;
}

export function showForm() {
  const parameters = current();
  showTexts(parameters);
  $("#options").hidden = $("#unfold-options").hidden = view() !== "search";
  $("#unfold-options").classList.toggle(
    "in-use",
    parameters.has("mode") || parameters.has("model"),
  );
  $("#toggle-group").ariaPressed = parameters.has("per_video");
  for (const button of $("#modes").children) {
    button.ariaPressed = button.value === (parameters.get("mode") ?? "");
  }
  showModels();
  showJudge();
  for (const link of document.querySelectorAll("[data-view]")) {
    const name = link.dataset.view;
    link.href = href({ view: name === "search" ? null : name, shot: null });
    link.ariaCurrent = name === view() ? "page" : null;
  }
}

export function setUpForm() {
  $("#search").onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  $("#unfold-options").onclick = ({ currentTarget }) =>
    (currentTarget.ariaExpanded = $("#options").classList.toggle("unfolded"));
  setUpFilters();
  $("#toggle-then").onclick = toggleSequence;
  $("#toggle-group").onclick = () => go(regrouped());
  for (const button of $("#modes").children) {
    button.onclick = () => go(refined({ mode: button.value, theta: null }));
  }
  for (const input of [$("#q"), $("#then")])
    suggestUnder(input, (text) => completions(input, text));
  suggestUnder($("#folder-or-video"), places, { chooser: true });
  suggestUnder($("#add-concept"), concepts, { chooser: true });
}
