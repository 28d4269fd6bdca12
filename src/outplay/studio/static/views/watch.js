// Watch: an agent's game, with what it sees and thinks, beside an earlier generation or another agent.

import { dismiss, openTable } from "../api.js";
import { button, card, el, fill, restartable } from "../dom.js";
import { Board } from "../parts/board.js";
import { agentChoices, invitation, picker, rulesEditor, rulesOf } from "../parts/pickers.js";
import { showRatings } from "../parts/ratings.js";
import { Reel } from "../parts/reel.js";
import { Sight } from "../parts/sight.js";
import { Transport, screen } from "../parts/transport.js";
import { remembered, runsOf, shortName } from "../state.js";

const EARLY = "generation "; // In `chosen.beside`, before an iteration's number.

export async function show(page, { game, query, signal }) {
  const runs = await runsOf(game, signal);
  const [chosen, agents] = [remembered(game, "watch", { vs: "random" }), agentChoices(game, runs)];
  const [beside, panels, transport] = [el("div"), el("div.panels"), new Transport(signal, "Move")];
  const isTrained = (name) => runs.some((run) => run.name === name);
  if (query.run) Object.assign(chosen, { agent: query.run, beside: undefined });

  const start = restartable(signal, async (watching) => {
    dismiss();
    const seed = Math.floor(Math.random() * 1e6);
    const generation = chosen.beside.startsWith(EARLY) && Number(chosen.beside.slice(EARLY.length));
    const other = generation ? { agent: chosen.agent, generation } : chosen.beside && { agent: chosen.beside };
    const seats = [other, { agent: chosen.agent }].filter(Boolean);
    const shared = { game: game.id, rules: rulesOf(game), vs: chosen.vs, seed };
    rules.hidden = !game.rules.length || [...seats.map(({ agent }) => agent), chosen.vs].some(isTrained);
    const tables = await Promise.all(seats.map((seat) => openTable({ ...shared, ...seat }, watching)));
    const screens = tables.map((table, place) => panel(table, seats[place], chosen.vs, watching));
    panels.classList.toggle("pair", screens.length > 1);
    fill(
      panels,
      screens.map(({ node }) => node),
    );
    await screen(
      transport,
      screens.map(({ reel, update }) => [reel, update]),
      watching,
      game.pace * (game.players > 1 ? 1 : 1.5),
    );
  });

  function offerCompanions() {
    const early = runs.find((run) => run.name === chosen.agent)?.generations ?? [];
    const generations = early.map((iteration) => [EARLY + iteration, `Itself at iteration ${iteration}`]);
    fill(beside, picker("Beside", [...generations, ["", "Nobody"], ...agents], chosen, "beside", start));
    start();
  }

  const rules = rulesEditor(game, start);
  const agent = picker("Agent", agents, chosen, "agent", () => {
    delete chosen.beside;
    offerCompanions();
  });
  const opponent = game.players > 1 && picker("Against", agents, chosen, "vs", start);
  const bar = el("div.bar", {}, agent, beside, opponent, button("New game", start), rules);
  fill(
    page,
    card("", bar, !runs.length && invitation(game, "No agent has learned this game yet.")),
    panels,
    transport.node,
  );
  offerCompanions();
}

function panel(table, { agent, generation }, vs, signal) {
  const title = shortName(agent) + (generation ? ` at iteration ${generation}` : "");
  const nameOf = (seat) => (seat ? shortName(vs) : title);
  const [board, sight, ratings] = [new Board(signal, nameOf), new Sight(table), el("div.ratings")];
  const mind = el("div.mind", {}, el("h3", {}, "Its ratings"), ratings, el("h3", {}, "What it sees"), sight.node);
  const update = (frame) => {
    board.show(frame);
    if (ratings.classList.toggle("stale", frame.player !== 0 || Boolean(frame.ending))) return;
    if (frame.verdict) showRatings(ratings, frame.verdict, table.names, frame.next);
    else fill(ratings, el("p.note", {}, "It moves at random."));
    sight.show(frame.sight);
  };
  return { node: card(title, el("div.panel", {}, board.node, mind)), reel: new Reel(table, "ratings"), update };
}
