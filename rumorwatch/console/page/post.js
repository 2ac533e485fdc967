// The post that is being read: its author, text and links, and the verdicts that bear on it.
import { button, byId, fill, html, isWebLink, outLink, setText } from "./dom.js";
import { judge } from "./judging.js";
import { linkTo } from "./route.js";
import { LABELS, badge, date, duration, listed, plural } from "./words.js";

const LONG_TEXT = 400;
const OUTCOMES = { conflict: "refused, since another came first", outranked: "outranked", withdrawn: "undone" };

// What a row of the list knows, while the rest loads.
export function showPreview(row) {
  const source = row && { user_id: row.author, time: row.time, text: row.preview };
  showPost({ source, history: [] }, row?.preview ? null : "Loading…");
}

export function showPost({ source, history, verdict, inherited, flag, dataset_label: key }, absence) {
  absence ??= source ? "The post has no text, or it was deleted." : "The source post has not arrived.";
  fill(byId("byline"), source, (post) => post && byline(post));
  setText(byId("text"), source?.text ?? absence);
  byId("text").className = source?.text ? (source.text.length > LONG_TEXT ? "long" : "") : "note";
  fill(byId("links"), source?.links ?? [], (links) => links.map((link) => html("li", {}, outLink(link))));
  fill(byId("standing"), [Boolean(verdict), inherited, flag, key], () => [
    !verdict && flag?.fact_check && debunking(flag),
    !verdict && inherited && inheritance(inherited),
    key && html("p", { "data-label": key }, "The dataset's label: ", html("strong", {}, LABELS[key])),
  ]);
  const reviews = history.length || !verdict ? history : [{ verdict, outcome: "accepted" }];
  fill(byId("history"), [reviews, verdict], () => reviews.toReversed().map((each) => review(each, verdict)));
}

function byline({ user_id: user, handle, time, url, profile }) {
  const { followers, created_at: created, verified } = profile ?? {};
  const facts = listed(
    date(time),
    verified && "verified",
    followers !== undefined && plural(followers, "follower"),
    created !== undefined && `account ${duration(Math.max(time - created, 0))} old`,
  );
  return [
    html("bdi", { class: "author", title: user }, handle ? `@${handle}` : user),
    html("span", {}, facts),
    isWebLink(url) && outLink(url, "Open the post ↗"),
  ];
}

const debunking = ({ publisher, claim, url }) =>
  html("p", { class: "hot" }, html("strong", {}, `Debunked by ${publisher ?? "a fact-check"}: `), outLink(url, claim));

function inheritance({ cascade_id: id, label, sure }) {
  return html(
    "p",
    { "data-label": label },
    html("strong", {}, `${sure ? "Inherited" : "Suggested"}: ${LABELS[label]}. `),
    "Nobody has judged this post. The label is that of ",
    html("a", { href: linkTo({ cascade: id }) }, sure ? "a near copy" : "another in its story"),
    ". ",
    label !== "rumor" && button("Confirm", () => judge(label), "quiet"),
  );
}

function review({ verdict, outcome }, inForce) {
  const stands = inForce && verdict.time === inForce.time && verdict.reviewer === inForce.reviewer;
  const fate = !stands && (OUTCOMES[outcome] ?? "replaced");
  return html(
    "li",
    { class: stands ? "" : "void" },
    badge(verdict.label),
    html("bdi", { class: "note" }, listed(verdict.reviewer ?? "No reviewer named", date(verdict.time), fate)),
    verdict.note && html("p", { dir: "auto" }, verdict.note),
    verdict.url && html("p", {}, outLink(verdict.url)),
  );
}
