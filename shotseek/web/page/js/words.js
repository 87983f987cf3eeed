// Times, counts and names as the page writes them.

/** 83.25 is "1:23.3", and an hour later it is "1:01:23.3". */
export function clock(seconds) {
  const tenths = Math.round(Math.max(seconds, 0) * 10);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const length = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));

export const span = (hit) => (hit.start === null ? "" : `${clock(hit.start)} – ${clock(hit.end)}`);

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** By the camera's own clock, so never through a `Date`, which would shift it to the browser's. */
export const dayOf = (hit) => hit.recorded?.slice(0, 10);
export const minuteOf = (hit) => hit.recorded?.slice(0, 16).replace("T", " ");

/** With no case and no accents, for comparing. */
export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export const nameOf = (hit) => hit.title || hit.video.split("/").at(-1);
