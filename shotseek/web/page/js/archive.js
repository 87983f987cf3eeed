// With no query: the folders and videos of the archive, a page at a time.
//
// The open folder is the search's filter, so a query that is typed there searches that folder.

import { current, go, href, viewDetail } from "./address.js";
import { get } from "./api.js";
import { frame, tile } from "./cards.js";
import { clipped, el, fill, icon } from "./dom.js";
import { reference } from "./references.js";
import { wholeVideo } from "./refining.js";
import { counted, dayOf, length, nameOf } from "./words.js";

const PAGE = 48;

const toFolder = (folder) => href({ view: null, shot: null, folder, video: null });
const toPage = (number) => href({ view: number > 1 ? `search:${number}` : null });
const lastPart = (path) => path.split("/").at(-1).replace(/:$/, "");

function entryCard({ kind, name, videos, shots, seconds, cover }) {
  const picture = frame(cover, seconds && el("span", { class: "length" }, length(seconds)));
  let link;
  if (kind === "folder") {
    const label = [icon("folder"), lastPart(name)];
    link = tile(toFolder(name), picture, label, clipped(counted(videos, "video")));
  } else {
    if (seconds) picture.dataset.skim = reference(cover, 0, seconds);
    const facts = [clipped(counted(shots, "shot")), dayOf(cover)];
    link = tile(wholeVideo(name), picture, nameOf(cover), facts);
  }
  link.title = name;
  return el("div", { class: `card ${kind}` }, link);
}

/** Links to the top and to each folder down to this one. `address` gives their addresses. */
export function crumbs(folder, address = toFolder) {
  const parts = folder.split("/").filter(Boolean);
  const crumb = (_, at) => {
    const path = parts.slice(0, at + 1).join("/");
    return [icon("right"), el("a", { href: address(path), class: "clipped" }, lastPart(path))];
  };
  const top = el("a", { href: address(null) }, "All videos");
  return el("nav", { class: "crumbs", "aria-label": "Folders" }, top, parts.map(crumb));
}

function pager(page, pages) {
  const step = (label, to) => {
    const button = el("button", { click: () => go(toPage(to)) }, label);
    return Object.assign(button, { disabled: to < 1 || to > pages });
  };
  const change = ({ target }) => target.reportValidity() && go(toPage(target.valueAsNumber));
  const bounds = { min: 1, max: pages, required: "" };
  const number = el("input", { type: "number", value: page, change, ...bounds });
  return el(
    "nav",
    { class: "row pager", "aria-label": "Pages" },
    step("Previous", page - 1),
    el("label", { class: "field" }, "Page", number, `of ${pages.toLocaleString("en")}`),
    step("Next", page + 1),
  );
}

async function contents(signal) {
  const folders = ["folder", "video"].flatMap((name) => current().getAll(name));
  const folder = folders.length === 1 ? folders[0] : "";
  const pageAt = (page) =>
    get("browse", { folder, offset: (page - 1) * PAGE, limit: PAGE }, { signal });
  let page = Math.max(parseInt(viewDetail()) || 1, 1);
  let listing = await pageAt(page);
  const pages = Math.max(Math.ceil(listing.total / PAGE), 1);
  if (page > pages) listing = await pageAt((page = pages)); // videos were removed since
  const { videos, shots, seconds, entries } = listing;
  const totals = [counted(videos, "video"), counted(shots, "shot"), seconds && length(seconds)];
  return [
    el(
      "div",
      { class: "row" },
      crumbs(listing.folder),
      el("span", { class: "quiet end" }, totals.filter(Boolean).join(", ")),
    ),
    el("div", { class: "grid" }, entries.map(entryCard)),
    pages > 1 && pager(page, pages),
  ];
}

/** Its `refresh` lists the same folder again. */
export async function archive(signal) {
  const section = el("section", { class: "stack archive", "aria-label": "The archive" });
  const failure = (error) => el("p", { class: "error" }, error.message);
  fill(section, await contents(signal).catch(failure));
  section.refresh = () =>
    contents().then(
      (parts) => fill(section, parts),
      () => {},
    );
  return section;
}
