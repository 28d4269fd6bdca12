// A trained agent plays, and its network lights up.

import { openTable } from "../api.js";
import { button, card, el, fill, restartable, write } from "../dom.js";
import { Board } from "../parts/board.js";
import { networkView } from "../parts/network.js";
import { invitation, picker, runChoices } from "../parts/pickers.js";
import { showRatings } from "../parts/ratings.js";
import { Reel } from "../parts/reel.js";
import { Transport, screen } from "../parts/transport.js";

const HOW =
  "Each unit glows with its value, and each line is one of the strongest signals: green raises, orange lowers.";
const NOTES = {
  actions: "The last layer rates the moves.",
  chosen: "The same network rates each move in turn. Here it is on the one that is played.",
  position: "It values the position that each move leads to. Here it is on the present one.",
};

export async function showNetwork({ settings, left, right, game, runs, chosen }, signal) {
  if (!runs.length)
    return fill(right, card("Inside the network", invitation(game, "This needs an agent that has learned the game.")));
  const [network, transport, note] = [networkView(signal), new Transport(signal, "Move"), el("p.note")];
  const [ratings, frame] = [el("div.ratings"), el("div.wiring", {}, network.node)];

  const start = restartable(signal, async (watching) => {
    const table = await openTable({ game: game.id, agent: chosen.agent }, watching);
    const board = new Board(watching, (seat) => (seat ? "Random play" : "The agent"));
    fill(left, board.node, ratings);
    const update = (shown) => {
      const { activity, sight, verdict, next } = shown;
      board.show(shown);
      if (ratings.classList.toggle("stale", !verdict)) return;
      showRatings(ratings, verdict, table.names, next);
      frame.hidden = !activity;
      if (activity) network.show({ activity, inputs: sight.names, actions: table.names, chosen: next });
      write(
        note,
        activity
          ? `${HOW} ${NOTES[activity[2]]}`
          : "This agent is a table or a PyTorch module, so only its ratings show.",
      );
    };
    await screen(transport, [[new Reel(table, "network"), update]], watching, game.pace / 1.5);
  });

  fill(
    settings,
    el("div.bar", {}, picker("Agent", runChoices(runs), chosen, "agent", start), button("New game", start)),
  );
  fill(right, card("Inside the network", frame, note), transport.node);
  await start();
}
