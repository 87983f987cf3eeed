// Which hits fit the search too poorly to be shown unasked.

import { current, EXAMPLES, hasAny } from "./address.js";

const LEAST_CONFIDENCE = 0.5;

export const isDoubtful = ({ confidence }) => (confidence ?? 1) < LEAST_CONFIDENCE;

function lacksConcepts({ concepts }) {
  const wanted = concepts.filter(({ negated }) => !negated);
  return wanted.length > 0 && !wanted.some(({ score }) => score);
}

/** A function that tells it for the hits of the address's search. */
export function weakness() {
  if (current().has("concept")) return () => false; // the list is as long as its card said
  const byConcepts = current().get("mode") === "concept" && !hasAny(EXAMPLES);
  return (hit) => isDoubtful(hit) || (byConcepts && lacksConcepts(hit));
}
