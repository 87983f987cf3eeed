// A small dialog that asks for a name or a note.

import { el } from "./dom.js";

/** It stays open, with the text, for as long as `save(text)` throws. `long` allows several lines. */
export function askFor(title, { label, value = "", most, long = false }, save) {
  const input = el(long ? "textarea" : "input", { "aria-label": label, maxlength: most });
  const fault = el("p", { class: "error", role: "alert", hidden: "" });
  const confirm = el("button", { class: "primary" }, "Save");
  async function submit(event) {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = true;
    try {
      await save(input.value);
      dialog.close();
    } catch (error) {
      Object.assign(fault, { textContent: error.message, hidden: false });
    }
    confirm.ariaBusy = null;
  }
  function keydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    input.form.requestSubmit();
  }
  const cancel = el(
    "button",
    { type: "button", class: "end", click: () => dialog.close() },
    "Cancel",
  );
  const field = long ? input : el("div", { class: "field large" }, input);
  const form = el(
    "form",
    { submit },
    el("h2", {}, title),
    field,
    fault,
    el("div", { class: "row" }, cancel, confirm),
  );
  const dialog = el("dialog", { class: "small asking", "aria-label": title }, form);
  dialog.onclose = () => dialog.remove();
  input.addEventListener("keydown", keydown);
  input.value = value;
  document.body.append(dialog);
  dialog.showModal();
  if (!long) input.select();
}
