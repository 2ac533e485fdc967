// The header: whether the page is live, and how well the alerts are doing.
import { byId, fill, html, setText } from "./dom.js";
import { count, percent, plural, shortCount } from "./words.js";

export const figure = (name, value, aside, title = "") =>
  html("div", { title }, html("dt", {}, name), html("dd", {}, value, aside && html("small", {}, aside)));

export function showActivity(text, isTrouble) {
  setText(byId("activity"), text);
  byId("activity").title = text;
  byId("activity").className = isTrouble ? "trouble" : "";
}

export function showHeader(status) {
  const { counts, watched, rumor, harmless, intervals, rejected } = status;
  showActivity(status.trouble ?? status.activity, status.trouble);
  document.title = counts.queue ? `(${count(counts.queue)}) rumorwatch` : "rumorwatch";
  byId("simulated").hidden = !status.simulated;
  for (const tab of byId("tabs").children) {
    if (tab.dataset.view in counts) tab.dataset.count = shortCount(counts[tab.dataset.view]);
  }
  fill(byId("totals"), [watched, rumor, harmless], () => [
    figure("Cascades watched", count(watched)),
    rate("Rumors caught", rumor, intervals.rumor, "rumor"),
    rate("False alarms", harmless, intervals.harmless, "harmless cascade"),
  ]);

  byId("rejected").hidden = !rejected.count;
  setText(byId("rejected"), `${plural(rejected.count, "row")} skipped`);
  const isCut = rejected.count > rejected.first.length;
  setText(byId("rejections-note"), isCut ? `the first ${rejected.first.length} of ${count(rejected.count)}` : "");
  fill(byId("rejected-rows"), rejected.first, (rows) => rows.map(([line, reason]) => html("li", {}, `Line ${line}: ${reason}`)));
}

function rate(name, { sampled_alerted: alerted, sampled }, interval, noun) {
  if (!interval) return figure(name, "no sample", null, "Only verdicts on cascades that were drawn at random can estimate this.");
  const title = `${count(alerted)} of ${plural(sampled, noun)} drawn at random alerted. The range is a 95% interval.`;
  return figure(name, percent(alerted / sampled), `${Math.round(100 * interval[0])}–${percent(interval[1])}`, title);
}
