// Beside the player: the video's transcript, with a choice of tracks, and its downloads.

import { get, request } from "./api.js";
import { $, el, fill, toast } from "./dom.js";
import { downloadButton } from "./exporting.js";
import { state } from "./state.js";
import { followTime, showLines } from "./transcript-lines.js";

const DOWNLOADS = [
  ["srt", "SRT", "srt"],
  ["vtt", "VTT", "vtt"],
  ["text", "Text", "txt"],
];
const SOURCES = new Map([
  ["speech", "Speech"],
  ["screen", "Text on screen"],
]);

const [panel, choice] = [$("#transcript"), $("#track")];
// {identity, video, tracks, seek}. It stays while the shots are of one video.
let shown = null;

const labelOf = ({ source, language }) =>
  (SOURCES.get(source) ?? source) + (language ? ` (${language})` : "");

function showTrack(number) {
  const { kind, lines } = shown.tracks[number];
  choice.selectedIndex = number;
  showLines(lines, (line) => shown.seek({ ...line, kind }));
}

/** The number of the track that the words were found in, or -1. */
function trackWith(match) {
  const word = match.marked[0]?.split(/\s/)[0] ?? "";
  const has = ({ start, end, text }) =>
    start <= match.end && match.start <= end && text.includes(word);
  return shown.tracks.findIndex(({ kind, lines }) => kind === match.kind && lines.some(has));
}

export function clearTranscript() {
  shown = null;
  panel.hidden = true;
  fill(choice);
  showLines([]);
}

/**
 * That of the hit's video, at `time`, and on the track of the `match` if there is one.
 * `seek` is called with the line that the user chooses.
 */
export async function showTranscript(hit, match, time, seek, signal) {
  const identity = [hit.video, hit.key, state()?.generation].join(" ");
  if (shown?.identity !== identity) {
    const answer = await get("transcript", { video: hit.video }, { signal }).catch((error) => {
      if (!signal.aborted) toast(error.message);
    });
    if (signal.aborted) return;
    clearTranscript();
    if (!answer?.tracks.length) return;
    shown = { identity, ...answer };
    fill(
      choice,
      shown.tracks.map((track) => el("option", {}, labelOf(track))),
    );
    choice.disabled = shown.tracks.length < 2;
    choice.selectedIndex = -1;
    panel.hidden = false;
  }
  shown.seek = seek;
  const found = match ? trackWith(match) : -1;
  const number = found >= 0 ? found : Math.max(choice.selectedIndex, 0);
  if (number !== choice.selectedIndex) showTrack(number);
  followTime(time, { insist: true });
}

function download([format, label, suffix]) {
  async function file() {
    const [{ video, tracks }, track] = [shown, choice.selectedIndex];
    const { kind, language } = tracks[track];
    const parts = [video.split("/").at(-1), kind === "written" ? "screen" : language, suffix];
    return [await request("subtitles", { video, track, format }), parts.filter(Boolean).join(".")];
  }
  return downloadButton(file, { title: `Save this track as .${suffix}` }, label);
}

$("#transcript .row").append(...DOWNLOADS.map(download));
choice.onchange = () => showTrack(choice.selectedIndex);
