// Elements are built from text nodes and attributes alone, so no name or query can become markup.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((each) => each);

/** An attribute that is a function listens to that event. Empty children are left out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  use.setAttribute("href", `#i-${name}`);
  svg.classList.add("icon");
  svg.append(use);
  return svg;
}

export const iconButton = (name, label, click, more = {}) =>
  el("button", { class: "plain", title: label, "aria-label": label, click, ...more }, icon(name));

export const clipped = (text) => el("span", { class: "clipped", title: text }, text);

export const notice = (title, ...text) =>
  el("div", { class: "notice" }, el("h1", {}, title), el("p", {}, text));

/** What stands between backticks is set as code. */
export const withCode = (text) =>
  text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));

let toastTimer;

export function toast(text) {
  const element = $("#toast");
  element.textContent = text;
  element.togglePopover(false); // to come out above a dialog that opened since
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), 3000 + 50 * text.length);
}

/** A button that also presses itself when it is scrolled near. */
export function moreButton(click) {
  const button = el("button", { class: "centred", click }, "More");
  const press = (entries) => entries.at(-1).isIntersecting && button.click();
  new IntersectionObserver(press, { rootMargin: "600px" }).observe(button);
  return button;
}
