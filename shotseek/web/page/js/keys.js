// The keyboard. index.html lists these keys for the user.

import { go } from "./address.js";
import { hitOf, moveFocus } from "./cards.js";
import { $ } from "./dom.js";
import { togglePick } from "./picks.js";
import { togglePlaying } from "./player.js";
import { moreLike, onlyVideo } from "./refining.js";
import { stepInVideo, viewedHit } from "./viewer.js";

const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
const press = (selector) => () => $(selector).click();

const onAShot = (hit) =>
  hit && {
    p: () => togglePick(hit),
    m: () => go(moreLike(hit)),
    v: () => go(onlyVideo(hit.video)),
  };

const inViewer = (target) => ({
  ...onAShot(viewedHit()),
  ...(!target.matches("button") && { " ": togglePlaying }),
  ArrowLeft: press("#previous-hit"),
  ArrowRight: press("#next-hit"),
  ",": () => stepInVideo(-1),
  ".": () => stepInVideo(1),
  t: () => $('#lines [tabindex="0"]')?.focus(),
});

const onPage = (target) => ({
  ...onAShot(hitOf(target)),
  ...($("main .card") && Object.fromEntries(ARROWS.map((key) => [key, () => moveFocus(key)]))),
  ...Object.fromEntries([1, 2, 3, 4].map((n) => [n, press(`.bar nav a:nth-child(${n})`)])),
  "/": () => {
    $("#q").focus(); // which `select` does only in some browsers
    $("#q").select();
  },
  g: press("#toggle-group"),
  "?": press("#show-keys"),
});

const inInput = (target) => ({
  ...(target.type !== "number" && { ArrowDown: () => moveFocus("ArrowDown") }),
  Escape: () => target.blur(),
});

function keysFor(target) {
  if ($("dialog.small[open]") || target.matches("select")) return {};
  if ($("#viewer").open) {
    return target === $("#scrub") ? { " ": togglePlaying } : inViewer(target);
  }
  return target.matches("input") ? inInput(target) : onPage(target);
}

export function listenToKeys() {
  $("#show-keys").onclick = () => $("#keys").showModal();
  $("#close-keys").onclick = () => $("#keys").close();
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.isComposing) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = keysFor(event.target)[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
