// The ways to change a search from a shot or a concept. Each gives an address to go to.

import { afresh, asksForShots, current, excluding, go, href, including, refined, view } from "./address.js";
import { reference } from "./references.js";

const REMOVALS = ["drop", "negate"];
const GROUP_SIZE = "6";

/** Examples refine the search in view, and in "A, then B" only its first shot. */
export const takesFeedback = (hit) => view() === "search" && asksForShots() && !hit.later;

function withExample(hit, kind, opposite) {
  const shot = reference(hit);
  return refined({ [kind]: including(kind, shot), [opposite]: excluding(opposite, shot) });
}

export const moreLike = (hit) =>
  takesFeedback(hit) ? withExample(hit, "like", "unlike") : afresh({ like: reference(hit) });

export function notThis(hit) {
  if (takesFeedback(hit)) go(withExample(hit, "unlike", "like"), { inPlace: true });
}

export const onlyVideo = (video) => refined({ video, folder: null, per_video: null, distinct: null });

export const wholeVideo = (video) => href({ view: `video:${video}`, shot: null });

export const regrouped = () =>
  refined({ per_video: current().has("per_video") ? null : GROUP_SIZE, distinct: null });

/** `removal` is one of REMOVALS, or null. An added concept stays added, so it can be restored. */
const removals = (concept, removal) =>
  Object.fromEntries(
    REMOVALS.map((name) => [name, (name === removal ? including : excluding)(name, concept)]),
  );

export const removalOf = (concept) => REMOVALS.find((name) => current().has(name, concept));

export const withConcept = (concept) =>
  refined({ add: including("add", concept), ...removals(concept, null) });

export const negating = (concept) => refined(removals(concept, "negate"));
export const restoring = (concept) => refined(removals(concept, null));

/** Out of the search, whether the query named it or it was added. */
export function withoutConcept(concept) {
  const isOnlyAdded = !current().has("q") && current().has("add", concept);
  return refined(isOnlyAdded ? { add: excluding("add", concept) } : removals(concept, "drop"));
}
