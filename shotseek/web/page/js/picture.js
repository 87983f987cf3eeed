// Search by a picture that is chosen, dropped or pasted.

import { afresh, go } from "./address.js";
import { request } from "./api.js";
import { $, el, toast } from "./dom.js";

const SIDE = 640; // well above what a network takes, and small enough for a history entry

/** Most browsers cannot read an iPhone's HEIC, or a TIFF. */
async function readByServer(file) {
  const response = await request("picture", {}, { method: "POST", body: file });
  return createImageBitmap(await response.blob());
}

async function searchBy(file) {
  const bitmap = await createImageBitmap(file)
    .catch(() => readByServer(file))
    .catch((error) => toast(`${file.name} is not a picture that can be read. ${error.message}`));
  if (!bitmap) return;
  const scale = Math.min(1, SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * scale));
  const canvas = el("canvas", { width, height });
  const context = Object.assign(canvas.getContext("2d"), {
    fillStyle: "white",
    imageSmoothingQuality: "high",
  });
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  const state = { picture: canvas.toDataURL("image/jpeg", 0.92) };
  go(afresh({ picture: Date.now().toString(36), mode: null }), { state });
}

export const pictureBytes = (dataUrl) =>
  Uint8Array.from(atob(dataUrl.split(",")[1]), (letter) => letter.charCodeAt(0));

export function acceptPictures() {
  const input = $("#picture-file");
  $("#choose-picture").onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) searchBy(input.files[0]);
    input.value = "";
  };
  const take = (event, [file]) => {
    if (!file) return;
    event.preventDefault();
    searchBy(file);
  };
  addEventListener("paste", (event) => take(event, event.clipboardData.files));
  addEventListener("drop", (event) => take(event, event.dataTransfer.files));
  addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
