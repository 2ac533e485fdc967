import { svg } from "./dom.js";
import { duration } from "./words.js";

const RADIUS = 250, HUB = 26;
const RINGS = [10, 60, 600, 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400];
const LEAST_RING_GAP = 36;

// The source is at the centre, and distance from it is time, on a logarithmic scale.
// With an alert, the retweets that led to it are marked.
export function drawGraph({ parents, turns, delays, users }, alert, handles) {
  const longest = Math.max(delays.at(-1), 1);
  const unit = Math.max(delays[Math.ceil((delays.length - 1) / 20)], 1);
  const radius = (delay) => HUB + ((RADIUS - HUB) * Math.log1p(delay / unit)) / Math.log1p(longest / unit);
  const at = (distance, turn) =>
    [Math.sin, Math.cos].map((side) => (distance * side(2 * Math.PI * turn)).toFixed(1));
  const place = (node) => at(node && radius(delays[node]), turns[node]);
  const isEarly = (node) => Boolean(alert) && delays[node] <= alert.elapsed_s;
  const named = alert?.evidence?.participants ?? {};
  const descendants = parents.map(() => 0);
  for (let node = parents.length - 1; node > 0; node--) descendants[parents[node]] += descendants[node] + 1;
  const dot = Math.min(Math.max(56 / Math.sqrt(parents.length), 2), 7);

  let inner = 0;
  const rings = RINGS.filter((delay) => {
    const fits = delay <= longest && radius(delay) - inner > LEAST_RING_GAP + (inner ? 0 : HUB);
    if (fits) inner = radius(delay);
    return fits;
  });

  function edge(node) {
    const parent = parents[node];
    const bend = parent ? at((radius(delays[parent]) + radius(delays[node])) / 2, turns[node]) : [0, 0];
    return `M${place(parent)}Q${bend} ${place(node)}`;
  }

  const nodes = parents.map((_, node) => node).reverse();
  const edges = (kind, wanted) =>
    svg("path", { class: `edges ${kind}`, d: nodes.filter((n) => n && wanted(n)).map(edge).join("") });

  function circle(node) {
    const [cx, cy] = place(node);
    const kind = node === 0 ? "source" : isEarly(node) ? "early" : "late";
    const isNamed = Object.hasOwn(named, users[node]) && isEarly(node);
    const r = node === 0 ? 11 : Math.min(dot + 0.55 * Math.sqrt(descendants[node]), 10) + (isNamed ? 1.5 : 0);
    const user = Object.hasOwn(handles, users[node]) ? `@${handles[users[node]]}` : users[node];
    const title = node ? `${user}, after ${duration(delays[node])}` : (user ?? "Source not seen");
    return svg("circle", { class: `node ${kind}${isNamed ? " named" : ""}`, cx, cy, r }, svg("title", {}, title));
  }

  const extent = RADIUS + 14;
  return svg(
    "svg",
    { viewBox: `${-extent} ${-extent} ${2 * extent} ${2 * extent}`, role: "img", "aria-label": "Diffusion graph" },
    rings.map((delay) => svg("circle", { class: "ring", r: radius(delay) })),
    edges("late direct", (node) => !isEarly(node) && !parents[node]),
    edges("late", (node) => !isEarly(node) && parents[node]),
    edges("early", isEarly),
    nodes.map(circle),
    rings.map((delay) => svg("text", { y: 4 - radius(delay), "text-anchor": "middle" }, duration(delay))),
  );
}
