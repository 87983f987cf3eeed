// Have the server export some shots or a transcript, and save what it sends.

import { request } from "./api.js";
import { el, icon, toast } from "./dom.js";

const KEPT_MS = 60_000; // a browser reads the link some time after the click
const FORMATS = [
  ["otio", "Timeline", "OpenTimelineIO, for a video editor"],
  ["clips", "Clips", "An MP4 file of each shot, in a ZIP file"],
  ["sheet", "Contact sheet", "The thumbnails in one picture"],
  ["srt", "Subtitles", "What is said in the shots, as an SRT file that fits the timeline"],
  ["csv", "CSV", "For a spreadsheet"],
  ["json", "JSON", "For a program"],
  ["trec", "TREC run", "For an evaluator"],
];
const NEED_THE_VIDEOS = ["otio", "clips"];
const topic = el("input", {
  "aria-label": "TREC topic",
  placeholder: "TREC topic",
  maxlength: 200,
});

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

/**
 * Every format's button, and the options. What the user typed outlives the view that holds it.
 *
 * `shots(needsVideos)` gives the hits to export, or a promise of them, or throws to say why not. A
 * hit may have a `note`, and the `query` that found it. `name` is that of the file and the timeline.
 */
export function exportPanel(shots, name = "shots") {
  const wanted = async (format) => ({
    format,
    name,
    hits: await shots(NEED_THE_VIDEOS.includes(format)),
    topic: topic.value.trim() || "1",
  });
  return el(
    "div",
    { class: "row exports" },
    el("h3", {}, "Export"),
    FORMATS.map(([format, label, title]) => exportButton(label, () => wanted(format), title)),
    el("div", { class: "field" }, topic),
  );
}
