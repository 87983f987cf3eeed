// The search box and the options: they show the address, and change it.

import { afresh, current, go, href, including, refined, view } from "./address.js";
import { get } from "./api.js";
import { $, el, fill } from "./dom.js";
import { setUpFilters, showFilters, typedFilters } from "./filters.js";
import { regrouped, withConcept } from "./refining.js";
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
  return [...whole].slice(0, SUGGESTED).map((label) => ({ label, choose: () => choose(label) }));
}

async function places(text) {
  const [folders, videos] = await Promise.all([
    get("folders"),
    get("videos", { prefix: text.trim(), limit: SUGGESTED }),
  ]);
  const only = (name, value, label) => ({
    label,
    icon: name,
    choose: () => go(refined({ [name]: including(name, value) })),
  });
  const matching = folders.filter((name) => name.toLowerCase().includes(text.trim().toLowerCase()));
  return [
    ...matching.slice(0, SUGGESTED).map((name) => only("folder", name, name)),
    ...videos.map(({ id, title }) => only("video", id, title ? `${title} (${id})` : id)),
  ];
}

async function concepts(text) {
  const names = await suggest(text);
  return names.map((label) => ({ label, choose: () => go(withConcept(label, "add")) }));
}

function submit() {
  const q = $("#q").value.trim();
  const then = $("#sequence").hidden ? "" : $("#then").value.trim();
  const within = then && $("#within").value !== USUAL_WITHIN ? $("#within").value : null;
  // Changes to the concepts belong to the sentence that they were made for.
  const change = q === (current().get("q") ?? "") ? refined : afresh;
  go(change({ q, then, within, ...typedFilters() }));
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
  models = await get("models");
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
  suggestUnder($("#folder-or-video"), places, { strict: true });
  suggestUnder($("#add-concept"), concepts, { strict: true });
}
