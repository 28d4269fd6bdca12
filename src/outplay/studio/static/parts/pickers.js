// Choosing an agent, and editing rules and settings.

import { el, field, number, select } from "../dom.js";
import { link, remembered, shortName, studio } from "../state.js";

export const runChoices = (runs) =>
  runs.map(({ name, method, last }) => [
    name,
    `${shortName(name)} · ${method}${last ? ` · ${number(last.champion)}` : ""}`,
  ]);

/** Trained agents first, then the search that suits the game, then the other built-in players. */
export function agentChoices(game, runs) {
  const searches = game.search ? [game.search, ...Object.keys(studio.players)] : [];
  return [...runChoices(runs), ...[...new Set([...searches, "random"])].map((name) => [name, name])];
}

/** A labelled list that keeps `chosen[key]` up to date, and starts from it if it is still on offer. */
export function picker(label, choices, chosen, key, onchange) {
  const list = select(choices, chosen[key], (value) => {
    chosen[key] = value;
    onchange?.();
  });
  chosen[key] = list.value;
  return field(label, list);
}

/** Fields that write to `values`, which holds only what differs from the defaults. */
export function optionFields(options, values, onchange, usual = (option) => option.default) {
  return options
    .filter((option) => option.takes_numbers || option.choices.length > 1)
    .map((option) => {
      const set = (text) => {
        if (text.trim()) values[option.name] = text.trim();
        else delete values[option.name];
        onchange?.();
      };
      const others = option.choices.filter((choice) => choice !== usual(option)).map((choice) => [choice, choice]);
      const control = option.takes_numbers
        ? el("input", { placeholder: usual(option), value: values[option.name] ?? "", maxLength: 200 })
        : select([["", usual(option)], ...others], values[option.name] ?? "");
      control.onchange = () => set(control.value);
      return field(option.name.replaceAll("_", " "), control, option.meaning);
    });
}

export const folded = (title, fields) =>
  el("details", { hidden: !fields.length }, el("summary", {}, title), el("div.fields", {}, fields));

/** The game's rules, which all views share. A trained agent plays by its own instead. */
export const rulesEditor = (game, onchange) => folded("Rules", optionFields(game.rules, rulesOf(game), onchange));

export const rulesOf = (game) => remembered(game, "rules");

export const invitation = (game, text) =>
  el("p.invitation", {}, text, " ", el("a", { href: link("train", game.id) }, "Train one"), ", which takes seconds.");
