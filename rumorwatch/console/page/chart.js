import { svg } from "./dom.js";
import { date, duration, shortCount } from "./words.js";

const WIDTH = 380;
const LEFT = 34, RIGHT = 14, TOP = 10, BOTTOM = 22;
const MOST_DOTS = 40;

// A value from 0 to 1 against retweets. Each point is { x, y, title, marked }.
export function lineChart({ name, points, height, threshold }) {
  const last = Math.max(points.at(-1).x, 10);
  const lowest = Math.min(...points.map((point) => point.y), threshold ?? 1);
  const floor = [0.9, 0.8, 0.5].find((level) => lowest >= level + 0.02) ?? 0;
  const x = (value) => LEFT + ((WIDTH - LEFT - RIGHT) * value) / last;
  const y = (value) => TOP + ((height - TOP - BOTTOM) * (1 - value)) / (1 - floor);
  const level = (value, kind) =>
    svg("line", { class: kind, x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) });
  const step = [2, 5, 10, 20, 50, 100].find((size) => last / size <= 6) ?? Math.ceil(last / 5);

  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": name },
    [floor, (floor + 1) / 2, 1].flatMap((value) => [
      level(value, "grid"),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)),
    ]),
    Array.from({ length: Math.floor(last / step) + 1 }, (_, n) =>
      svg("text", { x: x(n * step), y: height - 5, "text-anchor": "middle" }, n * step),
    ),
    threshold !== undefined && level(threshold, "threshold"),
    svg("polyline", { points: points.map((point) => `${x(point.x)},${y(point.y)}`).join(" ") }),
    points.map((point) =>
      svg(
        "circle",
        {
          class: point.marked ? "marked" : "",
          cx: x(point.x),
          cy: y(point.y),
          r: point.marked ? 5 : points.length > MOST_DOTS ? 1.2 : 2.6,
        },
        svg("title", {}, point.title),
      ),
    ),
  );
}

// Retweets so far against time. Each point is [time, retweets].
export function reachChart(points) {
  const height = 120;
  const [[first], [last, total]] = [points[0], points.at(-1)];
  const x = (place) => LEFT + ((WIDTH - LEFT - RIGHT) * place) / (points.length - 1);
  const y = (value) => TOP + (height - TOP - BOTTOM) * (1 - value / Math.max(total, 1));
  const line = points.map(([, retweets], place) => `${x(place)},${y(retweets)}`).join(" ");
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": "Retweets against time" },
    [0, total].flatMap((value) => [
      svg("line", { class: "grid", x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, shortCount(value)),
    ]),
    svg("polygon", { points: `${LEFT},${y(0)} ${line} ${WIDTH - RIGHT},${y(0)}` }),
    svg("polyline", { points: line }),
    svg("text", { x: LEFT, y: height - 5 }, date(first)),
    svg("text", { x: WIDTH - RIGHT, y: height - 5, "text-anchor": "end" }, `${duration(last - first)} later`),
  );
}
