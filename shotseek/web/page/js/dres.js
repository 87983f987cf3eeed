// Submitting to DRES. The server holds its address and the login, and this is idle if it has none.

import { get } from "./api.js";
import { hitOf } from "./cards.js";
import { $, el, fill } from "./dom.js";
import { frameTime, markedHit } from "./player.js";
import { reference } from "./references.js";
import { addViewerButton, addViewerKey } from "./viewer-tools.js";
import { clock, nameOf, span } from "./words.js";

const CHOSEN = "DRES evaluation"; // in the browser's storage
const SHOWN_MS = 8000;
const VERDICTS = {
  correct: "Correct",
  wrong: "Wrong",
  pending: "Sent, and waiting for a judge",
  undecidable: "The judges could not decide",
};

const banner = el("div", { id: "verdict", role: "alert", popover: "manual" });
const evaluation = el("select", { "aria-label": "Evaluation" });
const [login, log] = [el("p", { role: "status" }), el("ol", { "aria-label": "Submitted" })];
const text = el("input", {
  "aria-label": "Answer",
  placeholder: "Text",
  maxlength: 2000,
  required: "",
});
const dialog = el(
  "dialog",
  { id: "dres", class: "small", "aria-label": "DRES", closedby: "any" },
  el("h2", {}, "DRES"),
  login,
  evaluation,
  el(
    "form",
    { submit: submitText },
    el("div", { class: "field" }, text),
    el("button", {}, "Submit answer"),
  ),
  log,
  el("button", { click: () => dialog.close() }, "Close"),
);
let [user, listed, bannerTimer] = [null, null, null];

/** Logs in, if need be. With several active, none is taken until the user has chosen. */
async function listEvaluations() {
  try {
    const active = (await get("dres/evaluations")).filter((each) => each.active);
    const option = ({ id, name, task }) =>
      el("option", { value: id }, task ? `${name}: ${task}` : name);
    const before = evaluation.value || localStorage.getItem(CHOSEN);
    fill(
      evaluation,
      active.length > 1 && el("option", { value: "" }, "Choose an evaluation"),
      active.map(option),
    );
    if (active.some(({ id }) => id === before)) evaluation.value = before;
    const none = active.length ? "" : " No evaluation is active.";
    Object.assign(login, { className: "quiet", textContent: `Logged in as ${user}.${none}` });
  } catch (error) {
    Object.assign(login, { className: "error", textContent: error.message });
  }
  evaluation.hidden = !evaluation.length;
}

function open() {
  if (!dialog.open) dialog.showModal();
  listed = listEvaluations();
}

function announce(kind, words, what) {
  banner.className = kind;
  fill(banner, el("strong", {}, words), el("span", {}, what));
  banner.togglePopover(false); // to come out above a dialog that opened since
  banner.togglePopover(true);
  clearTimeout(bannerTimer);
  if (kind !== "sending") bannerTimer = setTimeout(() => banner.togglePopover(false), SHOWN_MS);
}

async function submit(route, content, what) {
  announce("sending", "Sending…", what);
  await listed;
  if (evaluation.length && !evaluation.value) {
    announce("refused", "Not sent. Choose the evaluation, and submit again.", what);
    return open();
  }
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify({ ...content, evaluation: evaluation.value || null });
  const [kind, words, about] = await get(
    `dres/${route}`,
    {},
    { method: "POST", headers, body },
  ).then(
    (sent) => [sent.verdict, VERDICTS[sent.verdict], `${what}, in ${sent.evaluation}`],
    (error) => ["refused", error.message, what],
  );
  announce(kind, words, about);
  log.prepend(el("li", { class: kind }, el("strong", {}, words), el("span", {}, about)));
}

const submitShot = (hit) =>
  submit("submit", { shot: reference(hit) }, `${nameOf(hit)}, ${span(hit)}`);

/** With its in and out points, if it has been trimmed. */
const submitViewed = (hit) => submitShot(markedHit() ?? hit);

function submitFrame(hit) {
  const at = frameTime();
  if (at === null)
    return announce(
      "refused",
      "Not sent, since no frame is in view.",
      "Shift and S submit the shot.",
    );
  submit("submit", { shot: reference(hit), at }, `${nameOf(hit)} at ${clock(at)}`);
}

function submitText(event) {
  event.preventDefault();
  submit("answer", { text: text.value }, text.value);
}

function onCard(event) {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (isPlain && event.key.toLowerCase() === "s" && hitOf(event.target))
    submitShot(hitOf(event.target));
}

export async function setUpDres() {
  if (user || !({ user } = await get("dres")).user) return;
  document.body.append(dialog, banner);
  $(".bar nav").before(el("button", { id: "show-dres", click: open }, "DRES"));
  evaluation.onchange = () => localStorage.setItem(CHOSEN, evaluation.value);
  $("#view").addEventListener("keydown", onCard);
  $("#keys dl").append(el("dt", {}, el("kbd", {}, "s")), el("dd", {}, "Submit the shot to DRES"));
  addViewerKey("s", "Submit the frame in view to DRES", submitFrame);
  addViewerKey("Shift+S", "Submit the shot to DRES", submitViewed);
  addViewerButton((hit) => [
    el("button", { click: () => submitFrame(hit), title: "To DRES (s)" }, "Submit frame"),
    el("button", { click: () => submitViewed(hit), title: "To DRES (Shift S)" }, "Submit shot"),
  ]);
  listed = listEvaluations();
}
