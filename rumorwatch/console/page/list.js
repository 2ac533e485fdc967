// The list. Its rows keep their places until the reviewer asks for a new order, so that a key or
// a click never lands on another story than the one that was meant.
import { ask, get } from "./api.js";
import { byId, fill, html, setText } from "./dom.js";
import { linkTo, route } from "./route.js";
import { LABELS, age, badge, count, listed, plural, speed } from "./words.js";

const PAGE_ROWS = 50;
const MOST_ROWS = 1000;
const NEARBY_ROWS = 15;
const EMPTY = {
  queue: "Nothing needs a verdict. Stories appear here as they alert.",
  spreading: "Nothing is spreading now.",
  back: "No debunked claim is back.",
  judged: "No verdicts yet.",
  all: "No cascade has had a check yet.",
};

let held = new Map(); // By cascade id, in the order shown: { row, ticket, node }.
let asked = null;
let sorted = new Set(); // The rows that have their rightful places.
let limit = PAGE_ROWS;
let readers = new Map();
let generation = 0;

export const rowOf = (id) => held.get(id)?.row;
export const ticketOf = (id) => held.get(id)?.ticket;

export function clearList(note = "") {
  generation++;
  [held, sorted, limit] = [new Map(), new Set(), PAGE_ROWS];
  byId("rows").replaceChildren();
  byId("fresh").hidden = byId("more").hidden = true;
  setText(byId("list-note"), note);
}

// Returns whether the address asks for another list than the one shown, which is then cleared.
export function followRoute() {
  const { view, order, search, cascade } = route();
  for (const tab of byId("tabs").children) tab.setAttribute("aria-pressed", !search && tab.dataset.view === view);
  if (byId("search").value !== search) byId("search").value = search;
  byId("order").value = order;
  byId("order").hidden = view !== "queue" || search !== "";
  for (const [id, { node }] of held) node.setAttribute("aria-current", id === cascade);
  held.get(cascade)?.node.scrollIntoView({ block: "nearest" });
  const isOther = JSON.stringify(asked) !== JSON.stringify({ view, order, search });
  asked = { view, order, search };
  if (isOther) clearList();
  return isOther;
}

export async function refreshList() {
  const started = generation;
  const nearby = nearbyIds();
  const [fresh, current] = await Promise.all([
    get("stories", { ...asked, limit: PAGE_ROWS }),
    nearby.length ? ask("rows", { ids: nearby }) : { rows: [] },
  ]);
  if (started !== generation) return;
  const found = new Map(current.rows.map((row) => [row.id, row]));
  for (const id of nearby) update(found.get(id) ?? { ...rowOf(id), preview: "This cascade has expired." });
  const isFirst = !held.size;
  append(fresh.rows, isFirst, limit);
  // A row that has only moved up from below the page, as others were judged, is not news.
  const last = fresh.rows.findLastIndex((row) => sorted.has(row.id) && !row.verdict);
  const news = fresh.rows.slice(0, last < 0 ? undefined : last).filter((row) => !sorted.has(row.id));
  setText(byId("fresh"), `Sort in ${count(news.length)} new`);
  byId("fresh").hidden = !news.length;
  if (limit === PAGE_ROWS) byId("more").hidden = fresh.rows.length < PAGE_ROWS;
  if (!held.size) setText(byId("list-note"), asked.search ? "No post matches." : EMPTY[asked.view]);
}

export async function loadMore() {
  const started = generation;
  const wanted = Math.min(limit + PAGE_ROWS, MOST_ROWS);
  const { rows } = await get("stories", { ...asked, limit: wanted });
  if (started !== generation) return;
  limit = wanted;
  append(rows, true, Infinity);
  byId("more").hidden = rows.length < limit || limit === MOST_ROWS;
  if (rows.length === MOST_ROWS) setText(byId("list-note"), "Search to find the rest.");
}

export function showReaders(byStory) {
  readers = new Map(byStory);
  for (const id of nearbyIds()) update(rowOf(id));
}

export function previousId() {
  const ids = [...held.keys()];
  return ids[ids.indexOf(route().cascade) - 1];
}

// In the queue, it passes over what a colleague has open or has judged.
export function nextId(you, { evenIfTaken = false } = {}) {
  const rows = [...held.values()].map((each) => each.row);
  const later = rows.slice(rows.findIndex((row) => row.id === route().cascade) + 1);
  const isTaken = (row) => readers.has(row.story) || (row.verdict && row.verdict.reviewer !== you);
  const steers = asked.view === "queue" && !asked.search && !evenIfTaken;
  return later.find((row) => !(steers && isTaken(row)))?.id;
}

function append(rows, isSorted, room) {
  for (const row of rows) {
    if (!held.has(row.id) && held.size < room) {
      const node = html("a", { href: linkTo({ cascade: row.id }), "aria-current": row.id === route().cascade });
      byId("rows").append(html("li", { "data-id": row.id }, node));
      held.set(row.id, { ticket: row.ticket, node });
      setText(byId("list-note"), "");
    }
    if (held.has(row.id)) update(row);
    if (isSorted) sorted.add(row.id);
  }
}

// Those in view, and those that a few keys would reach.
function nearbyIds() {
  const ids = [...held.keys()];
  const { scrollTop, clientHeight } = byId("scroller");
  const height = byId("rows").firstChild?.offsetHeight || Infinity;
  const around = (first, last) => ids.slice(Math.max(first - NEARBY_ROWS, 0), last + NEARBY_ROWS);
  const selected = ids.indexOf(route().cascade);
  return [...new Set([...around(scrollTop / height, (scrollTop + clientHeight) / height), ...around(selected, selected)])];
}

function update(row) {
  const entry = held.get(row.id);
  entry.row = row;
  entry.node.classList.toggle("settled", Boolean(row.verdict));
  const isOfStories = !asked.search && !["judged", "all"].includes(asked.view);
  const facts = isOfStories
    ? listed(row.story_size > 1 && plural(row.story_size, "post"), plural(row.story_retweets, "retweet"), speed(row.speed) || age(row.time))
    : listed(row.author, plural(row.retweets, "retweet"), age(row.time));
  const names = readers.get(row.story);
  fill(entry.node, [row.preview, row.verdict, row.inherited, row.flagged, facts, names], () => [
    html("span", { class: "preview", dir: "auto" }, row.preview ?? row.id),
    html(
      "span",
      { class: "facts" },
      html("span", {}, facts),
      names && html("bdi", { class: "badge cool reader" }, `${names.join(", ")} reading`),
      labelOf(row),
    ),
  ]);
}

export function labelOf({ verdict, inherited, flagged }) {
  if (verdict) return badge(verdict.label);
  if (inherited?.sure) return badge(inherited.label, `${LABELS[inherited.label]}, inherited`);
  if (flagged) return badge("false", "Debunked");
  return inherited && badge(inherited.label, `${LABELS[inherited.label]}?`, false);
}
