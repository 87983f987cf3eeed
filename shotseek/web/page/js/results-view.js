// The shots that a search finds, a page at a time.

import { current, hasAny, picture, WANTED } from "./address.js";
import { get, NoAnswer } from "./api.js";
import { cardLinks, hitOf } from "./cards.js";
import { addressChips, conceptChips, ignoredWords, notes, savedChips } from "./chips.js";
import { foldingButton, foldsCopies } from "./copies.js";
import { el, icon, notice } from "./dom.js";
import { hitList, PAGE } from "./hit-list.js";
import { offeringNewer } from "./newer.js";
import { noShots } from "./no-shots.js";
import { isPicked, picked, setPicks } from "./picks.js";
import { pictureBytes } from "./picture.js";
import { saveButton } from "./saved-concepts.js";
import { lookingAgain } from "./second-look.js";

/** Its parameters, and the options of a request that sends its picture. */
export function searchOfAddress() {
  const [parameters, image] = [current(), picture()];
  if (parameters.has("picture") && !image) {
    throw new Error("An address cannot hold a picture. Drop it here again.");
  }
  for (const name of ["view", "shot", "picture"]) parameters.delete(name);
  const headers = { "content-type": "application/octet-stream" };
  return [parameters, image && { method: "POST", headers, body: pictureBytes(image) }];
}

/** A function from an offset to that page of the address's search, or of its second look. */
function pagesOfSearch(judged = false) {
  const [parameters, upload] = searchOfAddress();
  if (!judged) parameters.delete("rerank");
  parameters.set("distinct", foldsCopies());
  return (offset, signal) => {
    parameters.set("k", PAGE);
    parameters.set("offset", offset);
    return get("search", parameters, { signal, ...upload });
  };
}

function pickAll() {
  const hits = cardLinks()
    .map(hitOf)
    .filter((hit) => !isPicked(hit));
  setPicks([...picked(), ...hits]);
}

const stack = (chips, ...rest) =>
  el("div", { class: "stack" }, el("div", { class: "row" }, addressChips(), chips), rest);

export async function resultsView(signal) {
  if (!hasAny(WANTED)) {
    const advice = '"A, then B" needs both. Say in the first box what comes before this.';
    return stack([], notice("Describe the first shot too", advice));
  }
  let pageAt, results;
  try {
    pageAt = pagesOfSearch();
    results = await pageAt(0, signal);
  } catch (error) {
    if (error instanceof NoAnswer) throw error;
    return stack(conceptChips(), notice("This search did not work", error.message));
  }
  if (!results.hits.length) {
    return offeringNewer(results, stack(conceptChips(results), await noShots(signal)));
  }
  const chips = [savedChips(results), conceptChips(results), saveButton(results), ignoredWords(results)];
  const count = el("span", { class: "count quiet", role: "status" });
  const all = el("button", { click: pickAll }, icon("check"), "Pick all");
  const summary = el("div", { class: "row end summary" }, count, foldingButton(), all);
  const listOf = (first, pages) =>
    hitList(first, pages, (text) => ([count.textContent, summary.hidden] = [text, !text]));
  const list = lookingAgain(listOf(results, pageAt), listOf, pagesOfSearch(true), signal);
  return offeringNewer(results, stack([chips, summary], notes(results), list));
}
