// How far indexing has come, and what to do while nothing can be searched.

import { $, el, fill, iconButton, notice, withCode } from "./dom.js";
import { state } from "./state.js";
import { counted } from "./words.js";

const STAGES = new Map([
  ["prepare", "Getting ready to index"],
  ["survey", "Looking through the videos"],
  ["subtitles", "Reading subtitles"],
  ["speech", "Transcribing speech"],
  ["screen-text", "Reading text on screen"],
]);
const UNMEASURED = ["prepare", "survey", "subtitles"];
let dismissed = null; // the error that the user has read

function timeLeft(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return "less than a minute left";
  if (minutes < 90) return `about ${counted(minutes, "minute")} left`;
  if (minutes < 48 * 60) return `about ${counted(Math.round(minutes / 60), "hour")} left`;
  return `about ${counted(Math.round(minutes / 1440), "day")} left`;
}

function progress({ stage, videos_done: done, videos, share, seconds_left: left }) {
  const measured = videos > 0 && !UNMEASURED.includes(stage);
  const figures = [
    measured && `${Math.floor(share * 100)}%`,
    measured && `${done.toLocaleString("en")} of ${counted(videos, "video")}`,
    left !== null && timeLeft(left),
  ];
  return el(
    "div",
    { class: "progress" },
    el("strong", {}, STAGES.get(stage) ?? "Indexing"),
    el("progress", { value: measured ? share : null, "aria-label": "Indexing" }),
    el("span", { class: "quiet" }, figures.filter((each) => each).join(" · ")),
  );
}

const failure = ({ error }) =>
  el("p", { class: "error" }, el("strong", {}, "Indexing did not finish. "), error);

/** Along the window's lower edge, where it moves nothing as it comes and goes. */
export function showActivity() {
  const { generation, indexing } = state();
  const running = indexing?.state === "running";
  if (running) dismissed = null;
  const strip = $("#activity");
  strip.hidden = !generation || !indexing || (!running && indexing.error === dismissed);
  if (strip.hidden) return;
  const dismiss = () => {
    dismissed = indexing.error;
    showActivity();
  };
  const close = iconButton("close", "Dismiss", dismiss);
  fill(strip, running ? progress(indexing) : [failure(indexing), close]);
}

export function notReadyView() {
  const { advice, indexing } = state();
  const view = notice("Not ready to search", withCode(advice.text));
  view.classList.add("not-ready");
  if (indexing?.state === "running") view.append(progress(indexing));
  if (advice.command) {
    view.append(el("p", {}, "Run this in a terminal:"), el("pre", {}, advice.command));
  }
  view.append(el("p", {}, "This page goes on by itself when the store is ready."));
  return view;
}
