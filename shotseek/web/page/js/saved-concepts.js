// A search with examples can be saved under a name, which later queries then know.

import { afresh, current, FILTERS, hasAny, without } from "./address.js";
import { get, request } from "./api.js";
import { askFor } from "./asking.js";
import { frame, tile } from "./cards.js";
import { el, fill, icon, iconButton, toast } from "./dom.js";
import { counted, folded } from "./words.js";

const LONGEST_NAME = 100;

const routeOf = (name) => `saved-concepts/${encodeURIComponent(name)}`;
const searchFor = (name) => afresh({ q: name, ...without(FILTERS) });

async function save(typed, q) {
  const name = typed.trim();
  if (!name) throw new Error("Give it a name.");
  const isTaken = (await get("saved-concepts")).some((each) => folded(each.name) === folded(name));
  if (isTaken && !confirm(`Replace the saved concept "${name}"?`)) {
    throw new Error("That name is taken.");
  }
  const [like, unlike] = [current().getAll("like"), current().getAll("unlike")];
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify({ q, like, unlike });
  await request(routeOf(name), {}, { method: "PUT", headers, body });
  dispatchEvent(new Event("saved-concepts"));
  toast(`Saved. Write "${name}" in any search to use it.`);
}

/** Only for a search that can be saved whole, which one by a picture cannot. */
export function saveButton({ query, rewritten }) {
  if (!hasAny(["like", "unlike"]) || current().has("picture")) return null;
  const field = { label: "Name", most: LONGEST_NAME };
  const click = () => askFor("Save as a concept", field, (name) => save(name, rewritten ?? query));
  return el("button", { click }, icon("save"), "Save as a concept");
}

async function remove(name) {
  if (!confirm(`Delete the saved concept "${name}"?`)) return;
  try {
    await request(routeOf(name), {}, { method: "DELETE" });
    dispatchEvent(new Event("saved-concepts"));
    toast(`Deleted "${name}".`);
  } catch (error) {
    toast(error.message);
  }
}

function savedCard({ name, query, like, unlike }) {
  const examples = counted(like.length + unlike.length, "example");
  const facts = el("span", { class: "clipped" }, query ? `${query} · ${examples}` : examples);
  const tools = iconButton("close", `Delete ${name}`, () => remove(name));
  const link = tile(searchFor(name), frame(like[0]), name, facts);
  return el("div", { class: "card saved" }, link, el("div", { class: "tools" }, tools));
}

/** Fills `section` with those of the saved concepts that hold the text. */
export function showSaved(section, saved, text) {
  const cards = saved.filter(({ name }) => folded(name).includes(folded(text))).map(savedCard);
  const grid = el("div", { class: "grid" }, cards);
  fill(section, el("h3", {}, "Saved"), grid, el("h3", { class: "top" }, "Built in"));
  section.hidden = !cards.length;
}
