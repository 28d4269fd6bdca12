// A person at a table: their keys, clicks and swipes become moves, and in a real-time game so does the clock.

import { keyName, onKey, pause } from "../dom.js";
import { Pad } from "./pad.js";
import { Regions } from "./regions.js";

const MOST_WAITING = 2; // Key presses that came too early to be played.
const PATIENCE = 3; // Ticks that such a press waits to become legal.
const MILLISECONDS_TO_SEE_A_MOVE = 350;

export class Seat {
  realTime = true;
  #busy = false;
  #waiting = [];
  #held = null;
  #clock = null;

  /** `onturn(turn)` follows every change of position. `shortcuts` are functions, by keys that the game may take first. */
  constructor(table, board, signal, onturn, shortcuts = {}) {
    Object.assign(this, { table, board, signal, onturn });
    this.regions = new Regions(board, table.names, (action) => this.play(action));
    this.pad = new Pad(table.names, this, board.stage);
    onKey(signal, (key, event) => {
      if (key in (this.controls?.keys ?? {})) return (event.repeat && this.#isTimed()) || !this.press(key);
      if (Object.hasOwn(shortcuts, key)) return !void shortcuts[key]();
      return this.regions.steer(key) || (this.#isTimed() && event.key.startsWith("Arrow"));
    });
    addEventListener("keyup", (event) => this.release(keyName(event)), { signal });
    addEventListener("blur", () => this.#stopClock(), { signal });
    signal.addEventListener("abort", () => this.#stopClock());
  }

  start() {
    return this.#change(async () => this.table.turn);
  }

  press(key) {
    this.#held = key;
    this.#waiting = [...this.#waiting, { key, ticks: 0 }].slice(-MOST_WAITING);
    this.#playWaiting();
  }

  release(key) {
    if (this.#held === key) this.#held = null;
  }

  async play(action) {
    if (!this.#allows(action)) return;
    const [began, beat] = [performance.now(), this.#isTimed() && this.controls.beat];
    await this.#change(() => this.table.ask("move", { after: this.turn.move, action }));
    if (beat && !this.turn.ending)
      this.#clock = setTimeout(() => this.#tick(), began + 1000 / beat[1] - performance.now());
    this.#playWaiting();
  }

  async undo() {
    this.#waiting = [];
    if (!this.#busy && this.turn.canUndo) await this.#change(() => this.table.ask("undo"));
  }

  /** Mark the adviser's move, and give its verdict. Null if the position has moved on by then. */
  async hint() {
    const { turn } = this;
    if (this.#busy || !turn.controls) return null;
    this.#stopClock();
    const verdict = await this.table.ask("hint");
    if (this.turn !== turn) return null;
    this.regions.hint(verdict.action);
    this.pad.show(turn.controls, verdict.action);
    return verdict;
  }

  /** Make a change, and let the agents answer until it is the person's turn again. */
  async #change(request) {
    this.#stopClock();
    this.#busy = true;
    try {
      this.#show(await request());
      while (!this.turn.controls && !this.turn.ending) {
        const seen = pause(this.#isTimed() ? 0 : MILLISECONDS_TO_SEE_A_MOVE, this.signal);
        this.#show((await Promise.all([this.table.ask("answer"), seen]))[0]);
      }
    } finally {
      this.#busy = false;
    }
  }

  #show(turn) {
    this.turn = turn;
    this.controls = turn.controls ?? this.controls;
    this.board.show(turn);
    this.regions.show(turn.controls?.regions ?? []);
    if (turn.controls) this.pad.show(turn.controls);
    this.onturn(turn);
  }

  #playWaiting() {
    if (this.#busy) return;
    const place = this.#waiting.findIndex(({ key }) => this.#allows(this.controls?.keys[key]));
    if (place >= 0) this.play(this.controls.keys[this.#waiting.splice(0, place + 1).at(-1).key]);
    else if (!this.#isTimed()) this.#waiting = [];
  }

  #tick() {
    this.#waiting = this.#waiting.filter((press) => ++press.ticks <= PATIENCE);
    if (this.#isTimed())
      this.play([this.controls.keys[this.#held], this.controls.beat[0]].find((each) => this.#allows(each)));
  }

  #allows(action) {
    return !this.#busy && Boolean(this.turn?.controls?.legal.includes(action));
  }

  #isTimed() {
    return this.realTime && Boolean(this.controls?.beat);
  }

  #stopClock() {
    clearTimeout(this.#clock);
  }
}
