// The suggestions of "Folder or video".

import { current, go, including, refined } from "./address.js";
import { get } from "./api.js";
import { folded } from "./words.js";

const MOST_FOLDERS = 20;
const MOST_VIDEOS = 50;

const isWithin = (inner, outer) => `${inner}/`.startsWith(`${outer}/`);

/** A shot may be in any chosen folder, so one takes the place of those around it and within it. */
function chooseFolder(name) {
  const apart = (other) => !isWithin(name, other) && !isWithin(other, name);
  go(refined({ folder: [...current().getAll("folder").filter(apart), name] }));
}

export async function places(text) {
  const chosen = (name) => current().getAll(name);
  const within = chosen("folder").map((folder) => ["folder", folder]);
  const limit = MOST_VIDEOS + chosen("video").length + 1;
  const [allFolders, allVideos] = await Promise.all([
    get("folders"),
    get("videos", [["prefix", text.trim()], ["limit", limit], ...within]),
  ]);
  const parts = folded(text).split(/\s+/);
  const folders = allFolders
    .filter((name) => !chosen("folder").includes(name))
    .filter((name) => parts.every((part) => folded(name).includes(part)))
    .map((label) => ({ label, icon: "folder", choose: () => chooseFolder(label) }));
  const videos = allVideos
    .filter(({ id }) => !chosen("video").includes(id))
    .map(({ id, title }) => ({
      label: title ? `${title} (${id})` : id,
      icon: "video",
      choose: () => go(refined({ video: including("video", id), distinct: null })),
    }));
  const items = [...folders.slice(0, MOST_FOLDERS), ...videos.slice(0, MOST_VIDEOS)];
  if (items.length < folders.length + videos.length) {
    return { items, note: "There are more. Type any part of a name." };
  }
  return { items, note: !items.length && (within.length ? "None in the chosen folders" : "None") };
}
