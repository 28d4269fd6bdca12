// What the views share: the studio's catalog, the saved runs, and the person's choices for each game.

import { get } from "./api.js";

export const studio = await get("studio");

const games = new Map();
const choices = new Map();

export function gameNamed(id) {
  if (!games.has(id)) {
    games.set(id, get("game", { id }));
    games.get(id).catch(() => games.delete(id));
  }
  return games.get(id);
}

/** An object that outlives the view, for what was chosen in it for this game. */
export function remembered(game, topic, defaults = {}) {
  const key = JSON.stringify([game.id, topic]);
  if (!choices.has(key)) choices.set(key, defaults);
  return choices.get(key);
}

export const runsOf = async (game, signal) => (await get("runs", {}, signal)).filter((run) => run.game === game.id);

export const link = (view, game, more = {}) => `#${view}?${new URLSearchParams({ game, ...more })}`;

export const shortName = (name) => (name.startsWith(`${studio.folder}/`) ? name.slice(studio.folder.length + 1) : name);
