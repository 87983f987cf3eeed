// The concepts, each with its best shot. The page with no search shows the first of them.

import { afresh, current, FILTERS, href, without } from "./address.js";
import { get } from "./api.js";
import { archive } from "./archive.js";
import { frame, tile } from "./cards.js";
import { addressChips, conceptChips } from "./chips.js";
import { el, fill, icon, moreButton, notice } from "./dom.js";
import { showSaved } from "./saved-concepts.js";
import { counted } from "./words.js";

const AT_ONCE = 120;
const ON_THE_FIRST_PAGE = 24;
const UNSEEN_NAMED = 12;

/** The most clearly seen first, since the commonest are vague. Each name stands once. */
async function listConcepts(signal) {
  const models = current()
    .getAll("model")
    .map((model) => ["model", model]);
  const { concepts } = await get("concepts", [["k", 1], ...models], { signal });
  const clarity = ({ best }) => best[0]?.score ?? 0;
  concepts.sort((a, b) => clarity(b) - clarity(a) || b.shots_by_any_model - a.shots_by_any_model);
  const names = new Set();
  return concepts.filter(({ name }) => !names.has(name) && names.add(name));
}

/** It leads to the very shots that it counts. */
function conceptCard({ name, shots_by_any_model: shots, best }) {
  const to = afresh({ q: name, concept: name, ...without([...FILTERS, "per_video", "distinct"]) });
  return el("div", { class: "card" }, tile(to, frame(best[0]), name, counted(shots, "shot")));
}

const isSeen = ({ best }) => best.length > 0;

function aboutUnseen(concepts) {
  const names = concepts.map(({ name }) => name).sort();
  const more = names.length > UNSEEN_NAMED && ` and ${names.length - UNSEEN_NAMED} more`;
  const text = ["Found in no shot: ", names.slice(0, UNSEEN_NAMED).join(", "), more, "."];
  return names.length > 0 && text;
}

/** Those that are listed already keep their places, so that nothing moves under the user. */
function inOrderOf(listed, concepts) {
  const places = new Map(listed.map(({ name }, at) => [name, at]));
  const place = ({ name }) => places.get(name) ?? listed.length;
  return concepts.sort((a, b) => place(a) - place(b));
}

export async function conceptsView(signal) {
  const asked = [listConcepts(signal), get("saved-concepts", {}, { signal })];
  let [concepts, saved] = await Promise.all(asked);
  const savedSection = el("section", { class: "stack" });
  const [list, count] = [el("div", { class: "stack" }), el("span", { class: "quiet" })];
  const unseen = el("p", { class: "quiet" });

  function show(atLeast = AT_ONCE) {
    const text = filter.value.trim().toLowerCase();
    showSaved(savedSection, saved, text);
    const named = concepts.filter(({ name }) => name.toLowerCase().includes(text));
    const matching = named.filter(isSeen);
    fill(unseen, aboutUnseen(named.filter((each) => !isSeen(each))));
    const grid = el("div", { class: "grid" });
    const more = (added) => {
      const done = grid.children.length;
      grid.append(...matching.slice(done, done + added).map(conceptCard));
      list.children[1]?.remove();
      if (grid.children.length < matching.length) list.append(moreButton(() => more(AT_ONCE)));
    };
    count.textContent = counted(matching.length, "concept");
    fill(list, grid);
    more(atLeast);
  }

  function follow(newer) {
    concepts = inOrderOf(concepts.filter(isSeen), newer);
    show(Math.max(list.firstChild.children.length, AT_ONCE));
  }

  const filter = el("input", {
    "aria-label": "Find a concept",
    placeholder: "Find a concept",
    input: () => show(),
  });
  show();
  const field = el("div", { class: "field end" }, icon("search"), filter);
  const heading = el("div", { class: "row top" }, el("h1", {}, "Concepts"), count, field);
  const generation = () => listConcepts().then(follow, () => {});
  return el("div", { class: "stack", generation }, heading, savedSection, list, unseen);
}

function sampler(concepts) {
  const shots = new Set();
  const varied = concepts.filter(
    ({ best: [hit] }) => hit && !shots.has(hit.shot) && shots.add(hit.shot),
  );
  const all = el("a", { class: "end quiet", href: href({ view: "concepts" }) }, "All concepts");
  return (
    varied.length && [
      el("div", { class: "row" }, el("h3", {}, "Seen in these videos"), all),
      el("div", { class: "grid" }, varied.slice(0, ON_THE_FIRST_PAGE).map(conceptCard)),
    ]
  );
}

export async function welcomeView(signal) {
  const title = ({ shots, videos }) =>
    `Search ${counted(shots, "shot")} in ${counted(videos, "video")}`;
  const welcome = notice(
    title(await get("status", {}, { signal })),
    "Describe what you want to see, type words that are said or shown, or drop a picture here. ",
    "Join sentences with AND, OR and NOT.",
  );
  welcome.classList.add("welcome");
  // The welcome does not wait for the concepts, and stands without them: a model may have none.
  const examples = el("div", { class: "stack" });
  const showExamples = () =>
    listConcepts().then(
      (concepts) => fill(examples, sampler(concepts)),
      () => {},
    );
  showExamples();
  const folders = await archive(signal);
  const generation = () => {
    const retitle = (status) => fill(welcome.querySelector("h1"), title(status));
    get("status").then(retitle, () => {});
    folders.refresh();
    showExamples();
  };
  const chips = el("div", { class: "row" }, addressChips(), conceptChips());
  return el("div", { class: "stack", generation }, chips, welcome, folders, examples);
}
