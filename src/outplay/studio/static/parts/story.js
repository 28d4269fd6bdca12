// A recorded search: its tree, and how each node stands after any step.

export class Story {
  #step = -1;

  constructor({ action, nodes, steps }) {
    Object.assign(this, { action, steps, states: [] });
    this.nodes = nodes.map(([parent, move, role, children]) => ({ parent, move, role, children }));
    this.leaves = 0;
    this.depth = 0;
    this.#place(0, 0);
  }

  /** A node lies over the middle of its leaves, in the tree as it will end up. */
  #place(index, depth) {
    const [node, first] = [this.nodes[index], this.leaves];
    for (const child of node.children) this.#place(child, depth + 1);
    if (!node.children.length) this.leaves++;
    Object.assign(node, { depth, middle: (first + this.leaves) / 2, span: this.leaves - first });
    this.depth = Math.max(this.depth, depth);
  }

  goTo(step) {
    if (step < this.#step) [this.#step, this.states] = [-1, []];
    while (this.#step < step) {
      for (const [index, change] of Object.entries(this.steps[++this.#step].changes)) {
        this.states[index] = { ...this.states[index], ...change };
      }
    }
    return this.steps[step];
  }

  /** From the root to a node, and on along the best moves that are settled below it. */
  lineThrough(index) {
    const line = [];
    for (let above = index; above !== null; above = this.nodes[above].parent) line.unshift(above);
    for (let state; (state = this.states[line.at(-1)])?.state === "done" && state.best;) line.push(state.best);
    return line;
  }
}
