// Search by a picture that is chosen, dropped or pasted.

import { afresh, current, go } from "./address.js";
import { request } from "./api.js";
import { $, el, toast } from "./dom.js";

const SIDE = 640; // well above what a network takes, and small enough for a history entry

/** Most browsers cannot read an iPhone's HEIC, or a TIFF. */
async function readByServer(file) {
  const response = await request("picture", {}, { method: "POST", body: file });
  return createImageBitmap(await response.blob());
}

/** Words that are typed but not yet sent go with the picture. Those of the last search do not. */
const unsentWords = () => ($("#q").value.trim() === current().get("q") ? "" : $("#q").value.trim());

async function searchBy(file, q = unsentWords()) {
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
  go(afresh({ q, picture: Date.now().toString(36) }), { state });
}

export const pictureBytes = (dataUrl) =>
  Uint8Array.from(atob(dataUrl.split(",")[1]), (letter) => letter.charCodeAt(0));

/** Text from an office program comes with a picture of itself, and a picture with its name. */
function paste(event) {
  const [file] = event.clipboardData.files;
  if (!file) return;
  const text = event.clipboardData.getData("text/plain").trim();
  const words = text.endsWith(file.name) || /^(https?|file|data|blob):\S+$/.test(text) ? "" : text;
  if (words && event.target.matches?.("input, textarea")) {
    return toast("The text was pasted. To use its picture too, paste outside the box.");
  }
  event.preventDefault();
  searchBy(file, words || unsentWords());
}

export function acceptPictures() {
  const input = $("#picture-file");
  $("#choose-picture").onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) searchBy(input.files[0]);
    input.value = "";
  };
  addEventListener("paste", paste);
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    searchBy(event.dataTransfer.files[0]);
  });
  addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
