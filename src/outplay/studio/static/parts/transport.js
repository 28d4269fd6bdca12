// Play, pause, step, scrub and speed, for anything that has numbered steps.

import { el, onKey, pause, select, write } from "../dom.js";

const SPEEDS = [0.5, 1, 2, 4, 8, 15, 30, 60, 240, 960];
const MOST_FRAMES_A_SECOND = 30;

export class Transport {
  #source = null;
  #position = 0;
  #playing = false;
  #wake = () => {};

  constructor(signal, noun) {
    const step = (by) => this.seek(this.#position + by);
    const icon = (kind, name, onclick) => el(`button.round.${kind}`, { "aria-label": name, title: name, onclick });
    this.toggle = icon("go", "Play", () => this.play(!this.#playing));
    this.slider = el("input", { type: "range", value: 0, max: 0, "aria-label": noun });
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.count = el("output");
    this.speed = select(
      SPEEDS.map((speed) => [speed, `${speed} / s`]),
      2,
      () => this.#wake(),
    );
    this.speed.ariaLabel = "Speed";
    const [back, on] = [icon("back", "Step back", () => step(-1)), icon("on", "Step on", () => step(1))];
    this.node = el("div.transport", {}, back, this.toggle, on, this.slider, this.count, this.speed);
    const keys = { space: this.toggle, left: back, right: on };
    onKey(signal, (key) => keys[key] && !keys[key].click());
  }

  /** Show `source` until `signal` aborts. It has `length`, `finished` and `async show(position, stride)`. */
  async run(source, signal, { speed, position = 0, playing = true }) {
    [this.#source, this.#position] = [source, position];
    if (speed) this.speed.value = SPEEDS.findLast((each) => each <= speed);
    this.#setPlaying(playing);
    for (;;) {
      const [began, shown, rate] = [performance.now(), this.#position, Number(this.speed.value)];
      const stride = Math.ceil(rate / MOST_FRAMES_A_SECOND);
      await source.show(shown, this.#playing ? stride : 0);
      signal.throwIfAborted();
      this.#label();
      if (this.#position !== shown) continue;
      if (this.#isAtEnd()) this.#setPlaying(false);
      const woken = new Promise((resolve) => (this.#wake = () => resolve(true)));
      const waits = this.#playing ? [pause(began + (1000 * stride) / rate - performance.now(), signal)] : [];
      if (!(await Promise.race([woken, ...waits]))) this.#position += stride;
      signal.throwIfAborted();
    }
  }

  play(playing) {
    if (playing && this.#isAtEnd()) this.#position = 0;
    this.#setPlaying(playing);
    this.#wake();
  }

  seek(position) {
    this.#position = Math.max(this.#source?.finished ? Math.min(position, this.#source.length) : position, 0);
    this.play(false);
  }

  #isAtEnd() {
    return this.#source?.finished && this.#position >= this.#source.length;
  }

  #setPlaying(playing) {
    this.#playing = playing;
    this.toggle.ariaLabel = this.toggle.title = playing ? "Pause" : "Play";
  }

  #label() {
    const { length, finished } = this.#source;
    if (finished) this.#position = Math.min(this.#position, length);
    Object.assign(this.slider, { max: length, value: this.#position });
    write(this.count, `${this.#position.toLocaleString("en")} / ${length.toLocaleString("en")}${finished ? "" : "+"}`);
  }
}

/** Show several reels together. Each of `screens` is [reel, function that takes a frame]. */
export async function screen(transport, screens, signal, speed) {
  const reels = screens.map(([reel]) => reel);
  const source = {
    get length() {
      return Math.max(...reels.map((reel) => reel.length));
    },
    get finished() {
      return reels.every((reel) => reel.finished);
    },
    async show(move, stride) {
      const frames = await Promise.all(reels.map((reel) => reel.frame(move, stride)));
      screens.forEach(([, show], index) => show(frames[index]));
    },
  };
  await Promise.all([...reels.map((reel) => reel.playOut()), transport.run(source, signal, { speed })]);
}
