// The bar of verdicts: giving one, undoing one, and showing how it stands.
import { byId, setText } from "./dom.js";
import { rowOf, ticketOf } from "./list.js";
import { dropRefused, showNotices } from "./notices.js";
import { add, entries, entriesOn, openOutbox } from "./outbox.js";
import { go } from "./route.js";
import { LABELS } from "./words.js";

let you = null;
// The cascade on the screen: its id, its verdict, and the time of the verdict that the reviewer
// knows of. One that comes while they read does not count as seen, so replacing it takes a yes.
let open = null;
const given = []; // This page's recorded verdicts, for Undo: { cascade_id, time }.

export function startJudging(reviewer, onRecorded) {
  you = reviewer;
  openOutbox(reviewer, {
    onChange: () => [showBar(), showNotices()],
    onSettled({ cascade_id, undo, label }, seen) {
      forget(cascade_id);
      if (!undo) given.push({ cascade_id, time: seen });
      const verdict = undo ? null : { label, reviewer, time: seen };
      if (rowOf(cascade_id)) rowOf(cascade_id).verdict = verdict;
      if (open?.id === cascade_id) Object.assign(open, { seen, verdict });
      onRecorded();
    },
  });
}

// Call it as soon as a cascade is chosen, so that a verdict need not wait for it to load.
export function readyToJudge(id) {
  if (byId("reasons").contains(document.activeElement)) document.activeElement.blur();
  const row = rowOf(id);
  open = id ? { id, verdict: row?.verdict, seen: row && (row.verdict?.time ?? 0), ticket: ticketOf(id) } : null;
  byId("reasons").reset();
  showBar();
}

export function noteVerdict(verdict) {
  if (!open.hasLoaded && verdict?.reviewer === you) {
    byId("note").value ||= verdict.note ?? "";
    byId("source").value ||= verdict.url ?? "";
  }
  open.hasLoaded = true;
  open.verdict = verdict;
  open.seen ??= verdict?.time ?? 0;
  showBar();
}

export function judge(label) {
  if (!open || !you) return;
  const { id } = open;
  // To judge again, with the notice of a conflict on the screen, is to say yes.
  const rival = entriesOn(id)[0]?.refusal?.rival;
  if (rival) open.seen = rival.time;
  dropRefused(id);
  const [note, url] = [byId("note").value, byId("source").value];
  add({ cascade_id: id, reviewer: you, label, note, url, expects: open.seen ?? 0, ticket: open.ticket ?? ticketOf(id) });
}

// For a cascade of the story that has no verdict, and is not the one being read.
export const confirmLabel = (id, label) => add({ cascade_id: id, reviewer: you, label, expects: 0 });

export function undo() {
  const last = undoable();
  if (!last) return;
  const id = last.cascade_id;
  if (entriesOn(id)[0]?.refusal) dropRefused(id);
  else add({ cascade_id: id, reviewer: you, undo: true, expects: last.time });
  if (id !== open?.id) go({ cascade: id }, { replace: true });
}

// The reviewer's verdict on the open cascade, or else their latest.
function undoable() {
  const own = open?.verdict?.reviewer === you ? [{ cascade_id: open.id, time: open.verdict.time }] : [];
  const candidates = [...given, ...entries, ...own, ...entriesOn(open?.id)];
  return candidates.findLast((each) => !entriesOn(each.cascade_id).at(-1)?.undo);
}

function forget(id) {
  given.splice(0, given.length, ...given.filter((each) => each.cascade_id !== id));
}

function showBar() {
  byId("bar").hidden = !open;
  if (!open) return;
  const { verdict } = open;
  const waiting = entriesOn(open.id);
  const isRefused = Boolean(waiting[0]?.refusal);
  for (const button of byId("verdicts").children) {
    const { label } = button.dataset;
    button.setAttribute("aria-pressed", !isRefused && label === waiting.at(-1)?.label ? "mixed" : label === verdict?.label);
  }
  const by = verdict?.reviewer && verdict.reviewer !== you ? `, by ${verdict.reviewer}` : "";
  const recorded = verdict ? `Recorded: ${LABELS[verdict.label]}${by}` : "";
  setText(byId("verdict-note"), isRefused ? "Not recorded" : waiting.length ? "Saving…" : recorded);
  byId("verdict-note").classList.toggle("trouble", isRefused);
  byId("undo").disabled = !undoable();
}

const ownLabel = () => entriesOn(open.id).at(-1)?.label ?? (open.verdict?.reviewer === you && open.verdict.label);

for (const button of byId("verdicts").children) button.onclick = () => judge(button.dataset.label);
byId("undo").onclick = undo;
// A note that is written after the verdict is saved on leaving its field.
byId("reasons").onchange = () => open && ownLabel() && judge(ownLabel());

addEventListener("beforeunload", (event) => {
  if (entries.some((entry) => entry.time === undefined) && !byId("sign-in").open) event.preventDefault();
});
