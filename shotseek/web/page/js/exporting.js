// Have the server export some shots or a transcript, and save what it sends.

import { request } from "./api.js";
import { el, icon, toast } from "./dom.js";

const KEPT_MS = 60_000; // a browser reads the link some time after the click

async function save(file) {
  const [response, download] = await file();
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** `file()` gives a promise of a response, and of the name to save it under. */
export function downloadButton(file, attributes, ...children) {
  async function click({ currentTarget: button }) {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    await save(file).catch((error) => toast(error.message));
    button.ariaBusy = null;
  }
  return el("button", { click, ...attributes }, children);
}

/** `what()` gives the body of the request, or a promise of it. */
export function exportButton(label, what, title) {
  async function file() {
    const headers = { "content-type": "application/json" };
    const body = JSON.stringify(await what());
    const response = await request("export", {}, { method: "POST", headers, body });
    return [response, response.headers.get("content-disposition").match(/filename="(.*)"/)[1]];
  }
  return downloadButton(file, { title }, icon("save"), label);
}
