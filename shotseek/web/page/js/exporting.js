// Have the server export some shots, and save what it sends.

import { request } from "./api.js";
import { el, icon, toast } from "./dom.js";

const KEPT_MS = 60_000; // a browser reads the link some time after the click

async function save(what) {
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify(await what());
  const response = await request("export", {}, { method: "POST", headers, body });
  const download = response.headers.get("content-disposition").match(/filename="(.*)"/)[1];
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** `what()` gives the body of the request, or a promise of it. */
export function exportButton(label, what, title) {
  async function click({ currentTarget: button }) {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    await save(what).catch((error) => toast(error.message));
    button.ariaBusy = null;
  }
  return el("button", { click, title }, icon("save"), label);
}
