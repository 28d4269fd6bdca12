// The person sets up a position, and follows a search of it step by step.

import { dismiss, openTable } from "../api.js";
import { button, card, el, field, fill, restartable, write } from "../dom.js";
import { Board } from "../parts/board.js";
import { Levels } from "../parts/levels.js";
import { picker, rulesEditor, rulesOf, runChoices } from "../parts/pickers.js";
import { Seat } from "../parts/seat.js";
import { Story } from "../parts/story.js";
import { Transport } from "../parts/transport.js";
import { treeView } from "../parts/tree.js";
import { studio } from "../state.js";

const measureOf = (method) => studio.traceable[method] ?? "simulations";

export async function showSearch({ settings, left, right, game, runs, chosen }, signal) {
  if (!game.search) {
    return fill(
      right,
      card(
        "Inside the search",
        el("p.invitation", {}, "A search has to see and copy the whole position, which this game does not allow."),
      ),
    );
  }
  chosen.method ??= game.players === 2 ? "alphabeta" : "mcts";
  chosen.sizes ??= { depth: game.players === 2 ? 3 : 2, simulations: 100 };
  const [transport, narration, close] = [
    new Transport(signal, "Step"),
    el("p.narration", { role: "status" }),
    el("div"),
  ];
  const size = el("input", { type: "number", min: 1, required: true });
  const sizeField = field("", size);
  let [seat, story, focus] = [null, null, () => {}];
  const tree = treeView(signal, (index) => focus(index));

  const search = restartable(signal, async (searching) => {
    if (!seat) return; // Its first position starts a search.
    const { table, turn } = seat;
    const measure = measureOf(chosen.method);
    dismiss();
    write(sizeField.firstChild, measure);
    legend.hidden = measure !== "depth";
    size.value = chosen.sizes[measure];
    story = null;
    tree.show(null);
    fill(close);
    write(narration, turn.ending ? "The game is over. Take a move back." : "Searching…");
    if (turn.ending) return;
    const found = await table.ask("search", { method: chosen.method, size: chosen.sizes[measure] }).catch((error) => {
      searching.throwIfAborted();
      write(narration, error.message);
    });
    searching.throwIfAborted();
    if (found) await tell((story = new Story(found)), table, searching);
  });

  function tell(told, table, telling) {
    const levels = new Levels(table, told, (index) => focus(index));
    fill(close, levels.node);
    tree.node.parentNode.style.setProperty("--depth", told.depth);
    focus = (index) => {
      const line = told.lineThrough(index);
      tree.show({ story: told, line, names: table.names });
      return levels.show(line);
    };
    const show = (position) => {
      const step = told.goTo(Math.min(position, told.steps.length - 1));
      write(narration, step.text);
      return focus(step.node);
    };
    const length = told.steps.length - 1;
    return transport.run({ length, finished: true, show }, telling, { speed: 1, position: length, playing: false });
  }

  const start = restartable(signal, async (sitting) => {
    const table = await openTable({ game: game.id, rules: rulesOf(game), agent: "you", vs: "you" }, sitting);
    const board = new Board(sitting);
    seat = new Seat(table, board, sitting, () => search(), { u: () => seat.undo() });
    seat.realTime = false;
    const moves = [
      button("Undo", () => seat.undo()),
      button("Reset", start),
      button("Play its move", () => story && seat.play(story.action)),
    ];
    fill(
      left,
      board.node,
      seat.pad.node,
      el("div.row", {}, moves),
      el("p.note", {}, "Make moves to set up a position. Click a node to look below it."),
      rules,
    );
    await seat.start();
  });

  const rules = rulesEditor(game, start);
  size.onchange = () => size.reportValidity() && search((chosen.sizes[measureOf(chosen.method)] = size.valueAsNumber));
  const methods = [
    ...Object.keys(studio.traceable).map((name) => [name, name]),
    ...runChoices(runs.filter((run) => run.guides)),
  ];
  const legend = el(
    "p.legend",
    {},
    el("span.max", {}, "Max to move"),
    el("span.min", {}, "Min to move"),
    el("span.bad", {}, "Cut off"),
  );
  fill(settings, el("div.fields", {}, picker("Search", methods, chosen, "method", search), sizeField));
  const heading = el("div.heading", {}, el("h2", {}, "Inside the search"), legend);
  fill(right, card("", heading, el("div.tree", {}, tree.node), transport.node, narration, close));
  await start();
}
