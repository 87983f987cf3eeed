// A search's hits as cards, a page at a time. The weak ones wait behind a button.

import { current } from "./address.js";
import { card, tool } from "./cards.js";
import { copiesButton, copiesIn } from "./copies.js";
import { el, fill, icon, moreButton, notice, toast } from "./dom.js";
import { refreshButton } from "./newer.js";
import { notThis, onlyVideo } from "./refining.js";
import { weakness } from "./weak-hits.js";
import { counted, nameOf } from "./words.js";

export const PAGE = 60;
const MOST_SHOWN = 3000;
const WEAK_RUN = 12; // after so many weak hits, which is over a group, only weaker ones follow
let unfoldedFor = null; // the query whose weak hits were asked for, so that refining it keeps them

const cardWithFeedback = (hit) =>
  card(hit, tool("unlike", "Not this (x)", () => notThis(hit), { class: "plain not-this" }));

function entry(hit) {
  const first = cardWithFeedback(hit);
  const later = hit.then && card({ ...hit.then, later: true });
  const whole = later ? el("div", { class: "pair" }, first, icon("then"), later) : first;
  if (hit.copies?.length) first.append(copiesButton(hit, whole, cardWithFeedback));
  return whole;
}

const gridFor = (hit) => el("div", { class: hit.then ? "grid pairs" : "grid" });
const nounFor = (hit) => (hit.then ? "pair" : "shot");

const share = (some, all, noun) =>
  some < all ? `${some.toLocaleString("en")} of ${counted(all, noun)}` : counted(some, noun);

/** A function that adds a hit to `list`, in one grid. */
function plainPlacer(list) {
  let grid;
  return (hit) => (grid ??= list.appendChild(gridFor(hit))).append(entry(hit));
}

/** The same, with a grid for each video. `totals` says how many shots each has to list. */
function groupPlacer(list, totals) {
  const groups = new Map();
  function newGroup(hit) {
    const [grid, href] = [gridFor(hit), onlyVideo(hit.video)];
    const count = el("a", { class: "end quiet", href, title: "List all of this video" });
    const name = el("h2", { class: "clipped", title: hit.video }, nameOf(hit));
    list.append(el("section", { class: "group" }, el("div", { class: "row" }, name, count), grid));
    return { grid, count, size: 0 };
  }
  return (hit) => {
    if (!groups.has(hit.video)) groups.set(hit.video, newGroup(hit));
    const group = groups.get(hit.video);
    group.grid.append(entry(hit));
    group.count.textContent = share(++group.size, totals.get(hit.video), nounFor(hit));
  };
}

function nothingFits() {
  const instead = current().get("mode") === "concept" ? "the mode Auto" : "other words";
  const advice = `No shot seems to show this. Try ${instead}, or look through the closest shots.`;
  return notice("Nothing fits well", advice);
}

/** `pageAt(offset)` gives the pages after the `first`. `onChange(count)` says what is shown. */
export function hitList(first, pageAt, onChange) {
  const [grouped, query, isWeak] = [current().has("per_video"), first.query, weakness()];
  const list = el("div", { class: grouped ? "groups" : "stack" });
  const foot = el("div", { class: "stack" });
  const [fetched, totals] = [[], new Map()];
  let [folded, lastPage, shown, place] = [!query || unfoldedFor !== query, [], [], null];

  function startAnew() {
    fill(list);
    [shown, place] = [[], grouped ? groupPlacer(list, totals) : plainPlacer(list)];
  }

  function countOf(isCut) {
    const noun = nounFor(shown[0]);
    if (isCut) return `The best ${counted(shown.length, noun)}`;
    const copies = shown.reduce((sum, hit) => sum + (hit.copies?.length ?? 0), 0);
    if (!grouped) return counted(shown.length, noun) + (copies ? ` and ${copiesIn(copies)}` : "");
    const videos = [...new Set(shown.map(({ video }) => video))];
    const all = videos.reduce((sum, video) => sum + totals.get(video), 0);
    return `${share(shown.length, all, noun)} in ${counted(videos.length, "video")}`;
  }

  function show(hits) {
    const showable = (hit) => !(folded && isWeak(hit));
    for (const hit of hits.filter(showable)) {
      shown.push(hit);
      place(hit);
    }
    const mayGoOn = lastPage.slice(-WEAK_RUN).some(showable);
    const isYetToCome = !shown.length && !first.nothing_matches && fetched.length === PAGE;
    const isCut = lastPage.length === PAGE && (mayGoOn || isYetToCome);
    if (isCut && fetched.length < MOST_SHOWN) fill(foot, moreButton(more));
    else fill(foot, !shown.length && nothingFits(), shown.length < fetched.length && unfolder());
    onChange(shown.length ? countOf(isCut) : null);
  }

  function unfolder() {
    const text = shown.length ? "Show weaker matches" : "Show the closest shots";
    return el("button", { class: "centred", click: unfold }, text);
  }

  function unfold() {
    const firstWeak = fetched.find(isWeak);
    [folded, unfoldedFor] = [false, query];
    startAnew();
    show(fetched);
    [...list.querySelectorAll(".card > a")].find((a) => a.dataset.shot === firstWeak.shot).focus();
  }

  function add({ hits, shots_by_video: byVideo }) {
    for (const [video, count] of Object.entries(byVideo)) totals.set(video, count);
    fetched.push(...(lastPage = hits));
    show(hits);
  }

  async function more({ currentTarget: button }) {
    button.disabled = true;
    try {
      const results = await pageAt(fetched.length);
      if (results.generation === first.generation) return add(results);
      // Its pages would repeat or miss shots.
      const changed = notice("The store has changed", "Refresh the results to see more.");
      fill(foot, changed, refreshButton("centred"));
    } catch (error) {
      button.disabled = false;
      toast(error.message);
    }
  }

  if (folded) unfoldedFor = null;
  startAnew();
  add(first);
  return [list, foot];
}
