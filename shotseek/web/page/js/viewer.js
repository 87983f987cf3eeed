// The dialog that shows the address's `shot`, which is a reference or an id.

import { current, go, href, isPlainClick } from "./address.js";
import { get } from "./api.js";
import { cardLinks, frame, hitOf } from "./cards.js";
import { details } from "./details.js";
import { $, el, fill } from "./dom.js";
import { cannotPlay, cue, play, stop } from "./player.js";
import { idIn, reference } from "./references.js";
import { clock, nameOf, span } from "./words.js";

const [dialog, strip] = [$("#viewer"), $("#strip")];
let origin = null; // the card that was opened; the strip may have led on from it
let [shot, hit, loading] = [null, null, null];

export const viewedHit = () => hit;

// Within the dialog one history entry is reused, so Back closes it.
const moveTo = (next) => go(href({ shot: next }), { replace: true });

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
    showHeading(hit);
    showStrip(about.neighbours);
    fill($("#details"), details(hit, hitOf(card), about.plays !== null));
    if (about.plays) play(hit, about.plays === "video");
    else cannotPlay(about.reason);
  } catch (error) {
    if (signal.aborted) return;
    showHeading(hit);
    for (const part of [strip, $("#details")]) fill(part);
    cannotPlay(error.message);
  }
  // What had the focus may be gone or disabled.
  if (!dialog.contains(document.activeElement) || document.activeElement.disabled) dialog.focus();
}

function close() {
  stop();
  dialog.close();
  for (const part of [strip, $("#details"), $("#shot-title"), $("#shot-place")]) fill(part);
  origin?.focus();
  origin = hit = null;
}

export function showViewer() {
  if (current().get("shot") === shot) return;
  shot = current().get("shot");
  loading?.abort();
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
