// The dialogs for the beat, for merging stories, and for the export.
import { download, get, send } from "./api.js";
import { button, byId, html, setText } from "./dom.js";
import { reportFailure } from "./notices.js";
import { openId, openStory } from "./reader.js";
import { listed, plural } from "./words.js";

const CANDIDATES = 30;
const beatLists = [...byId("beat").querySelectorAll("textarea")];
let latestSearch = 0;
let isAwaited = false; // Whether this page has sent a beat that has yet to take effect.
let beatTime;

// Returns whether the beat that this page sent has just taken effect.
export function showBeat(beat) {
  const hasCome = isAwaited && beat.time !== beatTime;
  isAwaited &&= !hasCome;
  beatTime = beat.time;
  byId("beat-button").classList.toggle("set", beatLists.some(({ name }) => beat[name]?.length));
  if (!byId("beat").open) for (const list of beatLists) list.value = (beat[list.name] ?? []).join("\n");
  return hasCome;
}

byId("beat").onsubmit = async (event) => {
  event.preventDefault();
  const itemsOf = (list) => list.value.split(/[\n,]/).map((item) => item.trim()).filter(Boolean);
  isAwaited = true;
  try {
    await send("beat", Object.fromEntries(beatLists.map((list) => [list.name, itemsOf(list)])));
    setText(byId("beat-note"), "");
    byId("beat").close();
  } catch (error) {
    setText(byId("beat-note"), `Not saved: ${error.message}`);
  }
};

async function findCandidates() {
  const [request, from] = [++latestSearch, openId()];
  try {
    const { rows } = await get("stories", { view: "all", search: byId("merge-search").value, limit: CANDIDATES });
    if (request !== latestSearch) return;
    const stories = new Map(rows.filter((row) => row.story !== openStory()).map((row) => [row.story, row]));
    byId("candidates").replaceChildren(...[...stories.values()].map((row) => candidate(row, from)));
    setText(byId("merge-note"), stories.size ? "" : "No other story matches.");
  } catch (error) {
    setText(byId("merge-note"), error.message);
  }
}

function candidate(row, from) {
  function merge() {
    byId("merge").close();
    send("merge", { cascade_id: from, into: row.id }).catch((error) => reportFailure("The stories were not merged", error));
  }
  const facts = listed(plural(row.story_size, "post"), plural(row.story_retweets, "retweet"));
  return html(
    "li",
    {},
    html("span", { class: "preview", dir: "auto" }, row.preview ?? row.id),
    html("span", { class: "facts" }, html("span", {}, facts), button("Merge", merge, "quiet")),
  );
}

byId("merge-search").oninput = findCandidates;
byId("merge").addEventListener("opened", () => {
  byId("merge-search").value = "";
  byId("candidates").replaceChildren();
  findCandidates();
});

for (const choice of byId("export").querySelectorAll("[data-format]")) {
  choice.onclick = async () => {
    byId("export").close();
    try {
      const address = URL.createObjectURL(await download("export", { format: choice.dataset.format }));
      html("a", { href: address, download: choice.dataset.file }).click();
      URL.revokeObjectURL(address);
    } catch (error) {
      reportFailure("The list was not exported", error);
    }
  };
}
