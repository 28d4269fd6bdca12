// A canvas that fills its box, stays sharp, and is painted again when its size or the theme changes.

import { el } from "../dom.js";

const FONT = getComputedStyle(document.body).fontFamily;
let colors = {};
addEventListener("themechange", () => (colors = {}));

/** A colour of the theme, by the name of its CSS variable. */
export const color = (name) => (colors[name] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());

export class Surface {
  #paint;
  #content;
  #size = [0, 0];

  /** `paint(pen, width, height, content)` draws in CSS pixels. */
  constructor(paint, signal, label) {
    this.#paint = paint;
    this.node = el("canvas", label ? { role: "img", "aria-label": label } : { "aria-hidden": true });
    const watcher = new ResizeObserver(([{ contentRect }]) => {
      this.#size = [contentRect.width, contentRect.height];
      [this.node.width, this.node.height] = this.#size.map((side) => Math.round(side * devicePixelRatio));
      this.show();
    });
    watcher.observe(this.node);
    signal.addEventListener("abort", () => watcher.disconnect());
    addEventListener("themechange", () => this.show(), { signal });
  }

  show(content = this.#content) {
    this.#content = content;
    const [pen, [width, height]] = [this.node.getContext("2d"), this.#size];
    pen.reset();
    if (!content || !width || !height) return;
    pen.scale(this.node.width / width, this.node.height / height);
    this.#paint(pen, width, height, content);
  }
}

export function label(pen, text, x, y, fill, { align = "center", size = 12, weight = 500, room } = {}) {
  Object.assign(pen, {
    font: `${weight} ${size}px ${FONT}`,
    textAlign: align,
    textBaseline: "middle",
    fillStyle: fill,
  });
  pen.fillText(text, x, y, room);
}

export function disc(pen, x, y, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}
