// Line charts, as small SVGs.

import { brief, svg, whole } from "./dom.js";

// Okabe and Ito's, as in the figures.
export const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];

/** Between a step and its place, from 0 to 1. */
export function timeScale(games, stretched) {
  const [warp, unwarp] = stretched ? [Math.log1p, Math.expm1] : [Number, Number];
  const end = warp(Math.max(games, 1));
  return {
    place: (step) => warp(step) / end,
    step: (place) => Math.min(games, Math.max(0, Math.round(unwarp(place * end)))),
    ticks: stretched ? ticksOfTen(games) : ticks(0, Math.max(games, 1), 4).filter(Number.isInteger),
  };
}

export function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.7);
  const first = Math.ceil(low / gap), last = Math.floor(high / gap + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * gap + 0);
}

const ticksOfTen = (games) =>
  [0, ...Array.from({ length: Math.log10(Math.max(games, 1)) }, (_, at) => 10 ** (at + 1))];

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const short = (value) => (Math.abs(value) >= 1000 ? compact.format(value) : brief(value));

/** Each line has `steps`, `values` and perhaps `attributes` and a `title`. A gap is undefined. */
export function chart(lines, scale, width, height) {
  const [left, right, top, bottom] = [36, width - 14, 6, height - 18];
  const values = lines.flatMap((line) => line.values).filter(Number.isFinite);
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  let high = values.reduce((a, b) => Math.max(a, b), low);
  if (high === low || (high > 0.5 && high < 1)) high = Math.max(1, low + 1);
  const x = (step) => left + scale.place(step) * (right - left);
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const path = ({ steps, values }) => values.map((value, at) => {
    if (!Number.isFinite(value)) return "";
    const point = `${x(steps[at]).toFixed(1)} ${y(value).toFixed(1)}`;
    return Number.isFinite(values[at - 1]) ? `L${point}` : `M${point}h0`;
  }).join("");
  const node = svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "chart" },
    ticks(low, high, height > 200 ? 5 : 2).map((value) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 5, y: y(value) + 3, "text-anchor": "end" }, short(value)),
    ]),
    scale.ticks.map((step) =>
      svg("text", { x: x(step), y: height - 4, "text-anchor": "middle" }, width > 400 ? whole(step) : short(step))),
    lines.map((line) =>
      svg("path", { d: path(line), stroke: COLOURS[0], ...line.attributes }, line.title && svg("title", {}, line.title))));
  const cursor = svg("line", { class: "cursor", y1: top, y2: bottom });
  return {
    node,
    mark(step) {
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(step));
      node.append(cursor);
    },
    stepAt(event) {
      const box = node.getBoundingClientRect();
      return scale.step(((event.clientX - box.left) * width / box.width - left) / (right - left));
    },
  };
}
