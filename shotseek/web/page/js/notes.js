// Writing a note on a shot, which picks it.

import { askFor } from "./asking.js";
import { addPicks, itemOf, noteItem } from "./picks.js";
import { nameOf } from "./words.js";

const MOST_LETTERS = 10_000; // the server's limit

export function writeNote(hit) {
  const was = itemOf(hit)?.note ?? "";
  const field = { label: "Note", value: was, most: MOST_LETTERS, long: true };
  askFor(`A note on ${nameOf(hit)}`, field, (text) => {
    if (!itemOf(hit)) addPicks([hit]); // also if someone has removed it meanwhile
    return noteItem(itemOf(hit), text.trim(), was);
  });
}
