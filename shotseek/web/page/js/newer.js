// When the store changes, a list stays as it is under the user, who may be picking from it.

import { go } from "./address.js";
import { el, fill, iconButton } from "./dom.js";

export const refreshButton = (more = "") =>
  el("button", { class: `primary ${more}`, click: () => go(location.href) }, "Refresh results");

export function offeringNewer(results, view) {
  const offer = el("div", { class: "newer", role: "status", hidden: "" });
  const close = iconButton("close", "Dismiss", () => (offer.hidden = true));
  fill(offer, "Store updated.", refreshButton(), close);
  view.append(offer);
  view.addEventListener("generation", ({ detail }) => (offer.hidden = detail === results.generation));
  return view;
}
