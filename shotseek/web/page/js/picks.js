// The picked shots, in order. They lie in the browser, apart for each source, and tabs share them.

import { toast } from "./dom.js";

const KEPT = ["shot", "video", "start", "end", "score", "title"];
let key, picks;

const announce = () => dispatchEvent(new Event("picks"));

function read() {
  picks = new Map(JSON.parse(localStorage.getItem(key) ?? "[]").map((hit) => [hit.shot, hit]));
  announce();
}

export function loadPicks(source) {
  key = `picks of ${source}`;
  read();
  addEventListener("storage", read);
}

export const picked = () => [...picks.values()];
export const isPicked = (shot) => picks.has(shot);

export function setPicks(hits) {
  try {
    localStorage.setItem(key, JSON.stringify(hits, KEPT));
  } catch {
    toast("The browser has no room for more picks.");
  }
  read();
}

export const togglePick = (hit) =>
  setPicks(
    isPicked(hit.shot) ? picked().filter((each) => each.shot !== hit.shot) : [...picked(), hit],
  );
