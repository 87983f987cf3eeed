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
  const saysWhichToList = hasAny(["concept", "min_confidence"]);
  const asksForNearest = current().has("like") && !hasAny(["q", "add"]);
  if (saysWhichToList || asksForNearest) return () => false;
  const byConcepts = current().get("mode") === "concept" && !hasAny(EXAMPLES);
  const isWeak = (hit) => isDoubtful(hit) || (byConcepts && lacksConcepts(hit));
  return (hit) => isWeak(hit) || (hit.then !== null && isWeak(hit.then));
}
