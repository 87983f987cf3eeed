// Have the server export some shots or a transcript, and save what it sends.

import { get, request } from "./api.js";
import { el, fill, icon, toast } from "./dom.js";

const KEPT_MS = 60_000; // a browser reads the link some time after the click
const ASK_EVERY_MS = 500;
const FORMATS = {
  Timeline: [
    ["fcpxml", "Final Cut", "FCPXML, for Final Cut Pro and DaVinci Resolve"],
    ["xmeml", "Premiere", "Final Cut Pro 7's XML, which Premiere Pro imports"],
    ["edl", "EDL", "CMX 3600, for Avid and most other editors"],
    ["otio", "OTIO", "OpenTimelineIO, for DaVinci Resolve, Kdenlive and programs"],
  ],
  Video: [
    ["reel", "Reel", "The shots end to end, in one MP4 file"],
    ["clips", "Clips", "An MP4 file of each shot; several come in a ZIP file"],
  ],
  Other: [
    ["sheet", "Contact sheet", "The thumbnails in one picture"],
    ["srt", "Subtitles", "What is said in the shots, as an SRT file that fits the timeline"],
    ["csv", "CSV", "For a spreadsheet"],
    ["json", "JSON", "For a program"],
    ["trec", "TREC run", "For an evaluator"],
  ],
};
const NEED_THE_VIDEOS = [...FORMATS.Timeline, ...FORMATS.Video].map(([format]) => format);
const RATES = [23.976, 24, 25, 29.97, 30, 50, 59.94, 60];
const SIZES = ["1280x720", "1920x1080", "3840x2160", "1080x1920", "1080x1080"];
const MEDIA_ROOT = "media root"; // the browser keeps it, since it describes the browser's machine

async function save(response, download) {
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

function busyButton(work, attributes, children, fail) {
  async function click({ currentTarget: button }) {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    await work(button).catch((error) => error.name === "AbortError" || fail(error.message));
    button.ariaBusy = null;
  }
  return el("button", { click, ...attributes }, children);
}

/** `file()` gives a promise of a response, and of the name to save it under. */
export const downloadButton = (file, attributes, ...children) =>
  busyButton(async () => save(...(await file())), attributes, children, toast);

function nameIn(response) {
  const header = response.headers.get("content-disposition");
  const encoded = header.match(/filename\*=utf-8''(.*)/);
  return encoded ? decodeURIComponent(encoded[1]) : header.match(/filename="(.*)"/)[1];
}

/** Shows how far a slow export has come, near its button, until `ended` is aborted. */
async function follow(button, ticket, ended) {
  const label = button.textContent;
  const [bar, figure] = [el("progress", { "aria-label": label }), el("span", { class: "quiet" })];
  const cancel = el("button", { click: () => ended.abort() }, "Cancel");
  const row = el("div", { class: "progress export-progress" }, label, bar, figure, cancel);
  ended.signal.addEventListener("abort", () => {
    if (document.activeElement === cancel) button.focus();
    row.remove();
  });
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
    if (ended.signal.aborted) return;
    if (!row.parentElement) (button.closest(".exports") ?? button.parentElement)?.append(row);
    const { share = null } = await get("export/progress", { ticket }).catch(() => ({}));
    if (share === null) continue;
    bar.value = share;
    figure.textContent = `${Math.floor(100 * share)}%`;
  }
}

/** Gives the server's notes on the file. */
async function exportFile(button, wanted) {
  const ticket = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const ended = new AbortController();
  const headers = { "content-type": "application/json", accept: "video/mp4, */*" };
  const body = JSON.stringify({ ...wanted, ticket });
  follow(button, ticket, ended);
  try {
    const how = { method: "POST", headers, body, signal: ended.signal };
    const response = await request("export", {}, how);
    await save(response, nameIn(response));
    return JSON.parse(response.headers.get("shotseek-notes") ?? "[]");
  } finally {
    ended.abort();
  }
}

/** `what()` gives the body of the request, or a promise of it. */
export function exportButton(label, what, title) {
  const work = async (button) => exportFile(button, await what());
  return busyButton(work, { title }, [icon("save"), label], toast);
}

function optionFields() {
  const handles = el("input", { type: "number", min: 0, max: 3600, step: "any", placeholder: "0" });
  const choice = (label, usual, values, unit) =>
    el(
      "select",
      { "aria-label": label },
      el("option", { value: "" }, usual),
      values.map((value) => el("option", { value }, `${value} ${unit}`)),
    );
  const rate = choice("Frame rate", "Rate: automatic", RATES, "frames a second");
  const size = choice("Picture size", "Size: automatic", SIZES, "pixels");
  const root = el("input", {
    value: localStorage.getItem(MEDIA_ROOT),
    placeholder: "/videos=/Volumes/Media",
    autocapitalize: "off",
    spellcheck: "false",
    change: () => localStorage.setItem(MEDIA_ROOT, root.value),
  });
  const burnIn = el("input", { type: "checkbox" });
  const field = (kind, label, title, ...input) =>
    el("label", { class: `field ${kind}`, title }, el("span", {}, label), input);
  const fields = [
    field("handles", "Handles", "Seconds to add before and after each shot", handles, "s"),
    rate,
    size,
    field("media-root", "Media root", "The videos' folder on the server = on this machine", root),
    el("label", { class: "tick" }, burnIn, "Show file and timecode in the reel"),
  ];
  const values = (format) => ({
    handles: Number(handles.value),
    rate: Number(rate.value) || null,
    size: size.value || null,
    media_root: root.value.trim() || [],
    burn_in: burnIn.checked && format === "reel",
  });
  return { row: el("div", { class: "row" }, fields), values };
}

function makePanel() {
  const options = optionFields();
  const topic = el("input", {
    "aria-label": "TREC topic",
    placeholder: "TREC topic",
    maxlength: 200,
  });
  const told = el("div", { class: "told", role: "status" });
  const tell = (texts, kind) => fill(told, texts.map((text) => el("p", { class: kind }, text)));
  function formatButton([format, label, title]) {
    async function work(button) {
      tell([]);
      const { shots, name } = list;
      const hits = await shots(NEED_THE_VIDEOS.includes(format));
      const wanted = { format, name, hits, topic: topic.value.trim() || "1" };
      tell(await exportFile(button, { ...wanted, ...options.values(format) }));
    }
    return busyButton(work, { title }, [icon("save"), label], (text) => tell([text], "error"));
  }
  const groups = Object.entries(FORMATS).map(([kind, formats]) =>
    el(
      "div",
      { class: "row", role: "group", "aria-label": kind },
      el("h3", {}, kind),
      formats.map(formatButton),
    ),
  );
  groups.at(-1).append(el("div", { class: "field topic" }, topic));
  return el(
    "section",
    { class: "exports", "aria-label": "Export" },
    el("div", { class: "row formats" }, groups),
    el("details", {}, el("summary", {}, "Export options"), options.row),
    told,
  );
}

let [panel, list] = [null, null];

/**
 * Every format's button, and the options. There is one such panel, so what the user typed and an
 * export that is under way outlive the view that holds it.
 *
 * `shots(needsVideos)` gives the hits to export, or a promise of them, or throws to say why not. A
 * hit may have a `note`, and the `query` that found it. `name` is that of the file and the timeline.
 */
export function exportPanel(shots, name = "shots") {
  list = { shots, name };
  return (panel ??= makePanel());
}
