// A file that the browser cannot play is played from previews, which are cut a stretch at a time.

const STRETCH = 20; // seconds
const SHORTEST = 1; // less than this joins the stretch beside it

/** Where a hit begins to play: at its best part, if it has one. */
export const beginning = (hit) => Math.max(hit.start, hit.part?.start ?? 0);

/**
 * `[from, to]` around a time of a video that lasts `seconds`. A short shot is one stretch. Others
 * are counted in whole frames from where playing is likely to begin, so none is cut for a glimpse.
 */
export function stretchAround(time, hit, seconds, frameLength) {
  const inFrames = (length) => Math.round(length / frameLength) * frameLength;
  let [first, last] = [hit.start, hit.end];
  let anchor = hit.start + inFrames(beginning(hit) - hit.start);
  if (time < hit.start) [first, last, anchor] = [0, hit.start, hit.start];
  else if (time >= hit.end) [first, last, anchor] = [hit.end, seconds, hit.end];
  if (last - first <= 2 * STRETCH) return [first, last];
  const length = inFrames(STRETCH) || frameLength;
  const from = anchor + Math.floor((time - anchor) / length) * length;
  const to = from + length;
  return [from - first < SHORTEST ? first : from, last - to < SHORTEST ? last : to];
}
