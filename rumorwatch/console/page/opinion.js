// The model's view of a cascade. It stays folded away until there is a verdict, so that it sways
// nobody, and so that a cascade which was drawn at random looks like one that alerted.
import { lineChart } from "./chart.js";
import { byId, fill, html, setText } from "./dom.js";
import { drawGraph } from "./graph.js";
import { LABELS, count, duration, plural, score } from "./words.js";

const SIGNALS = {
  "source text": "What the post says",
  replies: "What the replies say",
  author: "Who posted it",
  participants: "Who passed it on",
  profiles: "The accounts' ages and followers",
  "timing and shape": "How fast and how deep it spread",
};

export function showOpinion(cascade) {
  const { graph, retweets, handles, checks, trained_on, resembled_text } = cascade;
  const isOpen = byId("opinion").open;
  const alert = isOpen ? cascade.alert : null;
  setText(byId("opinion-note"), isOpen ? "Hide" : "Best read after your verdict");
  fill(byId("evidence"), [isOpen, alert, checks, handles, trained_on, resembled_text], () => isOpen && opinion(cascade));
  fill(byId("graph"), [graph, alert, handles], () => drawGraph(graph, alert, handles));
  const drawn = graph.parents.length - 1;
  setText(byId("graph-note"), drawn < retweets ? `first ${count(drawn)} of ${count(retweets)}` : plural(drawn, "retweet"));
}

function opinion({ alert, checks, handles, trained_on: trainedOn, resembled_text: text }) {
  const points = checks.map((check) => ({
    x: check.retweets,
    y: check.score,
    marked: check.retweets === alert?.retweets,
    title: `${score(check.score)} at ${plural(check.retweets, "retweet")}`,
  }));
  const summary = alert
    ? `It alerted at ${plural(alert.retweets, "retweet")}, ${duration(alert.elapsed_s)} after the post. ` +
      `Its score of ${score(alert.score)} passed the threshold of ${score(alert.threshold)}.`
    : `It has not alerted. Its highest score is ${score(Math.max(...checks.map((check) => check.score)))}.`;
  return [
    html("p", {}, summary),
    alert && evidence(alert.evidence ?? {}, handles, text),
    html("h3", {}, "Score by retweets"),
    lineChart({ name: "Score against retweet count", points, height: 120, threshold: alert?.threshold }),
    alert && html("p", { class: "note" }, "In the graph, the retweets before the alert are red, and those accounts have a ring."),
    trainedOn && html("p", { id: "trained-on", class: "note" }, "The model was trained on this cascade, so its checks are not graded."),
  ];
}

function evidence({ signals = {}, participants = {}, resembles }, handles, text) {
  const heaviest = Math.max(...Object.values(signals), ...Object.values(participants));
  function bars(title, weights, nameOf) {
    const rows = Object.entries(weights).sort((a, b) => b[1] - a[1]).map(([name, weight]) =>
      html(
        "li",
        { title: `Without it, the odds of a rumor are ${Math.exp(weight).toFixed(1)} times lower` },
        html("bdi", {}, nameOf(name)),
        html("progress", { max: heaviest, value: weight }),
      ),
    );
    return rows.length ? [html("h3", {}, title), html("ul", { class: "bars" }, rows)] : [];
  }
  const parts = [
    ...bars("What raised the score", signals, (name) => SIGNALS[name] ?? name),
    ...bars("The accounts that weighed most", participants, (id) => (Object.hasOwn(handles, id) ? `@${handles[id]}` : id)),
  ];
  if (resembles) {
    const which = text ? "this post, which was judged" : "a post that the model learned from, labelled";
    parts.push(html("p", {}, `It resembles ${which} “${LABELS[resembles.label]}”.`), text && html("blockquote", { dir: "auto" }, text));
  }
  return parts.length ? parts : html("p", { class: "note" }, "No one part of the cascade explains the score.");
}
