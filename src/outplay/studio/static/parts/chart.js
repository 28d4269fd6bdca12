// Learning curves. Each line is { name, color, points, faint?, filled? }, and a point is [x, y].

import { number } from "../dom.js";
import { Surface, color, disc, label } from "./surface.js";

// Places in a row of a run's history.
export const [ITERATION, SECONDS, STEPS, TRAINING, , CHAMPION] = [0, 1, 2, 3, 4, 5];
const MARGIN = { left: 46, right: 14, top: 14, bottom: 28 };

export const points = (curve, x, y) => curve.filter((row) => row[y] !== null).map((row) => [row[x], row[y]]);

export function chart(signal) {
  let pointer = null;
  const surface = new Surface((...given) => draw(...given, pointer), signal, "Learning curves");
  surface.node.onpointermove = surface.node.onpointerleave = (event) => {
    pointer = event.type === "pointermove" ? event.offsetX : null;
    surface.show();
  };
  return surface;
}

/** Round numbers that enclose a range. */
function ticks(low, high, count) {
  const rough = (high - low || 1) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1 }, (_, i) => (first + i) * step);
}

function draw(pen, width, height, { lines, unit = "", until = 0 }, pointer) {
  const all = lines.flatMap((line) => line.points);
  const extreme = (pick, axis, start) => all.reduce((most, point) => pick(most, point[axis]), start);
  const end = extreme(Math.max, 0, until) || 1;
  const levels = ticks(extreme(Math.min, 1, 0), extreme(Math.max, 1, 0), 5);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = (value) => MARGIN.left + (value / end) * (right - MARGIN.left);
  const y = (value) => bottom - ((value - levels[0]) / (levels.at(-1) - levels[0])) * (bottom - MARGIN.top);
  for (const level of levels) {
    pen.fillStyle = color("line");
    pen.fillRect(MARGIN.left, Math.round(y(level)), right - MARGIN.left, 1);
    if (all.length) label(pen, number(level), MARGIN.left - 8, y(level), color("muted"), { align: "right" });
  }
  for (const mark of ticks(0, end, width / 90).filter((each) => all.length && each <= end)) {
    label(pen, number(mark) + unit, Math.min(x(mark), width - 18), bottom + 16, color("muted"));
  }
  const shown = lines.filter((line) => line.points.length);
  for (const line of shown) trace(pen, line, x, y, bottom);
  if (pointer === null) return;
  shown.forEach((line, place) => {
    const near = line.points.reduce((a, b) => (Math.abs(x(a[0]) - pointer) <= Math.abs(x(b[0]) - pointer) ? a : b));
    const text = `${line.name}: ${number(near[1])} at ${number(near[0])}${unit}`;
    disc(pen, x(near[0]), y(near[1]), 4, color(line.color));
    label(pen, text, right - 6, bottom - 18 * (shown.length - place) + 4, color(line.color), {
      align: "right",
      weight: 650,
    });
  });
}

function trace(pen, { points: own, color: name, faint, filled }, x, y, bottom) {
  const [path, last] = [new Path2D(), own.at(-1)];
  for (const point of own) path.lineTo(x(point[0]), y(point[1]));
  Object.assign(pen, { strokeStyle: color(name), lineWidth: faint ? 1 : 2.5, lineJoin: "round", lineCap: "round" });
  pen.stroke(path);
  if (!faint) disc(pen, x(last[0]), y(last[1]), 4.5, color(name));
  if (!filled) return;
  path.lineTo(x(last[0]), bottom);
  path.lineTo(x(own[0][0]), bottom);
  pen.fillStyle = `${color(name)}1c`;
  pen.fill(path);
}
