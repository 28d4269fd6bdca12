// A game's own drawing.

import { disc, label } from "./surface.js";

/** Paint it as large as fits, in the middle. A shape's `extra` is its text, or the radius of its corners or ends. */
export function paint(pen, { size, background, shapes }, width, height) {
  const scale = Math.min(width / size[0], height / size[1]);
  const [left, top] = [(width - size[0] * scale) / 2, (height - size[1] * scale) / 2];
  const pixel = (value) => Math.round(value * devicePixelRatio) / devicePixelRatio;
  pen.fillStyle = background;
  pen.fillRect(0, 0, width, height);
  pen.lineCap = "round";
  for (const [kind, ...shape] of shapes) {
    const [x, y, across, down] = [left + shape[0] * scale, top + shape[1] * scale, shape[2] * scale, shape[3] * scale];
    const [fill, extra] = shape.slice(4);
    if (kind === "text") {
      label(pen, extra, x, y + down * 0.54, fill, { size: down, weight: 650 });
    } else if (kind === "circle") {
      disc(pen, x + across / 2, y + down / 2, Math.abs(across) / 2, fill);
    } else if (kind === "line") {
      Object.assign(pen, { strokeStyle: fill, lineWidth: 2 * extra * scale || Math.max(width / 220, 1) });
      pen.beginPath();
      pen.moveTo(x, y);
      pen.lineTo(x + across, y + down);
      pen.stroke();
    } else if (extra) {
      pen.fillStyle = fill;
      pen.beginPath();
      pen.roundRect(x, y, across, down, extra * scale);
      pen.fill();
    } else {
      pen.fillStyle = fill; // Whole pixels, or seams show between neighbouring cells.
      pen.fillRect(pixel(x), pixel(y), pixel(x + across) - pixel(x) || across, pixel(y + down) - pixel(y) || down);
    }
  }
}
