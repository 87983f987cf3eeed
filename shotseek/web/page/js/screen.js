// The player's picture. The video element is never seen: its frames are copied to a canvas.
//
// An element plays on until a script stops it, and on a busy machine that script comes late. Here a
// frame is seen only once its time is known, so a late script only holds a picture for longer.

import { $ } from "./dom.js";

const [video, canvas] = [$("#player video"), $("#player canvas")];
const draft = new OffscreenCanvas(1, 1);
// By the element's clock: the time of its newest frame, and of that which was copied to the draft.
let [newest, drafted] = [null, null];
let heardAt = 0; // when it told of the newest, by the page's clock
let overrun = 0; // how far it may have played on from there before it was copied
let [isStale, request, player] = [false, null, null];

/** `allows(time)` says whether a frame may be seen, and `onShown(time)` hears that it is. */
export const connectScreen = (allows, onShown) => (player = { allows, onShown });

export const discardDraft = () => (drafted = null);

function copyFrame() {
  const { videoWidth: width, videoHeight: height } = video;
  const fit = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const scale = Math.min(1, fit * devicePixelRatio);
  [draft.width, draft.height] = [width, height].map((side) => Math.ceil(side * scale) || 1);
  const context = draft.getContext("2d");
  context.imageSmoothingQuality = "medium";
  context.drawImage(video, 0, 0, draft.width, draft.height);
}

/** The element may move on while it is copied, so a copy is judged by the latest that it can be. */
function refresh() {
  request = null;
  if (drafted !== null && player.allows(Math.max(drafted + overrun, newest))) {
    // The canvas does not take its shape from the picture that it is handed.
    if (canvas.width !== draft.width || canvas.height !== draft.height)
      [canvas.width, canvas.height] = [draft.width, draft.height];
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(draft.transferToImageBitmap());
    player.onShown(drafted);
  }
  drafted = null;
  if (!isStale || newest === null || video.seeking || !video.videoWidth) return;
  copyFrame();
  [drafted, isStale] = [newest, false];
  overrun = video.paused ? 0 : ((performance.now() - heardAt) / 1000) * video.playbackRate;
  request ??= requestAnimationFrame(refresh);
}

function markStale() {
  isStale = true;
  request ??= requestAnimationFrame(refresh);
}

function onFrame(now, { mediaTime }) {
  [newest, heardAt] = [mediaTime, now];
  markStale();
  video.requestVideoFrameCallback(onFrame);
}

video.requestVideoFrameCallback(onFrame);
video.addEventListener("seeked", markStale);
video.addEventListener("emptied", () => (newest = drafted = null));
new ResizeObserver(markStale).observe(canvas);
