// Ties the parts together: the address, the keys, and the refreshing.
import { askForToken, givenName, showAccount } from "./account.js";
import { ask } from "./api.js";
import { showBeat } from "./desk.js";
import { byId } from "./dom.js";
import { showActivity, showHeader } from "./header.js";
import { judge, startJudging, undo } from "./judging.js";
import { clearList, followRoute, loadMore, nextId, previousId, refreshList, showReaders } from "./list.js";
import { showModel } from "./model.js";
import { pump } from "./outbox.js";
import { closeReader, openCascade, openId, openStory, refreshReader } from "./reader.js";
import { go, route } from "./route.js";

const REFRESH_MS = 2000;
const OUTBOX_MS = 700;
const WINDOW = (sessionStorage["rumorwatch-window"] ??= String(Math.random())); // A reload keeps its seat.
const phone = matchMedia("(max-width: 800px)");

let you = null;
let isCaughtUp = false;

// The header tells of any failure, since its own request fails with the rest.
const quietly = (job) => job.catch((error) => error.name === "Error" || reportError(error));

async function visit() {
  let status;
  try {
    status = await ask("visit", { window: WINDOW, reviewer: givenName, story: openStory() });
  } catch (error) {
    if (error.status === 401) askForToken();
    return showActivity(error.status === 401 ? "Signed out" : error.message, true);
  }
  showHeader(status);
  showAccount(status.you);
  showModel(status);
  if (showBeat(status.beat)) sortAgain();
  showReaders(status.readers);
  if (you === null) {
    startJudging((you = status.you.name), refresh);
    setInterval(pump, OUTBOX_MS);
  }
  const wasCaughtUp = isCaughtUp;
  isCaughtUp = status.caught_up;
  if (!isCaughtUp) {
    // What is on the screen may have been deleted while the console was away.
    clearList(status.trouble ?? "");
    closeReader(status.trouble ?? "");
  } else if (!wasCaughtUp) {
    show();
  }
}

async function refresh() {
  if (!isCaughtUp) return;
  await Promise.all([quietly(refreshList()), refreshReader()]);
  if (route().cascade || phone.matches) return;
  const first = nextId(you) ?? nextId(you, { evenIfTaken: true });
  if (first) go({ cascade: first }, { replace: true });
}

function show() {
  const { cascade } = route();
  const isOtherList = followRoute();
  document.body.classList.toggle("reading", cascade !== "");
  if (!isCaughtUp) return;
  const isOtherCascade = cascade !== openId();
  if (!cascade) closeReader();
  else if (isOtherCascade) openCascade(cascade);
  if (isOtherList || !byId("rows").firstChild) refresh();
  else refreshReader();
  if (isOtherCascade) visit();
}

async function next() {
  const from = route().cascade;
  if (!nextId(you)) await quietly(loadMore());
  const id = nextId(you) ?? nextId(you, { evenIfTaken: true });
  if (id && from === route().cascade) go({ cascade: id }, { replace: true });
}

function previous() {
  if (previousId()) go({ cascade: previousId() }, { replace: true });
}

function sortAgain() {
  clearList();
  go({ cascade: "" }, { replace: true });
}

for (const tab of byId("tabs").children) {
  tab.onclick = () => [clearList(), go({ view: tab.dataset.view, search: "", cascade: "" })];
}
byId("search").oninput = ({ target }) => go({ search: target.value, cascade: "" }, { replace: route().search !== "" });
byId("order").onchange = ({ target }) => [target.blur(), go({ order: target.value, cascade: "" })];
byId("fresh").onclick = sortAgain;
byId("more").onclick = () => quietly(loadMore());
byId("next").onclick = next;
byId("previous").onclick = previous;
byId("to-list").onclick = () => go({ cascade: "" });
for (const opener of document.querySelectorAll("[data-opens]")) {
  const dialog = byId(opener.dataset.opens);
  opener.onclick = () => [dialog.showModal(), dialog.dispatchEvent(new Event("opened"))];
}
for (const closer of document.querySelectorAll("[data-closes]")) closer.onclick = () => closer.closest("dialog").close();

const KEYS = new Map([
  ["j", next],
  ["k", previous],
  ["u", undo],
  ["r", sortAgain],
  ["/", () => byId("search").select()],
  ["n", () => byId("note").focus()],
  ...[...byId("verdicts").children].map((button, place) => [`${place + 1}`, () => judge(button.dataset.label)]),
]);

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  if (target.matches("input")) {
    if (key !== "Enter" && key !== "Escape") return;
    event.preventDefault();
    return target.blur();
  }
  const action = KEYS.get(key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || action === next || action === previous) action();
});

addEventListener("hashchange", show);

async function repeat(job) {
  for (;;) {
    await job();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

show();
repeat(visit);
repeat(refresh);
