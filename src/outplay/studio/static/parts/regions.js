// The parts of a board that can be clicked. They are buttons, so touch and the keyboard work on them too.

import { el, fill } from "../dom.js";

const WAYS = { up: [0, -1], right: [1, 0], down: [0, 1], left: [-1, 0] };
const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];
const same = (a, b) => String(a) === String(b);

export class Regions {
  #regions = [];
  #buttons = [];
  #cursor = null; // Where the keyboard's focus was last, while the keyboard is in use.

  constructor(board, names, onaction) {
    Object.assign(this, { board, names, onaction });
    board.overlay.onpointerdown = () => (this.#cursor = null);
  }

  /** Each region is [action, box, source]. One with a source shows once that has been picked. */
  show(regions = this.#regions, { picked = null, hinted = null } = {}) {
    this.#regions = regions;
    const targets = regions.filter(([, , source]) => !source || same(source, picked));
    const sources = new Map(regions.filter(([, , source]) => source).map(([, , source]) => [String(source), source]));
    const from = (source) => regions.filter((region) => same(region[2], source)).map(([action]) => action);
    this.#buttons = [
      ...targets.map(([action, box, source]) => {
        const kind = action === hinted ? "hinted" : source ? "target" : "open";
        return this.#button(box, kind, this.names[action], () => this.onaction(action));
      }),
      ...[...sources.values()].map((source) => {
        const name = `Choose among ${from(source)
          .map((action) => this.names[action])
          .join(", ")}`;
        const pick = () => this.show(regions, { picked: same(source, picked) ? null : source, hinted });
        return this.#button(source, same(source, picked) ? "picked" : "source", name, pick);
      }),
    ];
    fill(
      this.board.overlay,
      this.#buttons.map(({ node }) => node),
    );
    const hasLostFocus = this.#cursor && document.activeElement === document.body;
    if (hasLostFocus) this.#focusOn(this.#buttons.slice(0, picked ? targets.length : undefined));
  }

  hint(action) {
    this.show(this.#regions, { picked: this.#regions.find(([each]) => each === action)?.[2], hinted: action });
  }

  /** Move the focus to the nearest region in an arrow's direction. Gives whether `key` was taken. */
  steer(key) {
    if (!WAYS[key] || !this.#buttons.length) return false;
    const isAhead = ({ middle }) => WAYS[key].some((way, axis) => way * (middle[axis] - this.#cursor[axis]) > 0);
    const isInside = this.board.overlay.contains(document.activeElement);
    this.#focusOn(isInside && this.#cursor ? this.#buttons.filter(isAhead) : this.#buttons);
    return true;
  }

  #focusOn(buttons) {
    const [x, y] = this.#cursor ?? centre([0, 0, ...this.board.size]);
    const distance = ({ middle }) => Math.hypot(middle[0] - x, middle[1] - y);
    buttons.toSorted((a, b) => distance(a) - distance(b))[0]?.node.focus();
  }

  #button(box, kind, name, onclick) {
    const [node, middle] = [el(`button.region.${kind}`, { "aria-label": name, onclick }), centre(box)];
    node.onfocus = () => node.matches(":focus-visible") && (this.#cursor = middle);
    return { node: this.board.cover(node, box), middle };
  }
}
