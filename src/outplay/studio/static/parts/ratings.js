// How a player rates each legal action, as bars.

import { el, fill, number } from "../dom.js";

const MOST = 9;
const SHARES = { win: 1, loss: 0 };

export function showRatings(node, verdict, names, chosen = verdict?.action) {
  if (!verdict) return fill(node);
  const { values, endings, basis } = verdict;
  const actions = Object.keys(values).map(Number);
  const estimates = actions.filter((action) => !(endings[action] in SHARES)).map((action) => values[action]);
  const [low, high] = [Math.min, Math.max].map((pick) => estimates.reduce((a, b) => pick(a, b), estimates[0]));
  const share = (action) =>
    SHARES[endings[action]] ?? 0.1 + 0.8 * (high > low ? (values[action] - low) / (high - low) : 0.5);
  const merit = (action) => (action === chosen ? 2 : share(action));
  const best = actions.toSorted((a, b) => merit(b) - merit(a)).slice(0, MOST);
  const row = (action) => {
    const bar = el("i");
    bar.style.width = `${100 * share(action)}%`;
    const cells = [
      el("span", {}, names[action]),
      el("span.track", {}, bar),
      el("b", {}, endings[action] ?? number(values[action])),
    ];
    return el(action === chosen ? "div.rating.chosen" : "div.rating", {}, cells);
  };
  const more = actions.length > MOST ? `. These are the best of ${actions.length} moves` : "";
  fill(node, best.sort((a, b) => a - b).map(row), el("p.note", {}, `${basis}${more}.`));
}
