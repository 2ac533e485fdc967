// The story around the post: its fact-checks, its other posts, its reach, and the post's replies.
import { send } from "./api.js";
import { reachChart } from "./chart.js";
import { button, byId, fill, html, isWebLink, outLink, setText } from "./dom.js";
import { confirmLabel } from "./judging.js";
import { labelOf } from "./list.js";
import { reportFailure } from "./notices.js";
import { linkTo } from "./route.js";
import { LABELS, age, badge, count, date, duration, listed, plural } from "./words.js";

const DEEPEST = 4;

export function showStory({ id, story, replies, retweets, graph, source }) {
  byId("checked").hidden = !story.fact_checks.length;
  fill(byId("fact-checks"), story.fact_checks, (matches) => matches.map(factCheck));

  const isAlone = story.size === 1;
  setText(byId("story-title"), isAlone ? "No other post is in this story" : `${plural(story.size, "post")} in this story`);
  byId("story").classList.toggle("alone", isAlone);
  fill(byId("members"), [id, story.cascades], () => !isAlone && story.cascades.map((row) => member(row, row.id === id)));
  byId("more-members").hidden = story.cascades.length >= story.size;

  setText(byId("reach-note"), plural(story.retweets, "retweet"));
  fill(byId("reach"), story.reach, reachChart);

  const doubts = replies.filter((each) => each.doubts).length;
  const kept = graph.size - 1 < retweets && `from the first ${count(graph.size - 1)} retweets`;
  setText(byId("replies-note"), listed(replies.length ? count(replies.length) : "none", doubts && `${count(doubts)} with doubts, first`, kept));
  fill(byId("replies"), replies, () => replies.map((each) => reply(each, source)));
}

function factCheck({ claim, title, label, rating, publisher, url, sure }) {
  return html(
    "li",
    {},
    html("span", { dir: "auto" }, outLink(url, claim)),
    title && html("span", { class: "note", dir: "auto" }, title),
    html(
      "span",
      { class: "facts" },
      html("bdi", {}, listed(publisher, sure ? "the same claim" : "may be the same claim")),
      badge(label, rating ?? LABELS[label], sure),
    ),
  );
}

function member(row, isOpen) {
  const { id, verdict, inherited } = row;
  function remove({ target }) {
    target.disabled = true;
    send("detach", { cascade_id: id }).catch((error) => {
      target.disabled = false;
      reportFailure("The post was not removed from its story", error);
    });
  }
  const mayConfirm = !isOpen && !verdict && inherited && !inherited.sure;
  return html(
    "li",
    { "data-id": id },
    html("a", { class: "preview", dir: "auto", href: linkTo({ cascade: id }), "aria-current": isOpen }, row.preview ?? id),
    html(
      "span",
      { class: "facts" },
      html("bdi", {}, listed(row.author, plural(row.retweets, "retweet"), age(row.time))),
      labelOf(row),
      mayConfirm && button("Confirm", () => confirmLabel(id, inherited.label), "quiet"),
      button("Remove", remove, "quiet"),
    ),
  );
}

function reply({ kind, user_id: user, handle, time, text, url, depth, doubts, answers }, source) {
  const when = source ? `${duration(Math.max(time - source.time, 0))} later` : date(time);
  return html(
    "li",
    { "data-depth": Math.min(depth, DEEPEST) },
    html(
      "span",
      { class: "facts" },
      html("bdi", { title: date(time) }, listed(handle ? `@${handle}` : user, kind === "quote" && "quoted it", when)),
      doubts && html("span", { class: "badge warm" }, "Doubt"),
      isWebLink(url) && outLink(url, "Open ↗"),
    ),
    answers && html("span", { class: "note preview", dir: "auto" }, `In answer to: ${answers}`),
    html("p", { dir: "auto" }, text),
  );
}
