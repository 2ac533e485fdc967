// Signing in and out, and the reviewer's name.
import { TOKEN } from "./api.js";
import { byId, setText } from "./dom.js";

const NAME = "rumorwatch-name";

// The name stays as it was when the page loaded, so that a verdict and its outcome have the same.
export const givenName = localStorage.getItem(NAME) ?? undefined;

function restartWith(key, value) {
  localStorage.setItem(key, value);
  location.reload();
}

export function askForToken() {
  if (byId("sign-in").open) return;
  setText(byId("token-note"), localStorage.getItem(TOKEN) ? "That token was refused." : "");
  byId("sign-in").showModal();
}

export function showAccount({ name, known_by: knownBy }) {
  const mayChoose = ["loopback", "shared token"].includes(knownBy);
  const hasToken = localStorage.getItem(TOKEN) !== null;
  const mustChoose = knownBy === "shared token" && !givenName;
  setText(byId("you"), name);
  byId("name").disabled = byId("save-name").hidden = !mayChoose;
  byId("sign-out").hidden = !hasToken && !(mayChoose && givenName);
  if (byId("account").open) return;
  byId("name").value = mustChoose ? "" : name;
  if (mustChoose) byId("account").showModal();
}

byId("sign-in").onsubmit = () => restartWith(TOKEN, byId("token").value.trim().replace(/[^ -~]/g, "?"));

byId("account").onsubmit = () => byId("name").value.trim() && restartWith(NAME, byId("name").value.trim());

byId("sign-out").onclick = () => {
  for (const key of [TOKEN, NAME]) localStorage.removeItem(key);
  location.reload();
};

// Signing out in one tab signs out of all.
addEventListener("storage", (event) => [TOKEN, NAME].includes(event.key) && location.reload());
