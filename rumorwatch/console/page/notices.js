// What went wrong. A notice stays, whichever story is open, until it is mended or dismissed.
import { button, byId, fill, html } from "./dom.js";
import { add, discard, entries, entriesOn } from "./outbox.js";
import { go, route } from "./route.js";
import { LABELS, plural, sentence } from "./words.js";

const PATIENCE_MS = 3000;
const failures = new Set();

// For an action that is not tried again.
export function reportFailure(what, error) {
  failures.add(`${what}: ${error.message}`);
  showNotices();
}

export function dropRefused(id) {
  if (entriesOn(id)[0]?.refusal) entriesOn(id).forEach(discard);
}

export function showNotices() {
  const refused = entries.filter((entry) => entry.refusal);
  const isLate = (entry) => entry.problem || Date.now() - entry.made > PATIENCE_MS;
  const late = entries.filter((entry) => isLate(entry) && !entriesOn(entry.cascade_id)[0].refusal);
  const waiting = late.length > 0 && delay(late);
  fill(byId("notices"), [refused, waiting, [...failures], route().cascade], () => [
    refused.map(refusal),
    waiting && html("li", {}, html("strong", {}, `${plural(late.length, "verdict")} not recorded yet. `), waiting.why),
    [...failures].map((text) => notice(text, button("Dismiss", () => failures.delete(text) && showNotices()))),
  ]);
}

const notice = (text, ...buttons) => html("li", {}, text, html("menu", {}, buttons));

function delay(late) {
  const unsent = late.filter((entry) => entry.time === undefined);
  const problem = late.find((entry) => entry.problem)?.problem;
  const why = unsent.length
    ? `${sentence(problem ?? "The console is slow to answer")} This browser will keep trying.`
    : sentence(problem ?? "Safely sent, and waiting for a worker");
  return { count: late.length, why };
}

function refusal(entry) {
  const { cascade_id: id, refusal: { reason, rival } } = entry;
  const open = id !== route().cascade && button("Open it", () => go({ cascade: id }));
  const drop = (text) => button(text, () => dropRefused(id));
  if (entry.undo) return notice(`Your verdict was not undone. ${reason}`, open, drop("Dismiss"));
  if (rival === undefined) return notice(`“${LABELS[entry.label]}” was not recorded. ${reason}`, open, drop("Dismiss"));

  function insist() {
    const { reviewer, label, note, url, ticket } = entriesOn(id).findLast((each) => !each.undo);
    dropRefused(id);
    add({ cascade_id: id, reviewer, label, note, url, ticket, expects: rival?.time ?? 0 });
  }
  const theirs = rival ? `${rival.reviewer ?? "Someone"} judged it “${LABELS[rival.label]}” first` : "Another verdict came first";
  return notice(
    html("span", {}, html("strong", {}, `${theirs}. `), `Your “${LABELS[entry.label]}” was not recorded.`),
    open,
    drop("Keep theirs"),
    button("Replace it with mine", insist, "primary"),
  );
}
