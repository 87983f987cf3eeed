// The ways to change a search from a shot or a concept. Each gives an address to go to.

import { afresh, current, excluding, including, refined } from "./address.js";
import { reference } from "./references.js";

const CHANGES = ["add", "drop", "negate"];
const GROUP_SIZE = "6";

export const moreLike = (hit) => afresh({ like: reference(hit), mode: null });

export const onlyVideo = (video) => refined({ video, folder: null, per_video: null });

export const regrouped = () =>
  refined({ per_video: current().has("per_video") ? null : GROUP_SIZE });

/** `change` is one of CHANGES, or null to leave the concept as the query has it. */
export const withConcept = (concept, change) =>
  refined(
    Object.fromEntries(
      CHANGES.map((name) => [name, (name === change ? including : excluding)(name, concept)]),
    ),
  );

export const changeTo = (concept) => CHANGES.find((name) => current().has(name, concept));

/** Out of the search, whether the query named it or it was added. */
export const withoutConcept = (concept) =>
  withConcept(concept, changeTo(concept) === "add" ? null : "drop");
