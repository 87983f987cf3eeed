// What the store holds, and which videos it could not read.

import { get } from "./api.js";
import { el, fill, withCode } from "./dom.js";
import { counted } from "./words.js";

const LISTED = 1000;

function table(title, columns, rows) {
  const line = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  const unlisted = rows.length - LISTED;
  return (
    rows.length && [
      el("h2", {}, title),
      el(
        "table",
        {},
        line("th", columns),
        rows.slice(0, LISTED).map((row) => line("td", row)),
      ),
      unlisted > 0 && el("p", { class: "quiet" }, `\`shotseek status\` lists ${unlisted} more.`),
    ]
  );
}

function words({ subtitled, transcribed, untranscribed, screen_read: read }, videos) {
  const count = (number, flag) => [
    number.toLocaleString("en"),
    flag && withCode(` (run \`shotseek index\` with \`${flag}\`)`),
  ];
  return [
    ["Subtitles", count(subtitled)],
    ["Speech", count(transcribed)],
    untranscribed && ["Sound with no transcript", count(untranscribed, "--speech")],
    ["Text on screen", count(read, videos && !read && "--screen-text")],
  ].filter(Boolean);
}

function parts(status) {
  const figures = {
    Videos: status.videos,
    Shots: status.shots,
    Failed: status.failed.length,
    Damaged: status.damaged.length,
    Generation: status.generation,
  };
  const figure = ([name, count]) =>
    el("div", {}, el("dt", {}, name), el("dd", {}, count.toLocaleString("en")));
  const problems = (list) => list.map(({ video, reason }) => [video, reason]);
  const source = ({ place, videos, advice }) => [
    el("code", {}, place),
    videos.toLocaleString("en"),
    advice ? el("strong", {}, advice) : "Connected",
  ];
  const models = Object.entries(status.models).map(([name, shots]) => [
    status.default_models.includes(name) ? `${name} (default)` : name,
    counted(shots, "shot"),
  ]);
  return [
    el("h1", { class: "top" }, "Status"),
    el("dl", { class: "figures" }, Object.entries(figures).map(figure)),
    table("Sources", ["Indexed from", "Videos", "State"], status.sources.map(source)),
    status.exclude.length > 0 && el("p", { class: "quiet" }, `Left out: ${status.exclude.join(", ")}`),
    table("Models", ["Model", "Can find"], models),
    table("Words", ["Kind", "Videos"], words(status.text, status.videos)),
    table("Failed videos", ["Video", "Reason"], problems(status.failed)),
    table("Damaged videos, read in part", ["Video", "Reason"], problems(status.damaged)),
    table("Subtitles that could not be read", ["Video", "Reason"], problems(status.text.problems)),
    el(
      "p",
      { class: "top" },
      el("a", { href: "api/openapi.json" }, "The API's OpenAPI description"),
    ),
  ];
}

export async function statusView(signal) {
  const view = el("div", { class: "status stack" }, parts(await get("status", {}, { signal })));
  const refill = (status) => fill(view, parts(status));
  view.addEventListener("generation", () => get("status").then(refill, () => {}));
  return view;
}
