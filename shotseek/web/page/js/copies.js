// Copies of a shot fold into one hit, unless the user says otherwise.

import { current, go, hasAny, isOn, refined } from "./address.js";
import { get } from "./api.js";
import { el, icon, toast } from "./dom.js";
import { counted } from "./words.js";

const CHOICE = "distinct"; // in the address, and in the browser for addresses that do not say
const MOST_SHOWN = 1000; // the server's limit

// A concept, a video and a group show the shots that they count. A fixed camera's would fold to a few.
const isCounted = () => hasAny(["concept", "video", "per_video"]);
const usualChoice = () => (isCounted() ? "false" : (localStorage.getItem(CHOICE) ?? "true"));

export const foldsCopies = () => isOn(current().get(CHOICE) ?? usualChoice());

export function foldingButton() {
  function click() {
    const distinct = String(!foldsCopies());
    if (!isCounted()) localStorage.setItem(CHOICE, distinct);
    go(refined({ distinct }));
  }
  const title = "Show copies and near-copies of a shot as one hit";
  return el("button", { click, title, "aria-pressed": foldsCopies() }, icon("copies"), "Fold copies");
}

export const copiesIn = (count) => counted(count, "copy", "copies");

async function cardsOf(shots, card) {
  const body = JSON.stringify({ hits: shots.slice(0, MOST_SHOWN).map((shot) => ({ shot })) });
  const headers = { "content-type": "application/json" };
  const states = await get("picks", {}, { method: "POST", headers, body });
  // No search has scored them.
  const cards = states.flatMap(({ hit }) => (hit ? card({ ...hit, concepts: undefined }) : []));
  for (const each of cards) each.classList.add("copy");
  return cards;
}

/** It puts a `card` for each of a hit's copies after `entry`, and takes them away again. */
export function copiesButton({ copies }, entry, card) {
  let cards = [];
  async function click() {
    for (const each of cards.splice(0)) each.remove();
    const opens = button.ariaExpanded === "false";
    button.ariaExpanded = opens;
    if (!opens) return;
    try {
      const found = await cardsOf(copies, card);
      if (button.ariaExpanded === "true" && !cards.length) entry.after(...(cards = found));
    } catch (error) {
      button.ariaExpanded = false;
      toast(error.message);
    }
  }
  const how = { class: "copies", title: "Show or hide them (c)", "aria-expanded": false, click };
  const button = el("button", { ...how, tabindex: -1 }, `+${copiesIn(copies.length)}`);
  return button;
}
