// Every string reaches the page as a text node, so a post can never become markup.

export const byId = (id) => document.getElementById(id);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves an unchanged text alone, so that a reader's selection survives a refresh.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawn = new WeakMap();

// Fills a node with what `draw` makes of the data, unless it has been drawn from the same already.
export function fill(node, data, draw) {
  const signature = JSON.stringify([data]);
  if (drawn.get(node) === signature) return;
  drawn.set(node, signature);
  node.replaceChildren(...[draw(data)].flat(2).filter(Boolean));
}

export function button(text, onclick, kind = "") {
  return Object.assign(html("button", { type: "button", class: kind }, text), { onclick });
}

export const isWebLink = (address) => /^https?:\/\//i.test(address ?? "");

// Any other address, such as a script's, stays text.
export const outLink = (address, text = address) =>
  isWebLink(address)
    ? html("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, text)
    : html("span", {}, text);
