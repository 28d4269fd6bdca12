// The frames of a game that agents play on the server, fetched a little ahead of where they are shown.

const AHEAD = 24;
const MOST_KEPT = 600;

export class Reel {
  length = 0;
  finished = false;
  #frames = new Map();
  #fetching = null;

  constructor(table, show) {
    Object.assign(this, { table, show });
  }

  /** The frame after `move` moves, or the last. With a `stride`, the frames that would follow are fetched too. */
  async frame(move, stride = 0) {
    while (!this.#held(move)) await (this.#fetching ?? this.#fetch(move, stride));
    const frame = this.#held(move);
    for (let ahead = 1; stride && !this.#fetching && ahead <= AHEAD / 3; ahead++) {
      if (!this.#held(move + ahead * stride)) this.#fetch(move + ahead * stride, stride);
    }
    return frame;
  }

  /** Play the game out so that it can be scrubbed, for as long as that goes quickly. */
  async playOut() {
    for (let before = -Infinity; !this.finished && this.length - before > 200;) {
      before = this.length;
      this.#note(await this.table.ask("advance"));
    }
  }

  #held(move) {
    return this.#frames.get(this.finished ? Math.min(move, this.length) : move);
  }

  #note({ length, finished }) {
    this.length = Math.max(this.length, length);
    this.finished ||= finished;
  }

  #fetch(start, stride) {
    const asked = { start, stride: stride || 1, count: stride ? AHEAD : 1, show: this.show };
    this.#fetching = this.table.ask("frames", asked).then((reply) => {
      this.#note(reply);
      for (const frame of reply.frames) this.#frames.set(frame.move, frame);
      for (const move of this.#frames.keys()) if (this.#frames.size > MOST_KEPT) this.#frames.delete(move);
      this.#fetching = null;
    });
    return this.#fetching;
  }
}
