// Picks that lie in the browser, apart for each source: those of an earlier release, and those that
// are made while the store is read-only.

import { get } from "./api.js";
import { footage } from "./references.js";

const KEPT = [
  ...["shot", "video", "key", "start", "end", "part", "score", "title"],
  ...["id", "picked", "note", "query"],
];
const PREFIX = "picks of ";
const AT_ONCE = 1000; // the server's limit
let list = null;

const stored = (name) => JSON.parse(localStorage.getItem(name) ?? "[]");

/** False if they could not be kept. */
function store(picks) {
  try {
    if (picks.length) localStorage.setItem(list, JSON.stringify(picks, KEPT));
    else localStorage.removeItem(list);
    return true;
  } catch {
    return false;
  }
}

export function keepInBrowser(items) {
  for (const item of items) item.id ??= String(Math.random());
  return store(items.map(({ hit, ...about }) => ({ ...hit, ...about })));
}

/** A pick with no key has only its id, and is trusted if that still has its video and times. */
function trusted(pick, state) {
  const { hit } = state;
  if (!hit || pick.key || pick.start === null) return state;
  const same = hit.video.normalize() === pick.video.normalize();
  if (same && hit.start === pick.start && hit.end === pick.end) return state;
  return { hit: null, reason: `${pick.shot} is now other footage than was picked.` };
}

function asItem({ id, picked, note = "", query = "", ...pick }, { hit, reason }) {
  const now = { ...(hit ?? pick), score: pick.score ?? 0 };
  picked ??= now.start === null ? null : { start: now.start, end: now.end };
  return { id: id ?? footage(now), hit: now, picked, note, query, gone: !hit, reason };
}

/** As a collection's items, with the names that their footage has now. */
export async function browserItems(name = list) {
  const [picks, items] = [stored(name), []];
  for (let at = 0; at < picks.length; at += AT_ONCE) {
    const some = picks.slice(at, at + AT_ONCE);
    const hits = some.map(({ shot, key, start, end, part }) =>
      key ? { shot, key, start, end, part } : { shot },
    );
    const [headers, body] = [{ "content-type": "application/json" }, JSON.stringify({ hits })];
    const states = await get("picks", {}, { method: "POST", headers, body });
    items.push(...some.map((pick, number) => asItem(pick, trusted(pick, states[number]))));
  }
  return items;
}

/** Another source's picks are this one's, from before it moved, if it has their footage. */
export async function gatherBrowserPicks(source) {
  list = PREFIX + source;
  for (const name of Object.keys(localStorage)) {
    if (!name.startsWith(PREFIX) || name === list) continue;
    const isOurs = (await browserItems(name)).some(({ gone }) => !gone);
    if (isOurs && store([...stored(name), ...stored(list)])) localStorage.removeItem(name);
  }
}
