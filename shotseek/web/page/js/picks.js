// The picks, which are the items of the chosen collection, and what can be done with them.

import { current } from "./address.js";
import { change, chosen, isOnServer } from "./collections.js";
import { toast } from "./dom.js";
import { footage, idIn } from "./references.js";

export { loadCollections as loadPicks } from "./collections.js";

// A card or the player may still show an item with the times that it had before it was trimmed.
const formerly = new Map(); // ids, by footage
let byFootage = new Map();

addEventListener("picks", () => {
  const { items } = chosen();
  const byId = new Map(items.map((item) => [item.id, item]));
  byFootage = new Map([
    ...items.map((item) => [footage({ ...item.hit, ...item.picked }), item]),
    ...[...formerly].filter(([, id]) => byId.has(id)).map(([was, id]) => [was, byId.get(id)]),
    ...items.map((item) => [footage(item.hit), item]),
  ]);
  for (const { hit, id } of items) if (id) formerly.set(footage(hit), id);
});

export const picked = () => chosen().items.map(({ hit }) => hit);
export const itemOf = (hit) => byFootage.get(footage(hit));
export const isPicked = (hit) => byFootage.has(footage(hit));
export const isFootagePicked = (name) => byFootage.has(name);
export const isTrimmed = ({ hit, picked }) =>
  Boolean(picked) && (hit.start !== picked.start || hit.end !== picked.end);

function searchedFor() {
  const asked = current();
  const words = ["q", "said", "written", "add", "concept"].flatMap((name) => asked.getAll(name));
  const examples = asked.getAll("like").map((shot) => `like ${idIn(shot)}`);
  const later = asked.getAll("then").map((text) => `then ${text}`);
  return [...words, ...examples, ...later].join(", ");
}

export function addPicks(hits, query = searchedFor()) {
  const items = hits.map(({ shot, video, title, key, start, end, part, score = 0 }) => ({
    hit: { shot, video, title, key, start, end, part, score },
    picked: start === null ? null : { start, end },
    note: "",
    query,
  }));
  if (!items.length) return;
  const sent = items.map(({ hit }) => ({ ...hit, query }));
  const learnIds = (answer) => items.forEach((item, at) => (item.id = answer.items[at]));
  change(
    "add",
    () => ({ hits: sent }),
    (all) => [...all, ...items],
    learnIds,
  );
}

/** An item that was read from the server again is another object. */
const isSame = (one, other) => one === other || (one.id !== undefined && one.id === other.id);

export async function removeItems(items) {
  const [objects, ids] = [new Set(items), new Set(items.map(({ id }) => id).filter(Boolean))];
  const answer = await change(
    "remove",
    () => ({ items: items.map(({ id }) => id).filter(Boolean) }),
    (all) => all.filter((item) => !objects.has(item) && !ids.has(item.id)),
  );
  const isWork = items.length > 1 || items.some((item) => item.note || isTrimmed(item));
  if (answer && isWork) toast(`${answer.summary} Undo (u) takes that back.`);
}

export const togglePick = (hit) => (isPicked(hit) ? removeItems([itemOf(hit)]) : addPicks([hit]));

export function setPicks(hits) {
  const kept = new Set(hits.map(footage));
  const dropped = chosen().items.filter((item) => !kept.has(footage(item.hit)));
  if (dropped.length) removeItems(dropped);
  addPicks(hits.filter((hit) => !isPicked(hit)));
}

/** Past its neighbour, so that it means the same if others have added or moved some meanwhile. */
export function moveItem(item, step) {
  const at = chosen().items.findIndex((each) => isSame(each, item));
  const beside = chosen().items[at + step];
  if (at < 0 || !beside) return;
  change(
    "move",
    () => ({ item: item.id, [step < 0 ? "before" : "after"]: beside.id }),
    (all) => all.with(at + step, all[at]).with(at, beside),
  );
}

/** In place, since changes that wait for their turn hold the item. */
const setting = (item, values) => (all) => {
  Object.assign(all.find((each) => isSame(each, item)) ?? {}, values);
  return all;
};

/** `times` has a `start`, an `end` or both. */
export function trimItem(item, times) {
  const hit = { ...item.hit, ...times };
  change("trim", () => ({ item: item.id, ...times }), setting(item, { hit }));
}

/** `was` is the note that the user began from. It throws if the text was not saved. */
export async function noteItem(item, text, was) {
  const answer = await change(
    "note",
    () => ({ item: item.id, text, was }),
    setting(item, { note: text }),
  );
  if (!answer && isOnServer()) throw new Error("The note is not saved. Try again, or copy it.");
  if (answer?.summary.includes("both")) toast(answer.summary);
}

async function andSay(action, content) {
  const answer = isOnServer() && (await change(action, () => content));
  if (answer) toast(answer.summary);
}

export const sortPicks = (order) => andSay("sort", { order });
export const undo = () => andSay("undo", {});
