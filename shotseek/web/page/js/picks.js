// The picked shots, in order. They lie in the browser, apart for each source, and tabs share them.

import { view } from "./address.js";
import { get } from "./api.js";
import { toast } from "./dom.js";
import { footage } from "./references.js";

const KEPT = ["shot", "video", "key", "start", "end", "part", "score", "title"];
const PREFIX = "picks of ";
const AT_ONCE = 1000; // the server's limit
let [list, picks, troubles] = [null, new Map(), new Map()];

const announce = () => dispatchEvent(new Event("picks"));
const stored = (name) => JSON.parse(localStorage.getItem(name) ?? "[]");
const written = (hits) => JSON.stringify(hits, KEPT);

function read() {
  picks = new Map(stored(list).map((hit) => [footage(hit), hit]));
  announce();
}

export function loadPicks(source) {
  list = PREFIX + source;
  read();
  addEventListener("storage", read);
  checkQuietly();
}

export const picked = () => [...picks.values()];
export const isPicked = (hit) => picks.has(footage(hit));

/** `{gone, reason}` for a pick that cannot be cut. One that is gone cannot be exported at all. */
export const troubleWith = (hit) => troubles.get(footage(hit));

/** False if they could not be kept. */
export function setPicks(hits) {
  try {
    localStorage.setItem(list, written(hits));
    return true;
  } catch {
    toast("The browser has no room for more picks.");
    return false;
  } finally {
    read();
  }
}

export const togglePick = (hit) =>
  setPicks(
    isPicked(hit) ? picked().filter((each) => footage(each) !== footage(hit)) : [...picked(), hit],
  );

/** A pick with no key has only its id, and is trusted if that still has its video and times. */
function trusted(pick, state) {
  const { hit } = state;
  if (!hit || pick.key || pick.start === null) return state;
  const same = hit.video.normalize() === pick.video.normalize();
  if (same && hit.start === pick.start && hit.end === pick.end) return state;
  return { hit: null, reason: `${pick.shot} is now other footage than was picked.` };
}

/** What has become of each hit, by its footage: `{hit, reason}`, with no hit if it is gone. */
async function statesOf(hits) {
  const states = new Map();
  for (let at = 0; at < hits.length; at += AT_ONCE) {
    const some = hits.slice(at, at + AT_ONCE);
    const body = `{"hits":${written(some.map((hit) => (hit.key ? hit : { shot: hit.shot })))}}`;
    const headers = { "content-type": "application/json" };
    const answers = await get("picks", {}, { method: "POST", headers, body });
    some.forEach((hit, number) => states.set(footage(hit), trusted(hit, answers[number])));
  }
  return states;
}

/** Another source's picks are this one's, from before it moved, if it has their footage. */
async function adoptMoved() {
  const others = () =>
    Object.keys(localStorage).filter((name) => name.startsWith(PREFIX) && name !== list);
  if (!others().length) return;
  const now = PREFIX + (await get("status")).source; // it may have moved since this page opened
  if (now !== list) {
    list = now;
    read();
  }
  for (const name of others()) {
    const states = await statesOf(stored(name));
    if (![...states.values()].some(({ hit }) => hit)) continue;
    if (!setPicks([...stored(name), ...picked()])) return;
    localStorage.removeItem(name);
    toast(`The picks that were made in ${name.slice(PREFIX.length)} are now listed here.`);
  }
}

/** Gives the picks the names that their footage has now, and finds those in trouble. */
export async function checkPicks() {
  await adoptMoved();
  const states = await statesOf(picked());
  const before = JSON.stringify([...troubles]);
  troubles = new Map();
  const renamed = picked().map((pick) => {
    const { hit, reason } = states.get(footage(pick)) ?? {};
    const now = hit ? { ...hit, score: pick.score } : pick;
    if (reason) troubles.set(footage(now), { gone: !hit, reason });
    return now;
  });
  if (written(renamed) !== written(picked())) setPicks(renamed);
  else if (JSON.stringify([...troubles]) !== before) announce();
}

// If the server cannot say, the picks stay as they are. An export asks again, and reports it.
const checkQuietly = () => checkPicks().catch(() => {});

for (const event of ["address", "popstate"]) {
  addEventListener(event, () => list && view() === "picks" && checkQuietly());
}
