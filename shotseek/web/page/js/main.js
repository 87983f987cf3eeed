// Show the view that the address names, whenever it changes.

import { asksForShots, current, href, view, viewDetail } from "./address.js";
import { get, NoAnswer } from "./api.js";
import { cardLinks, markPicks } from "./cards.js";
import { conceptsView, welcomeView } from "./concepts-view.js";
import { $, el, fill, notice } from "./dom.js";
import { setUpDres } from "./dres.js";
import { loadModels, setUpForm, showForm } from "./form.js";
import { listenToKeys } from "./keys.js";
import { picksView } from "./picks-view.js";
import { loadPicks, picked } from "./picks.js";
import { acceptPictures } from "./picture.js";
import { notReadyView, showActivity } from "./progress.js";
import { resultsView } from "./results-view.js";
import { listenToSkimming } from "./skimming.js";
import { keepLooking, look, state } from "./state.js";
import { statusView } from "./status-view.js";
import "./trimming.js";
import { videoView } from "./video-view.js";
import { showViewer } from "./viewer.js";

const VIEWS = new Map([
  ["concepts", conceptsView],
  ["picks", picksView],
  ["status", statusView],
  ["video", videoView],
]);
const ALWAYS_AFRESH = ["picks", "status"];
const REMEMBERED = 10;

const main = $("#view");
const left = new Map(); // views as they were left, so that Back returns to the same place
let [shown, loading, loaded, served] = [{}, null, null, null];

function remember() {
  if (ALWAYS_AFRESH.includes(shown.view) || !shown.generation) return;
  if (!shown.element?.isConnected) return;
  left.delete(shown.key);
  const { element, generation, lastCard } = shown;
  left.set(shown.key, { element, generation, lastCard, scroll: scrollY });
  if (left.size > REMEMBERED) left.delete(left.keys().next().value);
}

/** What every view needs of a store that can be searched. After a failure it is asked for again. */
function load() {
  loaded ??= Promise.all([get("status").then(({ source }) => loadPicks(source)), loadModels(), setUpDres()]);
  loaded.catch(() => (loaded = null));
  return loaded;
}

async function build(signal) {
  const make = VIEWS.get(view()) ?? (asksForShots() ? resultsView : welcomeView);
  try {
    if (!state()) await look();
    const { generation } = state();
    if (!generation) return { element: notReadyView(), generation, scroll: 0 };
    await load();
    return { element: await make(signal), generation, scroll: 0 };
  } catch (error) {
    return { element: failure(error), scroll: 0, unanswered: error instanceof NoAnswer };
  }
}

const showAgain = () => show({ again: true });

function failure(error) {
  const waiting = error instanceof NoAnswer && " This page goes on by itself when it does.";
  const element = notice("This did not work", error.message, waiting);
  element.append(el("button", { class: "top", click: showAgain }, "Try again"));
  return element;
}

async function show({ again = false, back = false, inPlace = false } = {}) {
  const key = href({ shot: null });
  if (key === shown.key && !again) return showViewer();
  const known = !again && (back || VIEWS.has(shown.view)) && left.get(key);
  remember();
  const next = (shown = { key, view: view() });
  loading?.abort();
  const { signal } = (loading = new AbortController());
  if (!current().has("shot")) showViewer();
  showForm();
  const typed = current().get("q") ?? current().get("said") ?? current().get("written");
  const title = VIEWS.has(view()) ? viewDetail() || view() : typed;
  document.title = title ? `${title} · shotseek` : "shotseek";
  main.ariaBusy = true;
  const { element, generation, scroll, unanswered, lastCard } = known || (await build(signal));
  if (signal.aborted) return;
  Object.assign(next, { element, generation, unanswered });
  const [focused, reached] = [cardLinks().indexOf(document.activeElement), scrollY];
  fill(main, element);
  main.ariaBusy = null;
  markPicks();
  scrollTo(0, inPlace ? reached : scroll);
  // Or the next key would have no shot to act on.
  if (known) lastCard?.focus({ preventScroll: true });
  else if (focused >= 0 && next.view === "search") {
    (cardLinks()[inPlace ? focused : 0] ?? cardLinks().at(-1))?.focus({ preventScroll: true });
  }
  if (generation !== 0 && !unanswered) showViewer();
  catchUp();
}

/** A view hears the event "generation" when its own is out of date, and decides what to do. */
function catchUp() {
  const { generation } = state() ?? {};
  if (shown.generation === 0) {
    if (generation) showAgain();
    else fill(main, notReadyView());
  } else if (shown.generation && shown.generation !== generation) {
    if (!generation) return showAgain(); // the server was started on another store
    shown.generation = generation;
    shown.element.dispatchEvent(new CustomEvent("generation", { detail: generation }));
  }
}

function showState() {
  showActivity();
  if (loaded && served !== state().generation) loadModels().catch(() => {});
  served = state().generation;
  catchUp();
}

function showPicks() {
  const count = picked().length;
  Object.assign($("#pick-count"), { textContent: count, hidden: !count });
  markPicks();
}

history.scrollRestoration = "manual";
addEventListener("address", (event) => show(event.detail));
addEventListener("popstate", () => show({ back: true }));
main.addEventListener("focusin", ({ target }) => {
  shown.lastCard = target.closest(".card")?.querySelector("a");
});
addEventListener("picks", showPicks);
addEventListener("state", showState);
addEventListener("saved-concepts", () => {
  left.clear(); // any search may have used one
  if (view() === "concepts") showAgain();
});
addEventListener("answer", () => shown.unanswered && showAgain());
setUpForm();
acceptPictures();
listenToKeys();
listenToSkimming();
show();
keepLooking();
if (!location.search) $("#q").focus();
