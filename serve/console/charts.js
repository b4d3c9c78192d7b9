// Line charts and bars.
import { el, shown } from "./dom.js";

const COLOURS = ["#1f6fb2", "#d9730d", "#2e8b57", "#8e5bb5", "#c23b3b", "#17a2b8", "#8c6d31", "#d667b0"];
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [500, 230, 52, 22, 10, 38];
const MOST_POINTS = 400;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

/** About five round numbers that span the values. */
function ticks(values) {
  const spanned = new Set(values).size > 1 ? values : [0, ...values];
  const [low, high] = [Math.min(...spanned), Math.max(...spanned)];
  const rough = Math.max((high - low || 1) / 5, values.every(Number.isInteger) ? 1 : 1e-6);
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.max(Math.ceil(high / step - 1e-9) - first, 1) + 1;
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(10)));
}

const thinned = (points) => points.filter((_, at) => (points.length - 1 - at) % Math.ceil(points.length / MOST_POINTS) === 0);

/** `series` lists [name, points], and a point is [x, y]. `band` lists [x, low, high]. */
export function lineChart(title, xName, series, band = []) {
  const known = (points) => thinned(points.filter(([, y]) => Number.isFinite(y)));
  const lines = series.map(([name, points], at) => [name, known(points), COLOURS[at % COLOURS.length]]);
  const outline = [...band.map(([x, low]) => [x, low]), ...band.map(([x, , high]) => [x, high]).reverse()];
  const all = [...lines.flatMap(([, points]) => points), ...outline];
  if (!all.length) return null;
  const [xs, ys] = [0, 1].map((axis) => ticks(all.map((point) => point[axis])));
  const xAt = (x) => LEFT + ((x - xs[0]) / (xs.at(-1) - xs[0])) * (WIDTH - LEFT - RIGHT);
  const yAt = (y) => HEIGHT - BOTTOM - ((y - ys[0]) / (ys.at(-1) - ys[0])) * (HEIGHT - TOP - BOTTOM);
  const placed = (points) => points.map(([x, y]) => `${xAt(x)},${yAt(y)}`).join(" ");
  const text = (x, y, anchor, content) => shape("text", { x, y, "text-anchor": anchor }, String(content));
  const drawing = shape(
    "svg",
    { role: "img", "aria-label": title, width: WIDTH, viewBox: `0 0 ${WIDTH} ${HEIGHT}` },
    ys.map((y) => shape("path", { d: `M${LEFT} ${yAt(y)}H${WIDTH - RIGHT}`, stroke: "#e6eaef" })),
    ys.map((y) => text(LEFT - 6, yAt(y) + 4, "end", y)),
    xs.map((x) => text(xAt(x), HEIGHT - BOTTOM + 16, "middle", x)),
    text((LEFT + WIDTH) / 2, HEIGHT - 4, "middle", xName),
    shape("polygon", { points: placed(outline), fill: COLOURS[1], "fill-opacity": 0.16 }),
    lines.flatMap(([, points, colour]) => [
      shape("polyline", { points: placed(points), fill: "none", stroke: colour, "stroke-width": 2 }),
      ...(points.length < 40 ? points : []).map(([x, y]) => shape("circle", { cx: xAt(x), cy: yAt(y), r: 2.5, fill: colour })),
    ]),
  );
  const keys = lines.filter(([name, points]) => name && points.length);
  const legend = keys.map(([name, , colour]) => el("span", { style: `color: ${colour}` }, `● ${name}`));
  return el("figure", {}, el("figcaption", {}, el("strong", {}, title), legend), drawing);
}

/** `entries` lists [name, value]. A bar of full length stands for `most`. */
export function bars(entries, most = Math.max(...entries.map(([, value]) => Math.abs(value)))) {
  const bar = (value) => el(value < 0 ? "i.against" : "i", { style: `width: ${(100 * Math.abs(value)) / (most || 1)}%` });
  const parts = ([name, value]) => [el("span", {}, shown(name)), bar(value), el("span.soft", {}, value.toFixed(3))];
  return el("div.bars", {}, entries.map(parts));
}
