// The fields for words and for filters, which fold out under the options. They are part of the
// search form, and each has the name of its parameter.

import { current, go, refined, usesText } from "./address.js";
import { $ } from "./dom.js";

const fields = [...document.querySelectorAll(".panel [name]")];

export const typedFilters = () =>
  Object.fromEntries(fields.map(({ name, value }) => [name, value.trim()]));

const reset = (field) => (field.value = current().get(field.name) ?? "");

/** Only the fields whose parameter has `changed`, so that what is typed in the others stays. */
export function showFilters(changed) {
  fields.filter(({ name }) => changed(name)).forEach(reset);
  $("#pictures-only").ariaPressed = !usesText();
}

function togglePanel({ currentTarget: button }) {
  const panel = $(`#${button.getAttribute("aria-controls")}`);
  button.ariaExpanded = panel.hidden;
  panel.hidden = !panel.hidden;
  // What nobody sees must not be sent with the next search.
  if (panel.hidden) fields.filter((field) => panel.contains(field)).forEach(reset);
  else panel.querySelector("input").focus();
}

export function setUpFilters() {
  $("#toggle-words").onclick = $("#toggle-filters").onclick = togglePanel;
  $("[name=orientation]").onchange = () => $("#search").requestSubmit();
  $("#pictures-only").onclick = () => {
    const wanted = !usesText();
    const isUsual = wanted === usesText(null);
    go(refined({ text: isUsual ? null : String(wanted) }));
  };
}
