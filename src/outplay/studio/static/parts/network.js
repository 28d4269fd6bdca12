// A network at work: its units lit by their values, and its strongest signals.

import { number } from "../dom.js";
import { Surface, disc, label } from "./surface.js";

const [POSITIVE, NEGATIVE, DARK, MUTED, INK] = ["#5ce08a", "#ff9f5a", "#272e3f", "#98a1b6", "#f4f6fa"];
const [TOP, BOTTOM, LEAST_PITCH, MOST_PITCH] = [44, 16, 13, 44];

/** It shows { activity, inputs, actions, chosen }, where `inputs` and `actions` are names. */
export const networkView = (signal) => new Surface(draw, signal, "The network, with its active units lit");

function draw(pen, width, height, { activity: [layers, signals, rates], inputs, actions, chosen }) {
  const most = Math.floor((height - TOP - BOTTOM) / LEAST_PITCH);
  const isNamed = inputs.length === layers[0][1] && inputs.length <= most && width > 480;
  const [left, right] = [isNamed ? 160 : 50, width - (width > 480 ? 150 : 100)];
  const places = layers.map(([, , units], layer) => {
    const centre = left + ((right - left) * layer) / (layers.length - 1);
    return arrange(units.length, centre, most, height);
  });
  drawSignals(pen, signals, places);
  layers.forEach(([title, size, units, values], layer) => {
    const brightest = values.reduce((high, value) => Math.max(high, Math.abs(value)), 1e-9);
    values.forEach((value, unit) => drawUnit(pen, places[layer][unit], value / brightest));
    const count = units.length < size ? `${units.length} of ${size}` : size;
    label(pen, width > 480 ? `${title} · ${count}` : count, places[layer][0].centre, 20, MUTED);
  });
  if (isNamed) {
    places[0].forEach(({ x, y }, unit) =>
      label(pen, inputs[unit], x - 16, y, MUTED, { align: "right", size: 11, room: 138 }),
    );
  }
  const outputs = layers.at(-1)[3];
  places.at(-1).forEach(({ x, y }, unit) => {
    const isChosen = rates === "chosen" || (rates === "actions" && unit === chosen);
    const name = { actions: actions[unit], chosen: actions[chosen], position: unit ? `rival ${unit}` : "value" }[rates];
    if (!isChosen && outputs.length > most) return;
    const style = { align: "left", size: isChosen ? 15 : 12, weight: isChosen ? 700 : 500, room: width - x - 26 };
    label(pen, `${name ?? "value"}   ${number(outputs[unit])}`, x + 20, y, isChosen ? INK : MUTED, style);
  });
}

/** A layer that is too tall for one column is folded into several. */
function arrange(count, centre, most, height) {
  const columns = Math.ceil(count / most);
  const rows = Math.ceil(count / columns);
  const pitch = Math.min((height - TOP - BOTTOM) / rows, MOST_PITCH);
  return Array.from({ length: count }, (_, unit) => ({
    x: centre + (Math.floor(unit / rows) - (columns - 1) / 2) * LEAST_PITCH,
    y: (height + TOP - BOTTOM) / 2 + ((unit % rows) - (rows - 1) / 2) * pitch,
    radius: Math.min(pitch * 0.3, columns > 1 ? 4.5 : 10),
    centre,
  }));
}

function drawSignals(pen, signals, places) {
  const strongest = places.map(() => 1e-9);
  for (const [, [layer], strength] of signals) strongest[layer] = Math.max(strongest[layer], Math.abs(strength));
  for (const [source, target, strength] of signals) {
    const [from, to] = [source, target].map(([layer, unit]) => places[layer][unit]);
    const [share, middle] = [Math.abs(strength) / strongest[target[0]], (from.x + to.x) / 2];
    pen.strokeStyle = strength ? (strength > 0 ? POSITIVE : NEGATIVE) : MUTED;
    Object.assign(pen, { globalAlpha: 0.07 + 0.7 * share ** 1.5, lineWidth: 0.7 + 2 * share ** 2 });
    pen.beginPath();
    pen.moveTo(from.x, from.y);
    pen.bezierCurveTo(middle, from.y, middle, to.y, to.x, to.y);
    pen.stroke();
  }
  pen.globalAlpha = 1;
}

function drawUnit(pen, { x, y, radius }, share) {
  const [light, size] = [share > 0 ? POSITIVE : NEGATIVE, Math.abs(share)];
  disc(pen, x, y, radius, DARK);
  pen.globalAlpha = 0.2 * size;
  disc(pen, x, y, radius * 1.9, light);
  pen.globalAlpha = Math.sqrt(size);
  disc(pen, x, y, radius, light);
  pen.globalAlpha = 1;
}
