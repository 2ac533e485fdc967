// Loads the cascade that the address names, and keeps it up to date.
import { get } from "./api.js";
import { byId, setText } from "./dom.js";
import { noteVerdict, readyToJudge } from "./judging.js";
import { rowOf } from "./list.js";
import { showOpinion } from "./opinion.js";
import { showPost, showPreview } from "./post.js";
import { showStory } from "./story.js";

const FIRST_MEMBERS = 5;
const MOST_MEMBERS = 1000;

let id = "";
let shown = null;
let members = FIRST_MEMBERS;
let latestRequest = 0;

export const openId = () => id;
export const openStory = () => shown?.story.id ?? rowOf(id)?.story;

export function closeReader(message = "") {
  [id, shown] = ["", null];
  latestRequest++;
  readyToJudge("");
  setText(byId("placeholder"), message);
  byId("placeholder").hidden = false;
  byId("cascade").hidden = true;
}

export function openCascade(chosen) {
  [id, shown, members] = [chosen, null, FIRST_MEMBERS];
  readyToJudge(id);
  showPreview(rowOf(id));
  byId("opinion").open = false;
  byId("placeholder").hidden = true;
  byId("cascade").hidden = false;
  byId("cascade").className = "loading";
  byId("cascade").dataset.id = id;
  byId("reader").scrollTop = 0;
}

export async function refreshReader() {
  if (!id) return;
  const request = ++latestRequest;
  try {
    const cascade = await get("cascade", { id, version: shown?.version ?? "", cascades: members });
    if (request === latestRequest && cascade) show(cascade);
  } catch (error) {
    if (request !== latestRequest || error.status !== 404) return;
    shown = null;
    setText(byId("placeholder"), error.message);
    byId("placeholder").hidden = false;
    byId("cascade").hidden = true;
  }
}

function show(cascade) {
  if (Boolean(cascade.verdict) !== Boolean(shown?.verdict)) byId("opinion").open = Boolean(cascade.verdict);
  shown = cascade;
  byId("placeholder").hidden = true;
  byId("cascade").hidden = false;
  byId("cascade").className = "";
  noteVerdict(cascade.verdict);
  showPost(cascade);
  showStory(cascade);
  showOpinion(cascade);
}

byId("opinion").ontoggle = () => shown && showOpinion(shown);

byId("more-members").onclick = () => {
  members = Math.min(5 * members, MOST_MEMBERS);
  refreshReader();
};
