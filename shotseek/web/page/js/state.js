// What changes on the server: the generation in service, and the run that is indexing the store.

import { get } from "./api.js";

const LOOK_MS = 2000;
let known = null;

/** The last answer of /api/state. The event "state" says that it has changed. */
export const state = () => known;

function learn(now) {
  if (JSON.stringify(now) === JSON.stringify(known)) return;
  known = now;
  dispatchEvent(new Event("state"));
}

/** The event "answer" says that the server is there. */
export async function look() {
  learn(await get("state"));
  dispatchEvent(new Event("answer"));
}

export async function keepLooking() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    // The progress of a server that does not answer would stand still for ever.
    if (!document.hidden) await look().catch(() => learn(known && { ...known, indexing: null }));
  }
}
