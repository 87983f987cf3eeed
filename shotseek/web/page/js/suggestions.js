// A list of suggestions under an input, for the mouse and the arrow keys.

import { clipped, el, fill, icon } from "./dom.js";

const PAUSE_MS = 90;

/**
 * `find(text)` gives {label, icon, choose}s. With `strict`, only a suggestion will do: Enter takes
 * the first, and the list opens before anything is typed.
 */
export function suggestUnder(input, find, { strict = false } = {}) {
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
    items = found;
    const option = (item, at) =>
      el(
        "li",
        { role: "option", id: `${list.id}-${at}`, click: () => choose(item) },
        item.icon && icon(item.icon),
        clipped(item.label),
      );
    const nothing = strict && document.activeElement === input && input.value.trim();
    fill(list, items.length ? items.map(option) : nothing && el("li", { class: "quiet" }, "None"));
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
    show([]);
  }

  function choose(item) {
    if (strict) input.value = "";
    close();
    item.choose();
  }

  async function ask() {
    clearTimeout(timer);
    const number = ++asked;
    const found = await find(input.value).catch(() => []); // a search would say what is wrong
    if (number === asked) show(found);
  }

  input.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && items.length) {
      event.preventDefault();
      const places = items.length + 1; // and the input itself
      mark(((marked + 1 + step + places) % places) - 1);
    } else if (event.key === "Escape" && !list.hidden) {
      event.preventDefault();
      close();
      list.hidden = true;
    } else if (event.key === "Enter" && marked >= 0) {
      event.preventDefault();
      choose(items[marked]);
    } else if (event.key === "Enter" && strict) {
      await ask(); // the list may be of what was typed a moment ago
      if (items.length) choose(items[0]);
    } else if (event.key === "Enter") {
      close();
    }
  });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    mark(-1);
    timer = setTimeout(ask, PAUSE_MS);
  });
  input.addEventListener("focus", () => strict && ask());
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // the input keeps focus
    stopAsking(); // a new list would lose the click
  });
  close();
}
