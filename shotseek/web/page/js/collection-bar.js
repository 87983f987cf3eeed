// Above the picks: choose, make, rename and delete a collection, and play, sort or clear it.

import { askFor } from "./asking.js";
import * as collections from "./collections.js";
import { el, fill, icon, toast } from "./dom.js";
import { removeItems, sortPicks, undo } from "./picks.js";
import { playAll } from "./playing-through.js";
import { counted, length } from "./words.js";

const { chosen } = collections;
const NAME = { label: "Name", most: 200 };
const ORDERS = {
  video: "By video and time",
  recorded: "By date recorded",
  score: "By score",
  added: "As they were added",
};
let deleted = null; // the last collection that was deleted here

const tell = (error) => toast(error.message);
const button = (label, click, sign) => el("button", { click }, sign && icon(sign), label);

const create = () => askFor("A new collection", NAME, collections.create);

function rename() {
  const target = chosen();
  askFor("Rename", { ...NAME, value: target.name }, (name) => collections.rename(target, name));
}

function discard() {
  const target = chosen();
  if (target.items.length && !confirm(`Delete ${target.name} for everyone?`)) return;
  collections.discard(target).then(() => showDeleted(target), tell);
}

function showDeleted(collection) {
  deleted = collection;
  showBar();
}

const bringBack = () => collections.bringBack(deleted).then(() => showDeleted(null), tell);

const list = el("select", { "aria-label": "Collection" });
list.onchange = () => collections.choose(list.value).catch(tell);

// A menu and not a select, in which an arrow key would sort at once.
const orders = el("div", { id: "orders", popover: "" });
const sortBy = ([order, label]) =>
  el("button", { popovertarget: "orders", click: () => sortPicks(order) }, label);
fill(orders, Object.entries(ORDERS).map(sortBy));

const [title, size, warnings] = [
  el("h1", { class: "clipped" }),
  el("span", { class: "quiet" }),
  el("div", { role: "status" }),
];
const buttons = {
  create: button("New", create, "plus"),
  rename: button("Rename", rename),
  discard: button("Delete", discard),
  bringBack: button("", bringBack, "undo"),
  play: button("Play all", playAll, "play"),
  sort: el("button", { popovertarget: "orders" }, "Sort"),
  undo: button("Undo", undo, "undo"),
  clear: button("Clear", () => removeItems(chosen().items)),
};

/** It is changed in place, so that others' changes take no one's focus. */
export const bar = el(
  "div",
  { class: "stack collection-bar top" },
  el(
    "div",
    { class: "row" },
    list,
    buttons.create,
    buttons.rename,
    buttons.discard,
    buttons.bringBack,
  ),
  el(
    "div",
    { class: "row" },
    title,
    size,
    el(
      "div",
      { class: "row end" },
      buttons.play,
      buttons.sort,
      orders,
      buttons.undo,
      buttons.clear,
    ),
  ),
  warnings,
);

function showChoices() {
  const all = collections.choices();
  const listed = JSON.stringify(all.map(({ id, name }) => [id, name]));
  if (list.dataset.listed !== listed)
    fill(
      list,
      all.map(({ id, name }) => el("option", { value: id }, name)),
    );
  Object.assign(list, { value: chosen().id, hidden: !all.length }).dataset.listed = listed;
}

export function showBar() {
  const { name, items, undo: undone } = chosen();
  const readOnly = collections.readOnly();
  const isWritable = collections.isOnServer() && !readOnly;
  showChoices();
  const seconds = items.reduce((sum, { hit }) => sum + hit.end - hit.start, 0);
  title.textContent = name;
  size.textContent = items.length ? `${counted(items.length, "shot")}, ${length(seconds)}` : "";
  buttons.create.hidden = Boolean(readOnly);
  for (const each of ["rename", "discard", "sort", "undo"]) buttons[each].hidden = !isWritable;
  for (const each of ["play", "sort", "clear"]) buttons[each].disabled = !items.length;
  Object.assign(buttons.undo, { disabled: !undone, title: undone ? `Undo ${undone} (u)` : "" });
  buttons.bringBack.hidden = !deleted;
  fill(
    buttons.bringBack,
    icon("undo"),
    el("span", { class: "clipped" }, `Bring ${deleted?.name} back`),
  );
  const said = [
    readOnly && `${readOnly} Until then, new picks can be kept in this browser.`,
    ...collections.damaged(),
  ];
  fill(
    warnings,
    said.map((text) => text && el("p", { class: "error" }, text)),
  );
}
