// Plays the picks one after another, each from its in point to its out point.

import { chosen } from "./collections.js";
import { $, toast } from "./dom.js";
import { itemOf } from "./picks.js";
import { player } from "./player.js";
import { openShot, viewedHit } from "./viewer.js";

let isOn = false;

export const isPlayingThrough = () => isOn;

/** False if there is none that can be played. */
function playFrom(position) {
  const next = chosen().items.find((item, at) => at >= position && !item.reason);
  isOn = Boolean(next);
  if (next) openShot(next.hit);
  return isOn;
}

export const playAll = () => playFrom(0) || toast("None of the picks can be played.");

function playNext() {
  if (!isOn) return;
  const at = chosen().items.indexOf(viewedHit() && itemOf(viewedHit()));
  if (at < 0)
    isOn = false; // the user has gone on to another shot
  else if (!playFrom(at + 1)) toast(`That was the last of ${chosen().name}.`);
}

player.addEventListener("shotend", playNext);
player.addEventListener("failed", playNext);
$("#viewer").addEventListener("close", () => (isOn = false));
