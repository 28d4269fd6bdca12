// Play: the person against any agent, with undo, hints and levels.

import { dismiss, openTable } from "../api.js";
import { button, card, el, fill, restartable, segments, write } from "../dom.js";
import { Board } from "../parts/board.js";
import { agentChoices, picker, rulesEditor, rulesOf, runChoices } from "../parts/pickers.js";
import { showRatings } from "../parts/ratings.js";
import { Seat } from "../parts/seat.js";
import { remembered, runsOf, shortName } from "../state.js";

const LEVELS = [
  ["easy", "Easy"],
  ["medium", "Medium"],
  ["hard", "Hard"],
];
const ORDINALS = ["first", "second", "third"];

export async function show(page, { game, query, signal }) {
  const runs = await runsOf(game, signal);
  const chosen = remembered(game, "play", { level: "medium", seat: "0", realTime: true });
  if (query.run) chosen.vs = query.run;
  const [arena, status, advice, help] = [card(""), el("p.status", { role: "status" }), el("div.ratings"), el("p.note")];
  const [undo, hint] = [button("Undo", () => seat?.undo()), button("Hint", advise)];
  const timed = el("input", { type: "checkbox", checked: chosen.realTime });
  const clock = el("label.check", { hidden: true }, timed, "Real time");
  timed.onchange = () => (seat.realTime = chosen.realTime = timed.checked);
  let seat = null;

  async function advise() {
    if (hint.ariaDisabled === "true") return;
    const verdict = await seat?.hint();
    if (!verdict) return;
    write(status, `Try ${seat.table.names[verdict.action]}.`);
    showRatings(advice, verdict, seat.table.names);
  }

  const start = restartable(signal, async (playing) => {
    dismiss();
    arena.inert = true; // The last game's board stays in view until the new one comes.
    rules.hidden = !game.rules.length || runs.some((run) => run.name === chosen.vs);
    const [own, { vs, level }] = [Number(chosen.seat), chosen];
    const table = await openTable({ game: game.id, rules: rulesOf(game), agent: "you", vs, level, seat: own }, playing);
    const rival = vs === "you" ? "Your friend" : shortName(vs);
    const board = new Board(playing, (each) => (each === own ? "You" : rival));
    let mover = null;
    const onturn = (turn) => {
      const answer =
        mover !== null && mover !== own && turn.last !== null ? `${rival} played ${table.names[turn.last]}. ` : "";
      const prompt = turn.player === own ? "Your move." : turn.controls ? `${rival} to move.` : `${rival} is thinking…`;
      const isRacing = turn.move > 1 && chosen.realTime && seat.controls?.beat;
      write(status, turn.ending ? `${board.ending(turn)}.` : isRacing ? "Go!" : answer + prompt);
      mover = turn.player;
      undo.ariaDisabled = !turn.canUndo;
      hint.ariaDisabled = !table.hints || !turn.controls;
      fill(advice);
      if (turn.controls) describe(turn.controls);
    };
    seat = new Seat(table, board, playing, onturn, { u: () => seat.undo(), h: advise, n: start });
    seat.realTime = chosen.realTime;
    fill(arena, board.node, seat.pad.node);
    arena.inert = false;
    await seat.start();
  });

  function describe({ keys, regions, beat }) {
    clock.hidden = !beat;
    const steers = ["up", "down", "left", "right"].some((key) => key in keys);
    const how = steers
      ? "Arrow keys, WASD or a swipe."
      : regions.length
        ? "Click the board, or use the arrow keys and Enter."
        : "";
    write(help, `${how} U undoes, H hints, and N starts again.`);
  }

  const rules = rulesEditor(game, start);
  const places = Array.from({ length: game.players }, (_, each) => [each, ORDINALS[each] ?? `${each + 1}th`]);
  const setLevel = (level) => start((chosen.level = level));
  const setup =
    game.players > 1
      ? [
          picker("Against", [...agentChoices(game, runs), ["you", "a friend, on this screen"]], chosen, "vs", start),
          segments("Difficulty", LEVELS, chosen.level, setLevel),
          picker("You play", places, chosen, "seat", start),
        ]
      : picker("Hints from", [...runChoices(runs), ["random", game.search ?? "nobody"]], chosen, "vs", start);
  const turn = card("", status, el("div.row", {}, undo, hint, button("New game", start, "primary")), advice, help);
  fill(
    page,
    arena,
    el("div.side", {}, turn, card("", el("h1", {}, game.title), el("p.about", {}, game.about), setup, clock, rules)),
  );
  await start();
}
