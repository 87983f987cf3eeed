// The chosen collection's items, in the order that they are played and exported in.

import { card, cardLinks, goneCard, hitOf, tool } from "./cards.js";
import { bar, showBar } from "./collection-bar.js";
import { chosen, refresh } from "./collections.js";
import { $, el, fill, notice, toast } from "./dom.js";
import { exportPanel } from "./exporting.js";
import { writeNote } from "./notes.js";
import { isTrimmed, itemOf, moveItem, removeItems } from "./picks.js";
import { footage } from "./references.js";
import { counted } from "./words.js";

function keydown(event) {
  const step = event.shiftKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || !hitOf(event.target)) return;
  event.preventDefault();
  moveItem(itemOf(hitOf(event.target)), step);
}

const [exports, troubles] = [el("div"), el("div", { class: "row", role: "status" })];
const grid = el("div", { class: "grid items", keydown });
const empty = notice(
  "No picks yet",
  "Tick shots to pick them. Then order and trim them here, and export a timeline, clips or a table.",
);
const root = el("div", { class: "stack" }, bar, exports, troubles, grid, empty);
let drawn = null;

async function exportable(needsVideos) {
  await refresh();
  const { items } = chosen();
  const usable = items.filter(({ gone, reason }) => !(needsVideos ? reason : gone));
  if (!usable.length) throw new Error(items[0]?.reason ?? "There are no picks to export.");
  const left = items.length - usable.length;
  if (left) toast(`The export leaves out ${counted(left, "marked pick")}.`);
  return usable.map(({ hit, note, query }) => ({ ...hit, note, query }));
}

function showTroubles(items) {
  const gone = items.filter((item) => item.gone);
  const offline = items.filter((item) => item.reason).length - gone.length;
  const said = [
    gone.length && `The footage of ${counted(gone.length, "pick")} is gone. Exports hold the rest.`,
    offline && `Clips and timelines leave out ${counted(offline, "pick")} that cannot be read.`,
  ].filter(Boolean);
  troubles.hidden = !said.length;
  fill(
    troubles,
    el("span", { class: "error" }, said.join(" ")),
    gone.length && el("button", { click: () => removeItems(gone) }, "Remove what is gone"),
  );
}

function itemCard(item) {
  const { hit, note, query, gone, reason } = item;
  // No search is under way to explain it, and scores of several queries do not compare.
  const element = (gone ? goneCard : card)({ ...hit, score: undefined, concepts: undefined });
  const mover = (sign, label, step) => tool(sign, label, () => moveItem(itemOf(hit), step));
  const about = [isTrimmed(item) && "Trimmed", query].filter(Boolean).join(" · ");
  const parts = [
    about && el("div", { class: "facts" }, el("span", { class: "clipped", title: about }, about)),
    reason &&
      el(
        "div",
        { class: "error", title: reason },
        gone ? "The footage is gone" : "The video cannot be read",
      ),
    note && el("p", { class: "note" }, note),
    // Far from the tick on the picture, which removes it.
    el(
      "div",
      { class: "row item-tools" },
      mover("left", "Earlier", -1),
      tool("words", "Write a note (n)", () => writeNote(hit)),
      mover("right", "Later", 1),
    ),
  ];
  element.append(...parts.filter(Boolean));
  return element;
}

/** The focus stays with its item, or else at its place. */
function showCards(items) {
  const looks = JSON.stringify(
    items.map(({ hit, note, query, reason }) => [
      hit.shot,
      footage(hit),
      hit.path,
      note,
      query,
      reason,
    ]),
  );
  if (looks === drawn) return;
  drawn = looks;
  const at = root.isConnected ? cardLinks().indexOf(document.activeElement) : -1;
  const now = at < 0 ? -1 : items.indexOf(itemOf(hitOf(document.activeElement)));
  fill(grid, items.map(itemCard));
  if (at >= 0) (cardLinks()[now] ?? cardLinks()[at] ?? cardLinks().at(-1))?.focus();
}

export function picksView() {
  const { name, items } = chosen();
  showBar();
  showTroubles(items);
  showCards(items);
  const panel = exportPanel(exportable, name);
  if (exports.firstChild !== panel) fill(exports, panel);
  [exports.hidden, empty.hidden] = [!items.length, items.length > 0];
  return root;
}

// Behind the player the cards stay, since its arrows step through them. Behind another dialog they
// stay too, since it gives the focus back to one.
const redraw = () => root.isConnected && !$("dialog[open]") && picksView();
addEventListener("picks", redraw);
addEventListener("close", redraw, { capture: true });
