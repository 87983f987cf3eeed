// The address is the page's state. Its parameters are those of /api/search, and `view` and `shot`.
// A picture is too large for it, so that lies in the history entry, and the address says `picture`.

export const EXAMPLES = ["like", "unlike", "picture"];
export const WANTED = ["q", "like", "picture", "add", "said", "written"];
export const ABOUT_THE_SENTENCE = ["add", "drop", "negate", "concept"];
const ABOUT_THE_QUERY = [...WANTED, ...EXAMPLES, ...ABOUT_THE_SENTENCE, "then", "within"];
export const FILTERS = [
  ...["folder", "video", "after", "before", "camera", "place"],
  ...["min_length", "max_length", "orientation", "min_confidence"],
];

export const current = () => new URLSearchParams(location.search);
export const picture = () => (current().has("picture") && history.state?.picture) || null;
export const view = () => current().get("view")?.split(":")[0] ?? "search";
/** What follows the view's name and a colon: a video's id, or the number of a page. */
export const viewDetail = () => current().get("view")?.slice(view().length + 1) ?? "";
export const hasAny = (names) => names.some((name) => current().has(name));
export const asksForShots = () => hasAny([...WANTED, "then"]);

/** As the server reads a parameter that is true or false. */
export const isOn = (value) => /^(1|on|t|true|y|yes)$/i.test(value);

/** Whether the server looks for the query in words and names too, given this value of `text`. */
export const usesText = (text = current().get("text")) =>
  text === null ? !hasAny(["mode", "theta", "preset"]) : isOn(text);

export const without = (names) => Object.fromEntries(names.map((name) => [name, null]));

/** `changes` maps a name to a value, to a list of them, or to null or "" for none. */
export function href(changes) {
  const parameters = current();
  for (const [name, values] of Object.entries(changes)) {
    parameters.delete(name);
    for (const value of [values].flat()) if (value) parameters.append(name, value);
  }
  return `./${parameters.size ? "?" : ""}${parameters}`;
}

/** A change to the search, which leaves the player and any other view. */
export const refined = (changes) => href({ view: null, shot: null, ...changes });

/** Another search, with the same options and filters. */
export const afresh = (changes) => refined({ ...without(ABOUT_THE_QUERY), ...changes });

export const including = (name, value) => [...new Set([...current().getAll(name), value])];
export const excluding = (name, value) =>
  current()
    .getAll(name)
    .filter((each) => each !== value);

/** With `inPlace`, the new list is shown at the place that the user had reached in the old one. */
export function go(to, { replace = false, state = {}, inPlace = false } = {}) {
  const same = new URL(to, location).href === location.href;
  const kept = { picture: picture(), ...(replace && history.state), ...state };
  history[replace || same ? "replaceState" : "pushState"](kept, "", to);
  dispatchEvent(new CustomEvent("address", { detail: { again: same && !replace, inPlace } }));
}

export const isPlainClick = (event) =>
  !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="./"]');
  if (!link || event.defaultPrevented || !isPlainClick(event)) return;
  event.preventDefault();
  go(link.href);
});
