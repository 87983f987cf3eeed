// Moving the mouse across a thumbnail shows pictures from across its shot.

import { url } from "./api.js";
import { el } from "./dom.js";

const PICTURES = 8; // side by side, in what the server sends
const DWELL_MS = 150; // a mouse on its way elsewhere asks for nothing

const refused = new WeakSet(); // as when the source is offline; the thumbnail then just stays
let leaving = null;

/** That of the thumbnail, unless `data-skim` names other footage. */
const footageOf = (frame, image) =>
  frame.dataset.skim ?? new URL(image.src).searchParams.get("shot");

async function picturesOf(frame, image, signal) {
  await new Promise((resolve) => setTimeout(resolve, DWELL_MS));
  const response = await fetch(url("skim", { shot: footageOf(frame, image) }), { signal });
  if (!response.ok) refused.add(frame);
  return response.ok && createImageBitmap(await response.blob());
}

async function skim(frame, image, { clientX: x }) {
  const { signal } = (leaving = new AbortController());
  const [canvas, place] = [el("canvas"), el("div")];
  const cover = el("div", { class: "skim" }, canvas, place);
  let row = null;

  function draw() {
    const { left, width } = frame.getBoundingClientRect();
    const at = Math.max(0, Math.min(Math.floor(((x - left) / width) * PICTURES), PICTURES - 1));
    [canvas.width, canvas.height] = [row.width / PICTURES, row.height];
    canvas.getContext("2d").drawImage(row, -at * canvas.width, 0);
    place.style.width = `${(100 * (at + 1)) / PICTURES}%`;
  }

  function move({ clientX }) {
    x = clientX;
    if (row) draw();
  }

  signal.onabort = () => cover.remove();
  frame.addEventListener("pointermove", move, { signal });
  frame.addEventListener("pointerleave", stop, { signal });
  row = await picturesOf(frame, image, signal).catch(() => null);
  if (!row || signal.aborted) return;
  image.after(cover);
  draw();
}

function stop() {
  leaving?.abort();
  leaving = null;
}

export function listenToSkimming() {
  // Not on entering: a list that scrolls under a resting mouse is not being skimmed.
  addEventListener("pointermove", (event) => {
    const frame = event.target.closest?.(".frame");
    if (!frame) return stop();
    const image = frame.querySelector("img");
    if (!leaving && image && event.pointerType !== "touch" && !refused.has(frame)) {
      skim(frame, image, event);
    }
  });
  // What is opened needs the server more, and what is removed hears of no leaving.
  for (const event of ["address", "popstate"]) addEventListener(event, stop);
}
