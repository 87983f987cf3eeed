// The dialog that shows the address's `shot`, which is a reference or an id.
//
// For other modules: `openShot(hit)` shows and plays a hit, also with changed times, and
// `viewedHit()` is that hit. The dialog's event "shot" says that one has opened.
// viewer-tools.js adds keys and buttons.

import { current, go, href, isPlainClick } from "./address.js";
import { get } from "./api.js";
import { cardLinks, frame, hitOf } from "./cards.js";
import { details } from "./details.js";
import { $, el, fill, toast } from "./dom.js";
import { timedMatch } from "./matches.js";
import { cannotPlay, cue, frameLength, frameTime, play, stop } from "./player.js";
import { idIn, reference } from "./references.js";
import { beginning } from "./stretches.js";
import { clearTranscript, showTranscript } from "./transcript.js";
import { clock, nameOf, span } from "./words.js";

const MOMENT = 0.01; // seconds, by which the server is asked for the shot at a time

const [dialog, strip] = [$("#viewer"), $("#strip")];
let origin = null; // the card that was opened; the strip may have led on from it
let [shot, hit, loading] = [null, null, null];
let [opened, seeking] = [null, null]; // the server's answer about `shot`; the look-up of a line

export const viewedHit = () => hit;

// Within the dialog one history entry is reused, so Back closes it. It holds the words to start at.
const moveTo = (next, words = null) =>
  go(href({ shot: next }), { replace: true, state: { words } });

/** `from` is `{start, end}` within it, if it should not play from its beginning. */
export function openShot(wanted, from = null) {
  if (reference(wanted) === shot) playFrom(from);
  else if (dialog.open) moveTo(reference(wanted), from);
  else go(href({ shot: reference(wanted) }), { state: { overView: true, words: from } });
}

const playable = () => cardLinks().filter((link) => link.dataset.reference);

function cardBeside(step) {
  const links = playable();
  return links.includes(origin) ? links[links.indexOf(origin) + step] : undefined;
}

function stepAmongHits(step) {
  origin = cardBeside(step);
  origin.scrollIntoView({ block: "nearest" }); // which also loads more near the end
  moveTo(origin.dataset.reference);
}

export function stepInVideo(step) {
  const links = [...strip.children];
  const at = links.findIndex((link) => link.dataset.shot === hit?.shot);
  if (at >= 0) links[at + step]?.click();
}

function showStrip(neighbours) {
  const link = (each) =>
    el(
      "a",
      {
        href: href({ shot: reference(each) }),
        "data-shot": each.shot,
        "data-reference": reference(each),
        title: each.shot,
        "aria-current": each.shot === hit.shot ? "true" : null,
      },
      frame(each),
      each.start === null ? each.shot : clock(each.start),
    );
  fill(strip, neighbours.map(link));
  const middle = (element) => element.getBoundingClientRect().left + element.clientWidth / 2;
  strip.scrollLeft += middle(strip.querySelector("[aria-current]")) - middle(strip);
}

function showHeading(about) {
  $("#shot-title").textContent = about ? nameOf(about) : idIn(shot);
  const part = about?.part ? `, best at ${span(about.part)}` : "";
  $("#shot-place").textContent = about ? span(about) + part : "";
}

/** The shot, to be played from these words. What is said is heard whole, also across a cut. */
function fromWords(words) {
  if (!words) return hit;
  let { start, end } = hit;
  if (words.kind === "said") {
    start = Math.min(start, Math.max(words.start, opened.neighbours[0].start));
    end = Math.max(end, Math.min(words.end, opened.neighbours.at(-1).end));
  }
  return { ...hit, start, end, part: words.start < end ? words : null };
}

function playFrom(words) {
  if (!opened) return; // another shot is on its way
  const { plays, reason, seconds, rate } = opened;
  if (plays) play(fromWords(words), { original: plays === "video", seconds, rate });
  else cannotPlay(reason);
}

/** Plays a line, a match or a moment of `inVideo`'s video, in whichever shot it lies. */
async function seekWords(inVideo, words) {
  seeking?.abort();
  const isHere = opened && hit.video === inVideo.video;
  if (isHere && hit.start <= words.start && words.start < hit.end) return playFrom(words);
  const { signal } = (seeking = new AbortController());
  try {
    const moment = reference(inVideo, words.start, words.start + MOMENT);
    const about = await get("shot", { shot: moment }, { signal });
    const holder = about.neighbours.find((each) => each.shot === about.shot.shot);
    if (opened && holder.shot === hit.shot) playFrom(words);
    else moveTo(reference(holder), words);
  } catch (error) {
    if (!signal.aborted) toast(error.message);
  }
}

/** The shot that the user has come to, by watching on or by seeking. */
function openHere() {
  const start = frameTime();
  if (start !== null) seekWords(hit, { start, end: start + frameLength() });
}

async function load() {
  const { signal } = (loading = new AbortController());
  const card = [origin, ...playable()].find(
    (link) => link?.isConnected && [link.dataset.reference, link.dataset.shot].includes(shot),
  );
  origin = card ?? origin;
  hit = hitOf(card);
  $("#previous-hit").disabled = !cardBeside(-1);
  $("#next-hit").disabled = !cardBeside(1);
  if (hit) showHeading(hit);
  cue(hit ?? shot);
  try {
    const about = await get("shot", { shot }, { signal });
    const { score, part } = hitOf(card) ?? {}; // with no card, no search has scored it
    hit = { ...about.shot, score, part };
    opened = about;
    showHeading(hit);
    showStrip(about.neighbours);
    fill($("#details"), details(hit, hitOf(card), about.plays !== null, playFrom));
    const chosen = history.state?.words;
    const match = chosen ? null : timedMatch(hitOf(card));
    playFrom(chosen ?? match);
    dialog.dispatchEvent(new CustomEvent("shot", { detail: hit }));
    const seek = (line) => seekWords(about.shot, line);
    await showTranscript(hit, match, beginning(fromWords(chosen ?? match)), seek, signal);
    if (signal.aborted) return;
  } catch (error) {
    if (signal.aborted) return;
    showHeading(hit);
    for (const part of [strip, $("#details")]) fill(part);
    clearTranscript();
    cannotPlay(error.message);
  }
  // What had the focus may be gone or disabled.
  if (!dialog.contains(document.activeElement) || document.activeElement.disabled) dialog.focus();
}

function close() {
  stop();
  dialog.close();
  clearTranscript();
  for (const part of [strip, $("#details"), $("#shot-title"), $("#shot-place")]) fill(part);
  origin?.focus();
  origin = hit = null;
}

export function showViewer() {
  if (current().get("shot") === shot) return;
  shot = current().get("shot");
  opened = null;
  loading?.abort();
  seeking?.abort();
  if (shot === null) return close();
  if (!dialog.open) {
    dialog.showModal();
    dialog.focus();
  }
  load();
}

function onLink(container, act) {
  container.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-reference]");
    if (!link || !isPlainClick(event)) return;
    event.preventDefault();
    act(link);
  });
}

// Not by the link's own address: a page of hits may have come while another view was shown.
onLink($("#view"), (link) => {
  origin = link;
  go(href({ shot: link.dataset.reference }), { state: { overView: true } });
});
onLink(strip, (link) => moveTo(link.dataset.reference));
$("#previous-hit").onclick = () => stepAmongHits(-1);
$("#next-hit").onclick = () => stepAmongHits(1);
$("#open-here").onclick = openHere;
$("#close-viewer").onclick = () => dialog.close();
dialog.onmousedown = ({ target, offsetX, offsetY }) => {
  const outside =
    offsetX < 0 || offsetY < 0 || offsetX > target.clientWidth || offsetY > target.clientHeight;
  if (target === dialog && outside) dialog.close();
};
dialog.onclose = () => {
  if (dialog.open || !current().has("shot")) return;
  if (history.state?.overView) history.back();
  else moveTo(null);
};
