// The champion playing game after game. During a run, each new champion takes over in mid-game.

import { openTable } from "../api.js";
import { card, el, number, pause, restartable, write } from "../dom.js";
import { Board } from "../parts/board.js";
import { Reel } from "../parts/reel.js";

// Each frame takes time from a run, so their rate then follows the number of cores.
const FRAMES_OTHERWISE = 30;
const FRAMES_DURING_A_RUN = Math.min(3 * Math.max(navigator.hardwareConcurrency, 2), FRAMES_OTHERWISE);
const [BRISK, MOVES_TO_DOUBLE] = [20, 50];

export function exhibition(game, signal) {
  const [board, caption] = [new Board(signal, (seat) => (seat ? "Random play" : "The champion")), el("p.note")];
  let [agent, frames] = [null, FRAMES_OTHERWISE];
  board.move.hidden = true; // Text that changes with every frame would cost a third as much again.
  if (game.cover) board.show(game.cover);

  /** Moves a second. A slow game for one speeds up as it goes on, so that its later stages are seen. */
  const rateAt = (move) =>
    game.players > 1 || game.pace >= BRISK ? game.pace : Math.min(game.pace * (1 + move / MOVES_TO_DOUBLE), 3 * frames);

  const play = restartable(signal, async (showing) => {
    while (agent) {
      const ending = new AbortController();
      const reel = new Reel(
        await openTable({ game: game.id, agent }, AbortSignal.any([showing, ending.signal])),
        "picture",
      );
      for (let move = 0, frame; !frame?.ending;) {
        const stride = Math.ceil(rateAt(move) / frames);
        board.show((frame = await reel.frame(move, stride)));
        do await pause(frame.ending ? 1200 : (1000 * stride) / rateAt(move), showing);
        while (document.hidden);
        move += stride;
      }
      ending.abort();
    }
  });

  return {
    node: card("The champion", board.node, caption),
    show(name, isDuringARun) {
      frames = isDuringARun ? FRAMES_DURING_A_RUN : FRAMES_OTHERWISE;
      if (name !== agent) play((agent = name));
    },
    date(iteration) {
      const parts = [
        iteration && `From iteration ${number(iteration)}.`,
        game.players > 1 && "Its opponent here plays at random.",
      ];
      write(caption, parts.filter(Boolean).join(" "));
    },
  };
}
