// A shot as a card, and moving among the cards on the page.

import { go, href, view } from "./address.js";
import { url } from "./api.js";
import { $, clipped, el, iconButton } from "./dom.js";
import { matchLine, timedMatch } from "./matches.js";
import { isFootagePicked, isPicked, togglePick } from "./picks.js";
import { footage, reference } from "./references.js";
import { moreLike, wholeVideo } from "./refining.js";
import { isDoubtful } from "./weak-hits.js";
import { dayOf, length, nameOf, span } from "./words.js";

const hits = new WeakMap();

export const hitOf = (link) => hits.get(link);
export const cardLinks = () => [...document.querySelectorAll("main .card > a")];

/** Of a hit, where it shows the part that matched, or of a shot's id or reference. */
export function thumbnail(shot) {
  if (typeof shot === "string") return url("thumbnail", { shot });
  const at = shot.part && { at: ((shot.part.start + shot.part.end) / 2).toFixed(3) };
  return url("thumbnail", { shot: reference(shot), ...at });
}

export function frame(shot, ...overlays) {
  const error = ({ target }) => target.replaceWith(el("span", { class: "missing" }, "No picture"));
  const image = shot && el("img", { loading: "lazy", src: thumbnail(shot), alt: "", error });
  return el("div", { class: "frame" }, image, overlays);
}

export const tile = (to, picture, name, ...facts) =>
  el(
    "a",
    { href: to },
    picture,
    el("div", { class: "name clipped" }, name),
    el("div", { class: "facts" }, facts),
  );

/** The tools are for the mouse. Keys do the same, so Tab has one stop a card. */
export const tool = (name, label, click, more) =>
  iconButton(name, label, click, { tabindex: -1, ...more });

function moreAbout(hit) {
  const line = (text) => text && el("div", { class: "facts" }, clipped(text));
  return [
    line(hit.part && !timedMatch(hit) && `Best at ${span(hit.part)}`),
    line([dayOf(hit), hit.camera].filter(Boolean).join(" · ")),
    line(hit.place),
    line(hit.verdict != null && `Second look: ${hit.verdict.toFixed(2)}`),
    hit.matches?.[0] && matchLine(hit.matches[0], { short: true }),
  ].filter(Boolean);
}

export const showInVideo = (hit) => go(wholeVideo(hit.video), { state: { from: hit.shot } });

/** A score compares shots only within a query, which is of use along one video. */
function rating(hit) {
  if (view() === "video") return hit.score !== undefined && el("span", { class: "score" }, hit.score.toFixed(2));
  if (hit.confidence == null) return null;
  const title = "Confidence that the shot fits, from 0 to 1";
  const shown = isDoubtful(hit) ? Math.min(hit.confidence, 0.49) : hit.confidence; // never 0.50
  return el("span", { class: isDoubtful(hit) ? "weak" : "confidence", title }, shown.toFixed(2));
}

export function card(hit, ...moreTools) {
  const seconds =
    hit.start !== null && el("span", { class: "length" }, length(hit.end - hit.start));
  const link = tile(
    href({ shot: reference(hit) }),
    frame(hit, seconds),
    nameOf(hit),
    el("span", { class: "clipped" }, span(hit)),
    rating(hit),
  );
  link.append(...moreAbout(hit));
  link.dataset.reference = reference(hit);
  const like = tool("like", "More like this (m)", () => go(moreLike(hit)));
  const whole = tool("video", "The whole video (w)", () => showInVideo(hit));
  like.classList.add("more-like");
  whole.classList.add("to-video");
  return cardAround(link, hit, [whole, like, moreTools]);
}

/** It has no picture and leads nowhere, since its id may now mean other footage. */
export function goneCard(hit, ...moreTools) {
  const picture = frame(null, el("span", { class: "missing" }, "No picture"));
  const link = tile(null, picture, nameOf(hit), el("span", { class: "clipped" }, span(hit)));
  link.tabIndex = 0;
  return cardAround(link, hit, moreTools);
}

function cardAround(link, hit, tools) {
  link.title = link.dataset.shot = hit.shot;
  hits.set(link, hit);
  const pick = tool("check", "Pick (p)", () => togglePick(hit), pickState(hit));
  return el("div", { class: "card" }, link, el("div", { class: "tools" }, tools, pick));
}

export const pickState = (hit) => ({ "data-pick": footage(hit), "aria-pressed": isPicked(hit) });

export function markPicks() {
  for (const button of document.querySelectorAll("[data-pick]")) {
    button.ariaPressed = isFootagePicked(button.dataset.pick);
  }
}

/** Up and down go to the nearest card of the next row, however long the rows are. */
export function moveFocus(key) {
  const links = cardLinks();
  const at = links.indexOf(document.activeElement);
  if (at < 0) return links.find((link) => link.getBoundingClientRect().top > 0)?.focus();
  const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  if (key === "ArrowLeft" || key === "ArrowRight") return links[at + step]?.focus();
  const from = links[at].getBoundingClientRect();
  const distance = (link) => {
    const { top, left } = link.getBoundingClientRect();
    const ahead = (top - from.top) * step;
    return ahead > from.height / 2 ? ahead * innerWidth + Math.abs(left - from.left) : Infinity;
  };
  const distances = links.map(distance);
  const least = Math.min(...distances);
  if (least < Infinity) links[distances.indexOf(least)].focus();
  else if (step < 0) $("#q").focus();
}
