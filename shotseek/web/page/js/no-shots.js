// Why a search found nothing, and what to do about it.

import { current, FILTERS, hasAny, usesText } from "./address.js";
import { get } from "./api.js";
import { el, withCode } from "./dom.js";
import { counted } from "./words.js";

const QUOTED = /["“„«「].+["”“»」]/;

function aboutSpeech({ subtitled, transcribed, untranscribed }) {
  if (!untranscribed) return !subtitled && !transcribed && "No video has subtitles or sound.";
  const lack = transcribed
    ? `The speech of ${counted(untranscribed, "video")} has not been transcribed`
    : "No speech has been transcribed";
  return `${lack}: run \`shotseek index\` with \`--speech\`.`;
}

const aboutScreen = ({ screen_read: read }) =>
  !read && "No text on screen has been read: run `shotseek index` with `--screen-text`.";

/** `known` is the status's `text`, if the server gave it. */
function reasons(known) {
  const has = (...names) => hasAny(names);
  const quotes = (name) => QUOTED.test(current().get(name) ?? "");
  const quotedQuery = usesText() && quotes("q");
  const exact = quotedQuery || quotes("said") || quotes("written");
  const narrowed = has(...FILTERS);
  return [
    exact && "A phrase in quotes is asked for exactly. Without the quotes, near ones count too.",
    !exact && has("said", "written") && "Only shots that have these words are listed.",
    known && (quotedQuery || has("said")) && aboutSpeech(known),
    known && (quotedQuery || has("written")) && aboutScreen(known),
    has("after", "before", "camera", "place") &&
      "A filter by date, camera or place leaves out the videos that do not state it.",
    has("concept") && "Only shots in which this concept was found are listed.",
    has("then") && "Allow more seconds between the two shots.",
    narrowed && "Remove a filter to search more shots.",
  ].filter(Boolean);
}

export async function noShots(signal) {
  const status = await get("status", {}, { signal }).catch(() => null);
  const sentences = reasons(status?.text).map((text) => el("p", {}, withCode(text)));
  return el("div", { class: "notice" }, el("h1", {}, "No shots"), sentences);
}
