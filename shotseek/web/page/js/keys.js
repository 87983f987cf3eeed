// The keyboard. index.html lists these keys for the user.

import { go, view } from "./address.js";
import { hitOf, moveFocus, showInVideo } from "./cards.js";
import { $ } from "./dom.js";
import { writeNote } from "./notes.js";
import { togglePick, undo } from "./picks.js";
import { replay, stepFrames, toFirstFrame, togglePlaying, toLastFrame } from "./player.js";
import { moreLike, notThis, onlyVideo } from "./refining.js";
import { changeSpeed, skip } from "./transport.js";
import { addedKeys } from "./viewer-tools.js";
import { stepInVideo, viewedHit } from "./viewer.js";

const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
const SKIP = 5; // seconds
const TYPED_IN = "textarea, input:not([type=range], [type=checkbox])";
// Held down, any other key would wipe picks or hits one by one, or flood DRES or the history.
const REPEATING = [...ARROWS, "j", "l", ",", "."];
let clicked = null; // the control that has the focus only because the mouse was on it

const press = (selector) => () => $(selector).click();

const onAShot = (hit) =>
  hit && {
    p: () => togglePick(hit),
    n: () => writeNote(hit),
    m: () => go(moreLike(hit)),
    x: () => notThis(hit),
    v: () => go(onlyVideo(hit.video)),
    w: () => showInVideo(hit),
  };

const inViewer = (hit) => ({
  ...onAShot(hit),
  " ": togglePlaying,
  k: togglePlaying,
  r: replay,
  j: () => skip(-SKIP),
  l: () => skip(SKIP),
  "Shift+ArrowLeft": () => stepFrames(-1),
  "Shift+ArrowRight": () => stepFrames(1),
  Home: toFirstFrame,
  End: toLastFrame,
  "<": () => changeSpeed(-1),
  ">": () => changeSpeed(1),
  u: undo,
  f: press("#full"),
  h: press("#open-here"),
  ArrowLeft: press("#previous-hit"),
  ArrowRight: press("#next-hit"),
  ",": () => stepInVideo(-1),
  ".": () => stepInVideo(1),
  t: () => $('#lines [tabindex="0"]')?.focus(),
  "?": press("#show-keys"),
  ...(hit && Object.fromEntries([...addedKeys].map(([key, act]) => [key, () => act(hit)]))),
});

const leftToIt = (...keys) => Object.fromEntries(keys.map((key) => [key, null]));

/** A control that was reached by the keyboard keeps the keys that work it. */
function onControl(target) {
  if (target === $("#scrub")) {
    const [back, on] = [() => skip(-1), () => skip(1)];
    const arrows = { ArrowLeft: back, ArrowDown: back, ArrowRight: on, ArrowUp: on };
    return { ...arrows, ...leftToIt("Home", "End") };
  }
  if (target === clicked) return {};
  if (target.matches("select")) return leftToIt(" ", "Home", "End", ...ARROWS);
  return target.matches("button, input, summary") ? leftToIt(" ") : {};
}

const onPage = (target) => ({
  ...onAShot(hitOf(target)),
  ...($("main .card") && Object.fromEntries(ARROWS.map((key) => [key, () => moveFocus(key)]))),
  ...Object.fromEntries([1, 2, 3, 4].map((n) => [n, press(`.bar nav a:nth-child(${n})`)])),
  "/": () => {
    $("#q").focus(); // which `select` does only in some browsers
    $("#q").select();
  },
  u: undo,
  c: () => target.closest(".card")?.querySelector(".copies")?.click(),
  g: view() === "search" && press("#toggle-group"),
  "?": press("#show-keys"),
});

const inInput = (target) => ({
  ...(target.type !== "number" && { ArrowDown: () => moveFocus("ArrowDown") }),
  Escape: () => target.blur(),
});

function keysFor(target) {
  if ($("dialog.small[open]")) return {};
  if ($("#viewer").open) {
    return target.matches(TYPED_IN) ? {} : { ...inViewer(viewedHit()), ...onControl(target) };
  }
  if (target.matches("select, textarea")) return {};
  return target.matches("input") ? inInput(target) : onPage(target);
}

export function listenToKeys() {
  $("#show-keys").onclick = () => $("#keys").showModal();
  $("#close-keys").onclick = () => $("#keys").close();
  addEventListener("pointerdown", ({ target }) => {
    if (!target.matches("option")) clicked = target.closest("button, input, select, summary");
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = null;
    if (event.repeat && event.key === "Enter" && event.target.matches("button"))
      event.preventDefault();
    if (event.defaultPrevented || event.isComposing) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const keys = keysFor(event.target);
    const action = (event.shiftKey && keys[`Shift+${event.key}`]) || keys[event.key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.includes(event.key)) action();
  });
}
