// A search close up: for each node in focus, a row with the positions that its moves lead to.

import { el, fill } from "../dom.js";
import { paint } from "./picture.js";

const [SIDE, MOST_IN_A_ROW] = [72, 40];
const HEADINGS = { max: "Max takes the highest", min: "Min takes the lowest", chance: "Chance: the weighted mean" };

export class Levels {
  node = el("div.levels");
  #pictures = new Map();

  constructor(table, story, onpick) {
    Object.assign(this, { table, story, onpick });
  }

  async show(line) {
    const { nodes, states } = this.story;
    const rows = line
      .map((index) => [index, nodes[index].children.filter((child) => states[child]?.state)])
      .map(([index, children]) => [
        index,
        children.filter((child, place) => place < MOST_IN_A_ROW || line.includes(child)),
      ])
      .filter(([, children]) => children.length);
    const missing = rows
      .flatMap(([, children]) => children)
      .filter((child) => !this.#pictures.has(child))
      .slice(0, 300);
    const pictures = missing.length ? await this.table.ask("pictures", { nodes: missing }) : [];
    pictures.forEach((picture, place) => this.#pictures.set(missing[place], picture && thumbnail(picture)));
    const focused = this.node.contains(document.activeElement) && document.activeElement.value;
    const row = ([index, children]) => {
      const heading = el(
        `h3.${nodes[index].role || "own"}`,
        {},
        HEADINGS[nodes[index].role] ?? "Each move's result for its player",
      );
      return [
        heading,
        el(
          "div.options",
          {},
          children.map((child) => this.#card(child, line)),
        ),
      ];
    };
    fill(this.node, rows.map(row));
    if (focused) this.node.querySelector(`[value="${focused}"]`)?.focus();
  }

  #card(index, line) {
    const [{ move, parent }, { state, value, note }] = [this.story.nodes[index], this.story.states[index]];
    const name = move === null ? "outcome" : this.table.names[move];
    const isBest = this.story.states[parent].best === index;
    return el(
      `button.option.${state}${isBest ? ".best" : ""}`,
      { value: index, ariaCurrent: line.includes(index), onclick: () => this.onpick(index) },
      this.#pictures.get(index),
      el("span.heading", {}, el("span", {}, name), el("b", {}, state === "cut" ? "cut" : value)),
      el("small", {}, note),
    );
  }
}

function thumbnail(picture) {
  const canvas = el("canvas", { width: SIDE * devicePixelRatio, height: SIDE * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  paint(pen, picture, SIDE, SIDE);
  return canvas;
}
