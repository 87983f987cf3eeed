// A list of suggestions under an input, for the mouse and the arrow keys.

import { clipped, el, fill, icon } from "./dom.js";

const PAUSE_MS = 90;
const NOTHING = { items: [] };

/**
 * `find(text)` gives `items`, each with a `label`, an `icon` and `choose()`, and a `note` to put
 * below them. A `chooser` is only for choosing: its list opens before anything is typed, and Enter
 * takes the `onEnter` that `find` gives, or else the first item.
 */
export function suggestUnder(input, find, { chooser = false } = {}) {
  const list = el("ul", { class: "suggestions", role: "listbox", id: `${input.id}-list` });
  let [items, marked, timer, asked] = [[], -1, null, 0];
  input.role = "combobox";
  input.ariaAutoComplete = "list";
  input.setAttribute("aria-controls", list.id);
  input.after(list);

  function mark(number) {
    marked = number;
    [...list.children].forEach((item, at) => (item.ariaSelected = at === marked));
    input.setAttribute("aria-activedescendant", list.children[marked]?.id ?? "");
    list.children[marked]?.scrollIntoView({ block: "nearest" });
  }

  function show(found) {
    const was = items[marked]; // an answer may come after the arrow keys have been used
    items = found.items;
    const option = (item, at) =>
      el(
        "li",
        { role: "option", id: `${list.id}-${at}`, click: () => choose(item) },
        item.icon && icon(item.icon),
        clipped(item.label),
      );
    fill(list, items.map(option), found.note && el("li", { class: "note quiet" }, found.note));
    list.hidden = !list.children.length;
    input.ariaExpanded = !list.hidden;
    mark(items.findIndex((item) => item.label === was?.label && item.icon === was?.icon));
  }

  function stopAsking() {
    clearTimeout(timer);
    asked += 1;
  }

  function close() {
    stopAsking();
    show(NOTHING);
  }

  function choose(item) {
    if (chooser) input.value = "";
    close();
    item.choose();
  }

  async function ask() {
    clearTimeout(timer);
    const number = ++asked;
    const found = await find(input.value).catch(() => NOTHING); // a search would say what is wrong
    if (number === asked) show(found);
    return found;
  }

  input.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && items.length) {
      event.preventDefault();
      const places = items.length + 1; // and the input itself
      mark(((marked + 1 + step + places) % places) - 1);
    } else if (step && chooser) {
      event.preventDefault();
      ask();
    } else if (event.key === "Escape" && !list.hidden) {
      event.preventDefault();
      close();
    } else if (event.key === "Enter" && marked >= 0) {
      event.preventDefault();
      choose(items[marked]);
    } else if (event.key === "Enter" && chooser) {
      const found = await ask(); // the list may be of what was typed a moment ago
      const { onEnter = found.items[0] } = found;
      if (onEnter) choose(onEnter);
    } else if (event.key === "Enter") {
      close();
    }
  });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    mark(-1);
    timer = setTimeout(ask, PAUSE_MS);
  });
  input.addEventListener("focus", () => chooser && ask());
  input.addEventListener("click", () => chooser && list.hidden && ask()); // it may have the focus
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // the input keeps focus
    stopAsking(); // a new list would lose the click
  });
  close();
}
