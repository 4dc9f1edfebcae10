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

export const address = (view, query) => `/${view}?${new URLSearchParams(query)}`;

// Keeps a right-to-left word from reordering what stands around it.
export const isolated = (text) => html("bdi", {}, text);

export const wordLink = (word) => html("a", { href: address("word", { word }) }, isolated(word));

export function number(value) {
  if (value === null) return "–";
  return Number.isInteger(value) ? value.toLocaleString("en") : value.toFixed(Math.abs(value) < 10 ? 3 : 0);
}

// `columns` maps a row's keys to their headings. The bars show its score.
export function wordTable(rows, columns) {
  const most = Math.max(...rows.map((row) => Math.abs(row.score))) || 1;
  const bar = (row) => {
    const node = html("div");
    node.style.width = `${(100 * Math.max(0, row.score)) / most}%`;
    return html("td", { class: "bar" }, node);
  };
  const headings = Object.values(columns).map((name) => html("th", { class: "number", scope: "col" }, isolated(name)));
  const cells = (row) => Object.keys(columns).map((key) => html("td", { class: "number" }, number(row[key])));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, html("th", { scope: "col" }, "word"), headings, html("td"))),
    html("tbody", {}, rows.map((row) => html("tr", {}, html("td", {}, wordLink(row.word)), cells(row), bar(row)))),
  );
}

function saveSvg(name, drawing) {
  for (const link of drawing.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  // XML cannot hold most control characters, and a word can.
  const text = new XMLSerializer().serializeToString(drawing).replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

// One table of a view. `draw(width)` makes its SVG, which is also what is shown unless there is other `content`.
export function panel({ table, rows, title, hint, draw, content, empty = "Nothing to show.", wide = false }) {
  const section = html("section", { id: table, class: wide && "wide", "aria-label": title });
  const heading = html("div", { class: "heading" }, html("h2", {}, title));
  if (!rows.length) return filled(section, {}, [heading, html("p", { class: "hint" }, empty)]);
  const query = new URLSearchParams(location.search);
  query.set("csv", table);
  heading.append(
    html("button", { type: "button", "aria-label": `Save ${title} as SVG`, onclick: () => saveSvg(table, draw(760)) }, "SVG"),
    html("a", { href: `/api${location.pathname}?${query}`, download: "", "aria-label": `Save ${title} as CSV` }, "CSV"),
  );
  const body = html("div", {}, content);
  if (!content) {
    let drawnAt = 0;
    new ResizeObserver(() => {
      if (body.clientWidth !== drawnAt) body.replaceChildren(draw((drawnAt = body.clientWidth)));
    }).observe(body);
  }
  return filled(section, {}, [heading, html("p", { class: "hint" }, hint), body]);
}
