// Buttons for what the board itself offers no way to play: arrows, and then any other legal action.

import { button, el, fill } from "../dom.js";

const ARROWS = ["left", "up", "down", "right"];
const [MOST_BUTTONS, SWIPE_PIXELS] = [500, 24];

export class Pad {
  #others = el("div.actions");
  #listed = "";

  /** `hands` has `press(key)`, `release(key)` and `play(action)`. */
  constructor(names, hands, stage) {
    Object.assign(this, { names, hands, stage });
    this.arrows = el(
      "div.arrows",
      { hidden: true },
      ARROWS.map((key) => this.#arrow(key)),
    );
    this.node = el("div.pad", {}, this.arrows, this.#others);
    let start = null;
    stage.onpointerdown = (event) => (start = event);
    stage.onpointerup = stage.onpointerleave = () => (start = null);
    stage.onpointermove = (event) => {
      const [across, down] = start ? [event.x - start.x, event.y - start.y] : [0, 0];
      if (this.arrows.hidden || Math.hypot(across, down) < SWIPE_PIXELS) return;
      start = null;
      this.#tap(Math.abs(across) > Math.abs(down) ? (across > 0 ? "right" : "left") : down > 0 ? "down" : "up");
    };
  }

  show({ keys, regions, legal }, hinted = null) {
    const steered = ARROWS.map((key) => keys[key]);
    this.arrows.hidden = steered.every((action) => action === undefined);
    this.stage.classList.toggle("swiped", !this.arrows.hidden);
    [...this.arrows.children].forEach((node, place) => {
      node.ariaDisabled = !legal.includes(steered[place]);
      node.classList.toggle("hinted", steered[place] === hinted);
    });
    const covered = new Set([...steered, ...regions.map(([action]) => action)]);
    const others = legal.filter((action) => !covered.has(action)).slice(0, MOST_BUTTONS);
    if (this.#listed === `${others} ${hinted}`) return; // Replacing them would drop the focus.
    this.#listed = `${others} ${hinted}`;
    const hadFocus = this.#others.contains(document.activeElement);
    const offer = (action) =>
      button(this.names[action], () => this.hands.play(action), action === hinted ? "hinted" : "plain");
    fill(this.#others, others.map(offer));
    if (hadFocus) this.#others.firstChild?.focus();
  }

  #arrow(key) {
    const node = el(`button.arrow.${key}`, { "aria-label": key, onpointerdown: () => this.hands.press(key) });
    node.onpointerup = node.onpointerleave = () => this.hands.release(key);
    node.onclick = (event) => event.detail === 0 && this.#tap(key); // Pressed from the keyboard.
    return node;
  }

  #tap(key) {
    this.hands.press(key);
    this.hands.release(key);
  }
}
