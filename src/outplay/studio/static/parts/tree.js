// A whole search tree at a glance. It shows { story, line, names }, where `line` is the nodes in focus.

import { Surface, color, disc, label } from "./surface.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 10, 22, 26];
const ROLES = { max: "Max", min: "Min", chance: "Luck" };

export function treeView(signal, onpick) {
  let spots = [];
  const surface = new Surface((...given) => (spots = draw(...given)), signal, "The search tree");
  surface.node.onclick = ({ offsetX, offsetY }) => {
    const distance = ({ x, y }) => Math.hypot(x - offsetX, y - offsetY);
    if (spots.length) onpick(spots.reduce((a, b) => (distance(a) <= distance(b) ? a : b)).index);
  };
  return surface;
}

function draw(pen, width, height, { story, line, names }) {
  const pitch = (width - LEFT - RIGHT) / story.leaves;
  const isCramped = (height - TOP - BOTTOM) / story.depth < 24; // Values in neighbouring rows would overlap.
  const spot = (index) => {
    const node = story.nodes[index];
    const y = TOP + ((height - TOP - BOTTOM) * node.depth) / Math.max(story.depth, 1);
    return {
      index,
      ...node,
      ...story.states[index],
      x: LEFT + node.middle * pitch,
      y,
      room: isCramped && node.depth > 1 ? Math.min(node.span * pitch, 12) : node.span * pitch,
    };
  };
  const spots = story.states.flatMap((state, index) => (state.state ? [spot(index)] : []));
  const edge = (to, stroke, lineWidth, dashes = []) => {
    const from = spot(to.parent);
    Object.assign(pen, { strokeStyle: stroke, lineWidth });
    pen.setLineDash(dashes);
    pen.beginPath();
    pen.moveTo(from.x, from.y);
    pen.bezierCurveTo(from.x, (from.y + to.y) / 2, to.x, (from.y + to.y) / 2, to.x, to.y);
    pen.stroke();
  };
  const heaviest = spots.reduce((most, each) => Math.max(most, each.weight ?? 0), 1);
  for (const each of spots.slice(1)) {
    if (each.state === "cut") edge(each, `${color("bad")}99`, 1, [3, 3]);
    else if (each.state === "waiting") edge(each, color("line"), 1);
    else edge(each, `${color("muted")}99`, 1 + (6 * (each.weight ?? 0)) / heaviest);
  }
  for (const index of line.slice(1)) edge(spot(index), color("accent"), 3);
  for (const each of spots) drawNode(pen, each, false, names);
  for (const index of line) drawNode(pen, spot(index), true, names);
  for (const row of Map.groupBy(spots, (each) => each.depth).values()) {
    const roles = new Set(row.map((each) => each.role).filter(Boolean));
    const [role] = roles;
    if (roles.size === 1 && ROLES[role])
      label(pen, ROLES[role], 2, row[0].y, color(role), { align: "left", weight: 700 });
  }
  return spots;
}

function drawNode(pen, { x, y, room, state, role, value, depth, move }, isInFocus, names) {
  const tone = state === "cut" ? "bad" : state === "waiting" ? "line" : ROLES[role] ? role : "muted";
  const width = 12 + 7 * (value?.length ?? 0);
  if (value && (room >= width || isInFocus)) {
    pen.beginPath();
    pen.roundRect(x - width / 2, y - 10, width, 20, 10);
    Object.assign(pen, { fillStyle: color("panel"), strokeStyle: color(isInFocus ? "accent" : tone), lineWidth: 1.5 });
    pen.setLineDash([]);
    pen.fill();
    pen.stroke();
    label(pen, value, x, y + 0.5, color("ink"), { size: 11, weight: 650 });
  } else {
    disc(pen, x, y, isInFocus ? 5 : Math.min(Math.max(room / 2.6, 1.2), 4.5), color(isInFocus ? "accent" : tone));
  }
  if (!isInFocus && depth === 1 && move !== null && room >= 7 * names[move].length) {
    label(pen, names[move], x, y - 19, color("muted"), { size: 11, weight: 650 });
  }
}
