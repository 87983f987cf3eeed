// A reference names a hit's footage by its video's key and its times, so it outlives the shot's id.

/** `start` and `end` may be those of a stretch of the shot. */
export const reference = (hit, start = hit.start, end = hit.end) =>
  start === null ? hit.shot : `${hit.shot}@${hit.key ?? ""}:${tidy(start)}-${tidy(end)}`;

const tidy = (seconds) => Number(seconds.toFixed(3));

export const idIn = (text) => text.replace(/@[0-9a-f]*:[\d.]+-[\d.]+$/, "");

/** The same for the same footage, whatever its shot is called. */
export const footage = (hit) => (hit.key ? `${hit.key}:${hit.start}-${hit.end}` : hit.shot);
