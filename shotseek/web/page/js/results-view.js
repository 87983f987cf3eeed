// The shots that a search finds, a page at a time.

import { current, go, picture } from "./address.js";
import { get } from "./api.js";
import { card, cardLinks, hitOf } from "./cards.js";
import { addressChips, conceptChips, notes, unknownWords } from "./chips.js";
import { el, fill, icon, iconButton, moreButton, notice, toast } from "./dom.js";
import { noShots } from "./no-shots.js";
import { isPicked, picked, setPicks } from "./picks.js";
import { pictureBytes } from "./picture.js";
import { onlyVideo } from "./refining.js";
import { counted, nameOf } from "./words.js";

const PAGE = 60;
const MOST_SHOWN = 3000;

/** A function from an offset to that page of the address's search. */
function pagesOfSearch() {
  const [parameters, image] = [current(), picture()];
  if (parameters.has("picture") && !image) {
    throw new Error("An address cannot hold a picture. Drop it here again.");
  }
  for (const name of ["view", "shot", "picture"]) parameters.delete(name);
  const headers = { "content-type": "application/octet-stream" };
  const upload = image && { method: "POST", headers, body: pictureBytes(image) };
  return (offset, signal) => {
    parameters.set("k", PAGE);
    parameters.set("offset", offset);
    return get("search", parameters, { signal, ...upload });
  };
}

function entry(hit) {
  if (!hit.then) return card(hit);
  return el("div", { class: "pair" }, card(hit), icon("then"), card({ ...hit.then, later: true }));
}

function groupHeading(hit) {
  const name = el("h2", { class: "clipped", title: hit.video }, nameOf(hit));
  const only = iconButton("video", "Only this video", () => go(onlyVideo(hit.video)));
  return el("div", { class: "row" }, name, only);
}

/** A function that adds a hit to `list`: to one grid, or to a grid for each video. */
function placerIn(list, grouped) {
  const grids = new Map();
  return (hit) => {
    const key = grouped && hit.video;
    if (!grids.has(key)) {
      const grid = el("div", { class: hit.then ? "grid pairs" : "grid" });
      grids.set(key, grid);
      list.append(grouped ? el("section", { class: "group" }, groupHeading(hit), grid) : grid);
    }
    grids.get(key).append(entry(hit));
  };
}

function pickAll() {
  const hits = cardLinks()
    .map(hitOf)
    .filter((hit) => !isPicked(hit));
  setPicks([...picked(), ...hits]);
}

const refreshButton = (more = "") =>
  el("button", { class: `primary ${more}`, click: () => go(location.href) }, "Refresh results");

/** The list stays as it is under the user, who may be picking from it. */
function offeringNewer(results, view) {
  const offer = el("div", { class: "newer", role: "status", hidden: "" });
  const close = iconButton("close", "Dismiss", () => (offer.hidden = true));
  fill(offer, "Store updated.", refreshButton(), close);
  view.append(offer);
  view.addEventListener("generation", ({ detail }) => (offer.hidden = detail === results.generation));
  return view;
}

function listOf(first, pageAt) {
  const grouped = current().has("per_video");
  const list = el("div", { class: grouped ? "groups" : "stack" });
  const count = el("span", { class: "count quiet end" });
  const place = placerIn(list, grouped);
  let shown = 0;

  async function more({ currentTarget: button }) {
    button.disabled = true;
    try {
      const results = await pageAt(shown);
      if (results.generation !== first.generation) {
        // Its pages would repeat or miss shots.
        const changed = notice("The store has changed", "Refresh the results to see more.");
        return button.replaceWith(changed, refreshButton("centred"));
      }
      button.remove();
      add(results);
    } catch (error) {
      button.disabled = false;
      toast(error.message);
    }
  }

  function add({ hits }) {
    hits.forEach(place);
    shown += hits.length;
    const full = hits.length === PAGE;
    count.textContent = `${full ? "The best " : ""}${counted(shown, hits[0]?.then ? "pair" : "shot")}`;
    if (full && shown < MOST_SHOWN) list.append(moreButton(more));
  }

  add(first);
  return [list, count];
}

const stack = (chips, ...rest) =>
  el("div", { class: "stack" }, el("div", { class: "row" }, addressChips(), chips), rest);

export async function resultsView(signal) {
  let pageAt, results;
  try {
    pageAt = pagesOfSearch();
    results = await pageAt(0, signal);
  } catch (error) {
    return stack(conceptChips(), notice("This search did not work", error.message));
  }
  if (!results.hits.length) {
    return offeringNewer(results, stack(conceptChips(results), await noShots(signal)));
  }
  const chips = [conceptChips(results), unknownWords(results)];
  const [list, count] = listOf(results, pageAt);
  const all = el("button", { click: pickAll }, icon("check"), "Pick all");
  return offeringNewer(results, stack([chips, count, all], notes(results), list));
}
