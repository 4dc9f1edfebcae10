// Building the page. Strings always become text nodes, so nothing from a corpus is ever read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function address(view, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return `/${view}?${new URLSearchParams(given)}`;
}

export const asked = Object.fromEntries(new URLSearchParams(location.search));
export const currentView = location.pathname.slice(1) || "word";

// Keeps a right-to-left word from reordering what stands around it.
export const isolated = (text) => html("bdi", {}, text);

export const link = (view, query, ...content) => html("a", { href: address(view, query) }, content);

export const wordLink = (word) => link("word", { word }, isolated(word));

export const wordLinks = (words) => html("span", { class: "words" }, words.map(wordLink));

export function number(value, decimals = 3) {
  if (value === null || value === undefined) return "–";
  return Number.isInteger(value) ? value.toLocaleString("en") : value.toFixed(Math.abs(value) < 10 ? decimals : 0);
}

// Each column is its heading, a function from a row to its cell, and whether it holds numbers.
export function table(rows, columns) {
  const kind = (isNumber) => ({ class: isNumber ? "number" : undefined });
  const headings = columns.map(([name, , isNumber]) => html("th", { ...kind(isNumber), scope: "col" }, isolated(name)));
  const line = (row) => html("tr", {}, columns.map(([, cell, isNumber]) => html("td", kind(isNumber), cell(row))));
  return html("div", { class: "scrolling" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows.map(line))));
}

const fileAddress = (more) => `/api${address(currentView, { ...asked, ...more })}`;

export const drawing = []; // a promise for each chart on the page

// The server draws each chart with the code that --plot uses. Here its words and points become links.
export function chart(name, words, addressOf) {
  const holder = html("div", { class: "scrolling chart" });
  const known = new Set(words);
  const linked = (node, word) => {
    const anchor = svg("a", { href: addressOf(word), "aria-label": word }, svg("title", {}, word));
    node.replaceWith(anchor);
    return anchor;
  };
  const draw = async () => {
    const response = await fetch(fileAddress({ svg: name }));
    const picture = new DOMParser().parseFromString(await response.text(), "image/svg+xml").documentElement;
    for (const style of picture.querySelectorAll("style")) style.remove(); // it would apply to the whole page
    for (const point of picture.querySelectorAll("a")) {
      const word = words[Number(point.getAttribute("xlink:href").slice(1))];
      linked(point, word).append(...point.childNodes);
    }
    for (const text of picture.querySelectorAll("text")) {
      if (known.has(text.textContent)) linked(text, text.textContent).append(text);
    }
    holder.append(picture);
  };
  drawing.push(draw().catch(() => holder.append("The chart could not be drawn.")));
  return holder;
}

// One table of a view, with links that save it.
export function panel({ name, rows, title, hint, content, empty = "Nothing to show.", wide = false, hasChart = true }) {
  const section = html("section", { id: name, class: wide && "wide", "aria-label": title });
  const heading = html("div", { class: "heading" }, html("h2", {}, title));
  if (!rows.length) return filled(section, {}, [heading, html("p", { class: "hint" }, empty)]);
  const saving = (kind) =>
    html("a", { href: fileAddress({ [kind.toLowerCase()]: name, save: 1 }), download: "", "aria-label": `Save ${title} as ${kind}` }, kind);
  filled(heading, {}, [hasChart && saving("SVG"), saving("CSV")]);
  return filled(section, {}, [heading, html("p", { class: "hint" }, hint), content()]);
}
