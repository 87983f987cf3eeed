// The server's collections, and the chosen one's items. The event "picks" says that they have changed.
//
// A change is shown at once, and sent in its turn. What the server then holds replaces the guess.

import { current, view } from "./address.js";
import { get } from "./api.js";
import { browserItems, gatherBrowserPicks, keepInBrowser } from "./browser-picks.js";
import { toast } from "./dom.js";
import { state } from "./state.js";
import { counted } from "./words.js";

const LOOK_MS = 2000;
const MOST_KEPT_ALIVE = 15_000; // characters of a request that may outlive the page
const [CHOSEN, EDITOR] = ["collection", "editor"]; // in the browser's storage
const FIRST = { name: "Picks", items: [] }; // the first pick makes it
const IN_BROWSER = { id: "browser", name: "In this browser" }; // while the store is read-only

let listing = { collections: [], read_only: null, damaged: [] };
let [saved, shown] = [FIRST, FIRST]; // as the server last gave it, and with our changes since
let [wanted, isStale] = [localStorage.getItem(CHOSEN), true];
let [turn, unsent] = [Promise.resolve(), 0];
let [looking, generation] = [null, null];

// The server undoes only what this browser did.
const by = localStorage.getItem(EDITOR) ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
const announce = () => dispatchEvent(new Event("picks"));

/** `{id, name, items, undo}`. An item is `{id, hit, picked, note, query, gone, reason}`. */
export const chosen = () => shown;
export const isOnServer = () => shown.id !== undefined && shown.id !== IN_BROWSER.id;
export const choices = () => [...(listing.read_only ? [IN_BROWSER] : []), ...listing.collections];
export const readOnly = () => listing.read_only;
export const damaged = () => listing.damaged;

function remember(name, value) {
  try {
    localStorage.setItem(name, value);
  } catch {} // with no room, it lasts until the page is closed
}

function inTurn(work) {
  const done = turn.then(work);
  turn = done.catch(() => {});
  return done;
}

const pathOf = ({ id, name }) => `collections/${encodeURIComponent(id ?? name)}`;

function send(path, content = {}, method = "POST") {
  const [headers, body] = [{ "content-type": "application/json" }, JSON.stringify(content)];
  return get(path, { by }, { method, headers, body, keepalive: body.length < MOST_KEPT_ALIVE });
}

async function contentsOf(info) {
  if (!info) return FIRST;
  if (info === IN_BROWSER) return { ...info, items: await browserItems() };
  return get(pathOf(info), { by, check_files: view() === "picks" }); // a slow drive delays no search
}

async function catchUp() {
  const [before, askedFor] = [JSON.stringify([listing, shown]), wanted];
  const wasReadOnly = listing.read_only;
  listing = await get("collections");
  if (wasReadOnly && !listing.read_only) inTurn(handOverBrowserPicks).catch(tellOfDelay);
  const info = choices().find(({ id }) => id === wanted) ?? choices()[0];
  if (isStale || info?.id !== saved.id || info?.revision !== saved.revision) {
    const contents = await contentsOf(info);
    if (unsent || wanted !== askedFor) return; // it is out of date already, and another look follows
    const isLost = isOnServer() && saved.id === wanted && info?.id !== wanted;
    if (isLost) toast(`${saved.name} was deleted, so picks now go to ${contents.name}.`);
    saved = contents;
    // Other modules hold the items, and hear of new ones only if something has changed.
    if (JSON.stringify(saved) !== JSON.stringify(shown)) shown = structuredClone(saved);
    [wanted, isStale] = [contents.id ?? null, false];
  }
  if (JSON.stringify([listing, shown]) !== before) announce();
}

/** Also finds what has become of the items' footage. */
export function refresh() {
  isStale = true;
  return inTurn(catchUp);
}

export function choose(id) {
  remember(CHOSEN, (wanted = id));
  return refresh();
}

/**
 * Changes the chosen collection, and gives the server's answer, or null after saying why not.
 *
 * `body()` is called when its turn has come, since an item has no id until its own has passed.
 * `guess(items)` gives the items as they will be. `answered(answer)` comes before any later turn.
 */
export async function change(action, body, guess = (items) => items, answered = () => {}) {
  const target = shown;
  shown = { ...shown, items: guess(shown.items) };
  announce();
  if (target.id === IN_BROWSER.id) {
    if (!keepInBrowser(shown.items)) toast("The browser has no room for more picks.");
  }
  unsent += 1;
  const answer = await inTurn(async () => {
    try {
      if (target.id === IN_BROWSER.id) return null;
      const told = await send(`${pathOf(target)}/${action}`, body());
      if (!target.id && !wanted) remember(CHOSEN, (wanted = told.collection.id));
      answered(told);
      return told;
    } catch (error) {
      toast(`Not saved. ${error.message}`);
      if (unsent === 1) shown = structuredClone(saved);
      announce();
      return null;
    } finally {
      unsent -= 1;
    }
  });
  if (!unsent) refresh().catch(() => {});
  return answer;
}

/** These throw if the server refuses. */
async function changeList(...request) {
  const { collection } = await inTurn(() => send(...request));
  await choose(request[2] === "DELETE" ? null : collection.id);
}

export const create = (name) => changeList("collections", { name });
export const rename = (collection, name) => changeList(pathOf(collection), { name }, "PATCH");
export const discard = (collection) => changeList(pathOf(collection), {}, "DELETE");
export const bringBack = (collection) => changeList(`${pathOf(collection)}/undo`);

/** The browser forgets them only once the server has them. Sent twice, they are added once. */
async function handOverBrowserPicks() {
  const items = await browserItems();
  if (!items.length || (await get("collections")).read_only) return;
  const hits = items.map(({ hit, note, query }) => ({ ...hit, path: null, note, query }));
  const { collection } = await send(`${pathOf(FIRST)}/add`, { hits, check: false });
  keepInBrowser([]);
  remember(CHOSEN, (wanted = collection.id));
  toast(
    `The server now keeps this browser's ${counted(hits.length, "pick")}, in ${collection.name}.`,
  );
}

const tellOfDelay = (error) =>
  toast(`This browser's earlier picks stay in it for now. ${error.message}`);

async function keepLooking() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    if (!document.hidden && !unsent) await inTurn(catchUp).catch(() => {});
  }
}

export async function loadCollections(source) {
  remember(EDITOR, by);
  await gatherBrowserPicks(source).then(handOverBrowserPicks).catch(tellOfDelay);
  await refresh();
  looking ??= keepLooking();
}

// A drive may have come or gone.
for (const event of ["address", "popstate"]) {
  addEventListener(event, () => {
    if (looking && view() === "picks" && !current().has("shot")) refresh().catch(() => {});
  });
}
addEventListener("state", () => {
  isStale ||= generation !== state().generation; // footage may have other names now
  generation = state().generation;
});
addEventListener("storage", () => (isStale = true));
addEventListener("beforeunload", (event) => unsent > 1 && event.preventDefault());
