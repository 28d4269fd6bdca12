// Explain: inside a search, or inside a network.

import { dismiss } from "../api.js";
import { el, fill, restartable, segments } from "../dom.js";
import { remembered, runsOf } from "../state.js";
import { showNetwork } from "./inside-network.js";
import { showSearch } from "./inside-search.js";

const TOPICS = [
  ["search", "Search"],
  ["network", "Network"],
];

export async function show(page, { game, query, signal }) {
  const runs = await runsOf(game, signal);
  const suitsSearch = game.search && (game.players > 1 || !runs.length);
  const chosen = remembered(game, "explain", { topic: suitsSearch ? "search" : "network" });
  if (query.run) Object.assign(chosen, { topic: "network", agent: query.run });
  const [settings, left, right] = [el("div.stack"), el("div.stack"), el("div.stack")];
  const start = restartable(signal, (explaining) => {
    dismiss();
    for (const part of [settings, left, right]) fill(part);
    return (chosen.topic === "search" ? showSearch : showNetwork)(
      { settings, left, right, game, runs, chosen },
      explaining,
    );
  });
  const topics = segments("Topic", TOPICS, chosen.topic, (topic) => start((chosen.topic = topic)));
  fill(page, el("section.card", {}, topics, settings, left), right);
  await start();
}
