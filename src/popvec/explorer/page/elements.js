// Building the page. Strings always become text nodes, so nothing from a corpus is ever read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function refill(node, ...children) {
  node.replaceChildren();
  return filled(node, {}, children);
}

// Keeps a right-to-left word from reordering what stands around it.
export const isolated = (text) => html("bdi", {}, text);

export const link = (href, text) => html("a", { href }, isolated(text));

export const button = (text, onclick, more = {}) => html("button", { type: "button", class: "plain", onclick, ...more }, text);

export const number = (value) => value.toLocaleString("en");

export const problem = (text) => html("p", { class: "error", role: "alert" }, text);
