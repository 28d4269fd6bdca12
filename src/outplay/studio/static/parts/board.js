// A position: the game's picture, or its state as text, with the score below.

import { el, number, write } from "../dom.js";
import { paint } from "./picture.js";
import { Surface } from "./surface.js";

export class Board {
  /** `nameOf(seat)` is what to call a winner. */
  constructor(signal, nameOf = (seat) => `Player ${seat}`) {
    this.nameOf = nameOf;
    this.surface = new Surface((pen, width, height, picture) => paint(pen, picture, width, height), signal, "The game");
    this.overlay = el("div.overlay");
    this.banner = el("div.banner");
    this.screen = el("div.screen", {}, this.surface.node, this.overlay);
    this.text = el("pre.lines");
    [this.score, this.move] = [el("b.score"), el("span.move")];
    this.stage = el("div.stage", {}, this.screen, this.text, this.banner);
    this.node = el("div.board", {}, this.stage, el("div.tally", {}, this.score, this.move));
  }

  show(frame) {
    if (frame.lines) {
      this.size = frame.picture?.size;
      this.screen.hidden = !frame.picture;
      this.stage.classList.toggle("plain", !frame.picture);
      if (frame.picture) {
        this.screen.style.setProperty("--aspect", this.size[0] / this.size[1]);
        this.stage.style.background = frame.picture.background;
        this.surface.show(frame.picture);
      }
      write(this.text, frame.lines.join("\n"));
    }
    write(this.score, `Score ${frame.scores.map(number).join(" : ")}`);
    write(this.move, `Move ${frame.move.toLocaleString("en")}`);
    write(this.banner, this.ending(frame));
  }

  ending({ ending, scores }) {
    if (!ending) return "";
    if (ending.cutShort) return "Out of moves";
    if (scores.length === 1) return ending.winner === null ? "Game over" : "Won";
    return ending.winner === null ? "A draw" : `${this.nameOf(ending.winner)} won`;
  }

  /** Lay a node over a box, which is in the game's own units. */
  cover(node, [x, y, width, height]) {
    const [across, down] = this.size.map((side) => (value) => `${(100 * value) / side}%`);
    Object.assign(node.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
    return node;
  }
}
