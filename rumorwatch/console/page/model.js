// The model's dialog: how it is doing, teaching it, and going back.
import { send } from "./api.js";
import { lineChart } from "./chart.js";
import { byId, fill, html, setText } from "./dom.js";
import { figure } from "./header.js";
import { count, plural, score, sentence } from "./words.js";

const THRESHOLDS = { model: "the model's", feed: "the feed's", option: "fixed" };

export function showModel({ model, threshold, curve, rumor, harmless, simulated, lesson, can_go_back: canGoBack }) {
  setText(byId("model-name"), model ?? "");
  fill(byId("model-facts"), [threshold, rumor, harmless], () => [
    threshold && figure("Threshold", score(threshold.value), THRESHOLDS[threshold.source]),
    figure("Graded", count(rumor.judged + harmless.judged)),
    figure("Of those, in the random sample", count(rumor.sampled + harmless.sampled)),
  ]);
  const points = curve.map(({ retweets, accuracy, graded }) => ({
    x: retweets,
    y: accuracy,
    title: `${accuracy.toFixed(3)} at ${plural(retweets, "retweet")}, over ${plural(graded, "cascade")}`,
  }));
  fill(byId("curve"), points, () => points.length > 0 && lineChart({ name: "Accuracy against retweet count", points, height: 104 }));
  const caveat = simulated ? "The posts are simulated, so this says nothing about accuracy." : "It counts every verdict, so it leans toward alerts.";
  setText(byId("curve-note"), points.length ? caveat : "The curve starts with the first verdict.");
  showLesson(lesson);
  byId("go-back").hidden = !canGoBack;
}

function showLesson(lesson) {
  fill(byId("lesson"), lesson, describe);
  byId("insist").hidden = lesson.state !== "declined";
  byId("teach").disabled = byId("go-back").disabled = lesson.state === "working";
}

function describe({ state, verdicts, progress, reason }) {
  const learned = `It learned from ${plural(verdicts ?? 0, "verdict")}`;
  const said = {
    working: "Working…",
    taught: `${learned}, and is now at work.`,
    declined: `${learned}, but is not in use, since ${reason}.`,
    restored: "The previous model is at work again.",
    failed: reason && sentence(reason),
  }[state];
  return said && [html("p", { class: reason ? "trouble" : "" }, said), progress && comparison(progress)];
}

function comparison({ before, after }) {
  const row = (tag, ...cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const share = (part, whole) => (whole ? `${count(part)} of ${count(whole)}` : "–");
  const standing = (name, { threshold, sampled, auc }) =>
    row("td", name, share(sampled.caught, sampled.rumors), share(sampled.false_alarms, sampled.harmless), ...[auc, threshold].map((value) => (value === null ? "–" : score(value))));
  return [
    html("table", {}, row("th", "", "Rumors caught", "False alarms", "AUC", "Threshold"), standing("Before", before), standing("After", after)),
    html("p", { class: "note" }, "Each verdict is scored as if it had not been learned. The first two columns count the random sample. The AUC needs ten rumors and ten others."),
  ];
}

function start(path, body) {
  showLesson({ state: "working" });
  send(path, body).catch((error) => showLesson({ state: "failed", reason: error.message }));
}

byId("teach").onclick = () => start("teach");
byId("insist").onclick = () => start("teach", { even_if_worse: true });
byId("go-back").onclick = () => start("go-back");
