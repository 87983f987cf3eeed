// How another module adds a key or a button to the viewer:
//
//   addViewerKey("i", "Set the in point", (hit) => ...);
//   addViewerButton((hit) => el("button", { click: ... }, "Set in"));
//
// `hit` is the viewer's. player.js tells the frame in view, and viewer.js opens other shots.

import { $, el } from "./dom.js";

export const addedKeys = new Map();
export const addedButtons = [];

/** `key` is as a keyboard event has it, or as in "Shift+Enter". The list of keys shows `what`. */
export function addViewerKey(key, what, act) {
  addedKeys.set(key, act);
  const keys = key.split(/\+(?=.)/).flatMap((part) => [el("kbd", {}, part), " "]);
  $("#viewer-keys").append(el("dt", {}, keys), el("dd", {}, what));
}

/** `make` is called for each shot that opens. What it returns, if anything, goes beside Pick. */
export const addViewerButton = (make) => addedButtons.push(make);
