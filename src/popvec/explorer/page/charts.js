// Drawings. Each carries its own styles as attributes, so that it looks the same when saved.

import { address, number, svg } from "./elements.js";

const INK = "#1c2329", SOFT = "#5b6670", LINE = "#c3cbd2", BLUE = "#0b66a3", ORANGE = "#b8500a";
const BRANCHES = [BLUE, ORANGE, "#0a7554", "#9b4180", "#7d5c00", "#474f96"];
const FONT = "system-ui, sans-serif", SIZE = 13, ROW = 20;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${SIZE}px ${FONT}`;
const widthOf = (text) => ruler.measureText(text).width;

function fitted(text, room) {
  const letters = [...text].slice(0, 400);
  if (widthOf(text) <= room) return text;
  while (letters.length > 1 && widthOf(`${letters.join("")}…`) > room) letters.pop();
  return `${letters.join("")}…`;
}

function canvas(width, height, name, ...children) {
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const style = { "font-family": FONT, "font-size": SIZE, role: "group", "aria-label": name };
  return svg("svg", { ...size, ...style }, svg("rect", { width, height, fill: "#fff" }), children);
}

const label = (text, x, y, more = {}) => svg("text", { x, y: y + 4, fill: INK, ...more }, text);
const line = (x1, y1, x2, y2, stroke = LINE) => svg("line", { x1, y1, x2, y2, stroke });
const dot = (cx, cy, fill, r = 3) => svg("circle", { cx, cy, r, fill });
const linked = (word, ...children) =>
  svg("a", { href: address("word", { word }), "aria-label": word }, svg("title", {}, word), children);

function scale(values, from, to) {
  const low = Math.min(...values), span = Math.max(...values) - low;
  return (value) => (span ? from + ((value - low) / span) * (to - from) : (from + to) / 2);
}

export function bars(rows, name, width) {
  const left = Math.min(width / 2, Math.max(...rows.map((row) => widthOf(row.word))) + 12);
  const x = scale([0, ...rows.map((row) => Math.max(0, row.score))], left, width - 60);
  const bar = (row, y) => [
    label(fitted(row.word, left - 10), 2, y),
    svg("rect", { x: left, y: y - 6, width: x(Math.max(0, row.score)) - left, height: 12, fill: "#8dbbdc" }),
    label(number(row.score), width - 2, y, { "text-anchor": "end" }),
  ];
  const heading = label(name, 2, ROW / 2, { "font-weight": "bold" });
  return canvas(width, (rows.length + 2) * ROW, name, heading, rows.map((row, n) => bar(row, (n + 2) * ROW - 6)));
}

export function lines(texts, name, width) {
  const rows = texts.map((text, n) => label(text, 2, (n + 0.5) * ROW));
  return canvas(Math.ceil(Math.max(width, ...texts.map(widthOf))) + 8, texts.length * ROW, name, rows);
}

export function tree(root, rows, width) {
  const step = Math.min(26, (width - 170) / Math.max(...rows.map((row) => row.depth)));
  const places = new Map([[rows[0].parent, [6, ROW / 2]]]);
  const branches = [...new Set(rows.map((row) => row.branch))];
  const nodes = rows.map((row, n) => {
    const [x, y] = [6 + row.depth * step, (n + 1.5) * ROW], [parentX, parentY] = places.get(row.parent);
    const fill = BRANCHES[branches.indexOf(row.branch) % BRANCHES.length];
    places.set(row.word, [x, y]);
    const name = label(fitted(row.word, width - x - 60), x + 8, y, { fill, "font-weight": row.depth === 1 && "bold" });
    return [
      svg("path", { d: `M${parentX} ${parentY + 3}V${y}H${x}`, fill: "none", stroke: LINE }),
      linked(row.word, dot(x, y, fill), name),
      label(number(row.score), width - 2, y, { "text-anchor": "end", fill: SOFT }),
    ];
  });
  const top = [dot(6, ROW / 2, INK, 4), label(fitted(root, width - 30), 15, ROW / 2, { "font-weight": "bold" })];
  return canvas(width, (rows.length + 1) * ROW, "Horizon", nodes, top);
}

export function map(rows, width) {
  const height = Math.max(420, Math.min(width * 1.2, 640)), taken = [];
  const x = scale(rows.map((row) => row.x), 10, width - 10), y = scale(rows.map((row) => row.y), 14, height - 14);
  const isFree = ([left, top, size]) =>
    left >= 0 && left + size <= width && top > 7 && top < height - 7 &&
    taken.every(([l, t, s]) => left > l + s + 3 || l > left + size + 3 || Math.abs(top - t) > SIZE);
  const points = rows.map((row, n) => {
    const [px, py, text] = [x(row.x), y(row.y), fitted(row.word, width / 2.5)], size = widthOf(text) * (n ? 1 : 1.15);
    // The nearest free place, so that no two words overlap. A line leads to one that is far.
    const tries = Array.from({ length: 25 }, (_, k) => Math.ceil(k / 2) * (k % 2 ? 8 : -8)).flatMap((shift) => [
      [px + 6, py + shift, size],
      [px - 6 - size, py + shift, size],
    ]);
    const [left, top] = (taken[n] = tries.find(isFree) ?? tries[px > width / 2 ? 1 : 0]);
    const style = n ? { fill: BLUE } : { fill: ORANGE, "font-weight": "bold" };
    const lead = Math.abs(top - py) > 8 && line(px, py, left > px ? left - 1 : left + size + 1, top);
    return [lead, linked(row.word, dot(px, py, n ? "#8dbbdc" : ORANGE, n ? 2.5 : 4), label(text, left, top, style))];
  });
  return canvas(width, height, "Map", points);
}

export function axis(rows, left, right, width) {
  const reach = Math.max(...rows.map((row) => Math.abs(row.score))) || 1, top = 2 * ROW;
  const x = scale([-reach, reach], 8, width - 8), height = top + rows.length * ROW;
  const points = rows.map((row, n) => {
    const y = top + (n + 0.5) * ROW, leansRight = row.score >= 0, fill = leansRight ? BLUE : ORANGE;
    const place = { "text-anchor": leansRight ? "end" : "start", fill };
    const text = `\u2068${fitted(row.word, width / 2 - 60)}\u2069  ${number(row.score)}`;
    return [line(x(0), y, x(row.score), y, fill), linked(row.word, dot(x(row.score), y, fill, 4), label(text, x(0) + (leansRight ? -8 : 8), y, place))];
  });
  const ends = [
    label(`← \u2068${fitted(left, width / 2 - 30)}\u2069`, 2, ROW / 2, { fill: ORANGE, "font-weight": "bold" }),
    label(`\u2068${fitted(right, width / 2 - 30)}\u2069 →`, width - 2, ROW / 2, { fill: BLUE, "font-weight": "bold", "text-anchor": "end" }),
  ];
  return canvas(width, height, "Axis", line(x(0), top - 8, x(0), height), ends, points);
}

// Time runs down the page, which leaves room for words in a narrow window.
export function timeline(rows, width) {
  const step = 2 * ROW, top = 1.5 * ROW, present = rows.filter((row) => row.position !== null);
  const right = Math.min(360, width * 0.52), x = scale([0, 1, ...present.map((row) => row.position)], 66, right - 14);
  const y = (row) => top + (rows.indexOf(row) + 0.5) * step, most = Math.max(...rows.map((row) => row.frequency));
  const height = top + rows.length * step;
  const guides = ["earlier", "later"].map((name, at) => [
    line(x(at), top, x(at), height),
    label(name, x(at), ROW / 2, { "text-anchor": "middle", fill: SOFT }),
  ]);
  const path = svg("polyline", { points: present.map((row) => `${x(row.position)},${y(row)}`).join(" "), fill: "none", stroke: BLUE });
  const neighbours = (row) => {
    let [left, at] = [right + 8, y(row) - 8];
    return row.neighbours.map((word) => {
      const text = fitted(word, width - right - 10);
      if (left + widthOf(text) > width) [left, at] = [right + 8, at + 16];
      left += widthOf(text) + 10;
      return at < y(row) + 10 && linked(word, label(text, left - widthOf(text) - 10, at, { fill: BLUE }));
    });
  };
  const periods = rows.map((row) => [
    label(String(row.period), 2, y(row) - 8, { "font-weight": "bold" }),
    label(`×${number(row.frequency)}`, 2, y(row) + 8, { fill: SOFT, "font-size": 11 }),
    row.position !== null && dot(x(row.position), y(row), BLUE, 2 + 8 * Math.sqrt(row.frequency / most)),
    neighbours(row),
  ]);
  return canvas(width, height, "Time line", guides, label("neighbours", right + 8, ROW / 2, { fill: SOFT }), path, periods);
}
