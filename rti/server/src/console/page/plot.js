// The last minute of one figure, as a small line under its present value.

import { html, svg } from "./dom.js";

export const SAMPLES = 60;
const [WIDTH, HEIGHT] = [120, 22];

/**
 * @param {number} value
 * @param {string} unit
 */
function withPrefix(value, unit) {
  const power = value > 0 ? Math.min(Math.max(Math.floor(Math.log10(value) / 3), unit === "s" ? -2 : 0), 3) : 0;
  const scaled = value / 1000 ** power;
  return `${scaled.toFixed(scaled < 10 && !Number.isInteger(scaled) ? 1 : 0)} ${["µ", "m", "", "k", "M", "G"][power + 2]}${unit}`;
}

/**
 * @param {number[]} values The newest is last.
 * @param {string} unit
 */
export function plot(values, unit) {
  const [latest, highest] = [values.at(-1), Math.max(...values)];
  if (latest === undefined) return html("span", { class: "faint" }, "–");
  const points = values.map((value, index) => {
    const x = (WIDTH * (SAMPLES - values.length + index)) / (SAMPLES - 1);
    return `${x.toFixed(1)},${(HEIGHT * (1 - value / (highest || 1))).toFixed(1)}`;
  });
  const line = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
    svg("title", {}, `At most ${withPrefix(highest, unit)} in the last minute`),
    svg("line", { x2: WIDTH, y1: HEIGHT, y2: HEIGHT }),
    svg("polyline", { points: points.join(" ") }),
  );
  return html("div", { class: "plot" }, withPrefix(latest, unit), line);
}
