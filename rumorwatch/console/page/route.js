// The address holds the whole view, so that Back, a reload and a shared link all keep it.
const DEFAULTS = { view: "queue", order: "priority", search: "", cascade: "" };

export function route() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.entries(DEFAULTS).map(([name, usual]) => [name, given.get(name) ?? usual]));
}

export function linkTo(change) {
  const parts = Object.entries({ ...route(), ...change }).filter(([name, value]) => value !== DEFAULTS[name]);
  return `#${new URLSearchParams(parts)}`;
}

// It takes effect at once, unlike a change of `location`, so the next key acts on the new view.
export function go(change, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", linkTo(change));
  dispatchEvent(new Event("hashchange"));
}
