// What an agent sees: its observation as named cells, or as heat maps where it is large.

import { el, fill } from "../dom.js";

const [POSITIVE, NEGATIVE] = [
  [46, 194, 126],
  [255, 138, 76],
];
const [MOST_NAMED, MOST_ROWS, MOST_PLANES] = [64, 8, 32];

/** Red, green, blue and opacity. Numbers beyond 1 are as bright as 1. */
const shade = (value) => [...(value < 0 ? NEGATIVE : POSITIVE), value && 0.15 + 0.85 * Math.min(Math.abs(value), 1)];

export class Sight {
  node = el("div.sight");
  #update = null;

  constructor({ shape, perAction, names }) {
    this.shape = shape;
    this.legend = perAction ? `A cell for each move: ${names.slice(0, MOST_ROWS).join(", ")}.` : "";
  }

  show(sight) {
    if (!sight) return;
    const [width, rows] = [this.shape.at(-1), sight.values.length / this.shape.at(-1)];
    const isSmall = this.shape.length < 3 && width <= MOST_NAMED && rows <= MOST_ROWS;
    this.#update ??= isSmall ? this.#cells(sight.names, width, rows) : this.#planes(sight);
    this.#update(sight.values);
  }

  #cells(names, width, rows) {
    const cells = Array.from({ length: width * rows }, () => el("i"));
    const sense = (_, column) => {
      const own = cells.filter((cell, index) => index % width === column);
      return el("div.sense", {}, own, el("span", { title: names[column] ?? "" }, names[column] ?? String(column)));
    };
    const senses = el(names.length ? "div.senses" : "div.senses.unnamed", {}, Array.from({ length: width }, sense));
    fill(this.node, senses, el("p.note", {}, `Green is above 0, and orange below. ${this.legend}`));
    return (values) =>
      cells.forEach((cell, index) => {
        cell.style.background = `rgba(${shade(values[index])})`;
        cell.title = values[index];
      });
  }

  #planes({ names, values }) {
    const square = Math.ceil(Math.sqrt(values.length));
    const [height, width] = this.shape.length > 1 ? this.shape.slice(-2) : [square, square];
    const count = Math.min(Math.ceil(values.length / (width * height)), MOST_PLANES);
    const canvases = Array.from({ length: count }, () => el("canvas", { width, height }));
    const caption = (plane) => this.shape.length > 2 && el("figcaption", {}, names[plane] ?? String(plane));
    fill(
      this.node,
      el(
        "div.planes",
        {},
        canvases.map((canvas, plane) => el("figure", {}, canvas, caption(plane))),
      ),
    );
    return (seen) =>
      canvases.forEach((canvas, plane) => {
        const image = new ImageData(width, height);
        seen.slice(plane * width * height, (plane + 1) * width * height).forEach((value, place) => {
          const [red, green, blue, opacity] = shade(value);
          image.data.set([red, green, blue, 255 * opacity], 4 * place);
        });
        canvas.getContext("2d").putImageData(image, 0, 0);
      });
  }
}
