// Verdicts and undos on their way to the log. Each is kept in this browser, and tried again, until
// the stream shows what became of it. Those on one cascade go in turn.
import { get, send } from "./api.js";

const PREFIX = "rumorwatch-outbox ";
const FINAL_STATUSES = [400, 403, 404, 413];

// Each is { key, reviewer, cascade_id, made, expects, and `undo` or the verdict's fields }. It gains
// `time` once it is sent, `problem` while it is held up, and `refusal` if it needs a person.
export const entries = [];
const busy = new Set();
let listener;

export function openOutbox(reviewer, callbacks) {
  listener = callbacks;
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const kept = keys.map((key) => JSON.parse(localStorage.getItem(key)));
  entries.push(...kept.filter((entry) => entry.reviewer === reviewer).sort((a, b) => a.made - b.made));
}

export function add(fields) {
  const made = Math.max(Date.now(), (entries.at(-1)?.made ?? 0) + 1);
  const entry = { ...fields, made, key: `${PREFIX}${made} ${Math.random()}` };
  entries.push(entry);
  save(entry);
  pump();
}

export function discard(entry) {
  if (entries.includes(entry)) entries.splice(entries.indexOf(entry), 1);
  localStorage.removeItem(entry.key);
  listener.onChange();
}

export const entriesOn = (id) => entries.filter((entry) => entry.cascade_id === id);

export function pump() {
  for (const entry of entries) {
    if (entriesOn(entry.cascade_id)[0] === entry && !entry.refusal && !busy.has(entry)) attempt(entry);
  }
  listener.onChange();
}

function save(entry) {
  if (entries.includes(entry)) localStorage.setItem(entry.key, JSON.stringify(entry));
}

async function attempt(entry) {
  busy.add(entry);
  try {
    await advance(entry);
    entry.problem = undefined;
  } catch (error) {
    if (FINAL_STATUSES.includes(error.status)) entry.refusal = { reason: error.message };
    else entry.problem = error.message;
  }
  busy.delete(entry);
  save(entry);
  listener.onChange();
}

async function advance(entry) {
  const { cascade_id, reviewer, undo } = entry;
  const outcomeAt = (time) => get("outcome", { cascade_id, reviewer, time });
  if (entry.time === undefined) {
    try {
      if (undo) await send("undo", { cascade_id, reviewer, time: entry.expects });
      entry.time = undo ? entry.expects : (await send("verdicts", entry)).time;
      save(entry);
    } catch (error) {
      if (error.status !== 409) throw error;
      entry.refusal = { reason: error.message, rival: (await outcomeAt(0)).in_force };
      return;
    }
  }
  const { outcome, in_force: inForce } = await outcomeAt(entry.time);
  if (outcome === "withdrawn" || (outcome === "accepted" && !undo)) {
    settle(entry, undo ? (inForce?.time ?? 0) : entry.time);
  } else if (outcome === "conflict" || (undo && inForce?.time !== entry.time)) {
    entry.refusal = { reason: "Another verdict came first.", rival: inForce };
  }
}

// `seen` is the time of the verdict that its reviewer now knows to be in force.
function settle(entry, seen) {
  for (const later of entriesOn(entry.cascade_id)) save(Object.assign(later, { expects: seen }));
  listener.onSettled(entry, seen);
  discard(entry);
  pump();
}
