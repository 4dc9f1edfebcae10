// A panel: a chart, and a page of a table or of passages. The server sorts, searches and pages the whole result.

import { apiAddress, ask, askPatiently, asked, remember } from "./asking.js";
import { entriesOf, keepCategory } from "./categories.js";
import { button, html, isolated, link, number, problem, refill, svg } from "./elements.js";

const WIDEST = 5000; // characters on each side of a match
const FEW_ROWS = 20; // which need no box to search them
const FEW_COLUMNS = 4; // which fit side by side on a phone

export const drawing = []; // a promise for each chart on the page

// The server draws each chart with the code that --plot uses. Here its words and points become links.
function chart({ name, chart: { words, link: start, bars } }) {
  const holder = html("div", { class: "chart scrolling", tabindex: 0 });
  const known = new Set(words);
  const linked = (node, word) => {
    const href = `${start}${start.endsWith("?") ? "" : "&"}${new URLSearchParams({ word })}`;
    const anchor = svg("a", { href, "aria-label": word }, svg("title", {}, word));
    node.replaceWith(anchor);
    return anchor;
  };
  const draw = async () => {
    const { file, error } = await ask(apiAddress({ svg: name }));
    if (error) return holder.append(problem(`The chart could not be drawn. ${error}`));
    const picture = new DOMParser().parseFromString(await file.text(), "image/svg+xml").documentElement;
    for (const style of picture.querySelectorAll("style")) style.remove(); // it would apply to the whole page
    for (const point of picture.querySelectorAll("a")) {
      linked(point, words[Number(point.getAttribute("xlink:href").slice(1))]).append(...point.childNodes);
    }
    for (const text of picture.querySelectorAll("text")) {
      if (known.has(text.textContent)) linked(text, text.textContent).append(text);
    }
    for (const bar of picture.querySelectorAll("g[id]")) {
      if (Object.hasOwn(bars, bar.id)) bar.append(svg("a", { href: bars[bar.id], "aria-label": "The passages of this bar" }, [...bar.childNodes]));
    }
    // On a narrow screen it scrolls, since its labels would else be too small to read.
    const width = parseFloat(picture.getAttribute("width"));
    Object.assign(picture.style, { minWidth: `${0.95 * width}pt`, maxWidth: `${1.25 * width}pt` });
    holder.append(picture);
    if (holder.scrollWidth > holder.clientWidth + 8) holder.before(html("p", { class: "hint" }, "Move the chart sideways to see all of it →"));
  };
  drawing.push(draw());
  return holder;
}

// With `ticked`, each row has a box for its first cell.
function table({ name, columns, rows, legend }, change, ticked) {
  const [sorted, isFalling] = [asked.get(`${name}.sort`), asked.has(`${name}.falling`)];
  const kind = (column) => (column.is_numeric ? "number" : undefined);
  const heading = (column) => {
    const isSorted = column.name === sorted;
    const sort = () => change({ sort: column.name, falling: (isSorted ? !isFalling : column.is_numeric) && 1, offset: 0 }, column.name);
    const order = isSorted && (isFalling ? "descending" : "ascending");
    const text = isolated(column.name.replaceAll("_", " "));
    return html("th", { class: kind(column), scope: "col", title: column.meaning, "aria-sort": order }, button(text, sort, { "data-key": column.name }));
  };
  const item = ([text, href], at) => [at > 0 && ", ", href ? link(href, text) : isolated(text)];
  const tick = (entry) => {
    const onchange = ({ target }) => {
      if (target.checked) ticked.add(entry);
      else ticked.delete(entry);
      history.replaceState({ ...history.state, ticked: [...ticked] }, ""); // for Back, after reading a word's passages
    };
    return html("td", {}, html("input", { type: "checkbox", "aria-label": `${entry} belongs`, checked: ticked.has(entry), onchange }));
  };
  const cell = (items, at) => html("td", { class: kind(columns[at]), "data-heading": columns[at].name.replaceAll("_", " ") }, items.map(item));
  const line = (row) => html("tr", {}, ticked && tick(row[0][0][0]), row.map(cell));
  const headings = html("tr", {}, ticked && html("th", { scope: "col" }, "belongs"), columns.map(heading));
  return [
    html("div", { class: "scrolling" }, html("table", { class: columns.length > FEW_COLUMNS && "broad" }, html("thead", {}, headings), html("tbody", {}, rows.map(line)))),
    legend.length > 0 && html("dl", { class: "legend" }, legend.map(([names, meaning]) => [html("dt", {}, isolated(names)), html("dd", {}, meaning)])),
  ];
}

function keeping({ category }, ticked) {
  const keep = ({ target }) => {
    if (!ticked.size) return target.after(problem("Tick at least one word."));
    location.assign(`/categories?${new URLSearchParams({ dictionary: keepCategory(category, [...ticked]) })}`);
  };
  const earlier = entriesOf(category);
  return [
    earlier.length > 0 && html("p", { class: "note" }, "This category has ", isolated(earlier.join(", ")), " already. They stay in it, unless you untick them."),
    html("p", {}, html("button", { type: "button", onclick: keep }, `Keep the ticked words as “${category}”`)),
  ];
}

function passage(first) {
  const text = html("p", { dir: "auto" });
  const show = ({ text: whole, start, end, marks = [] }) => {
    const characters = Array.from(whole); // The offsets count code points, which a string's own indices do not.
    const piece = (from, stop) => characters.slice(from, stop).join("");
    let reached = 0;
    const marked = ([from, stop]) => {
      if (from < reached || from === stop) return null;
      const before = piece(reached, from);
      reached = stop;
      return [before, html("mark", {}, piece(from, stop))];
    };
    refill(text, [first.length ? [start, end] : [0, 0], ...marks].sort(([one], [other]) => one - other).map(marked), piece(reached));
  };
  let reach = 100;
  const widen = async ({ target }) => {
    reach = Math.min(WIDEST, 4 * reach);
    const wider = await ask(`/api/wider?${new URLSearchParams({ at: first.at, length: first.length || 1, reach })}`);
    if (wider.error) return text.append(problem(wider.error));
    show(wider);
    target.disabled = reach === WIDEST;
  };
  show(first);
  const from = [first.about.map((value) => [isolated(value), " · "]), link(first.link, first.source), " · ", button("Wider", widen)];
  return html("li", {}, text, html("p", { class: "source" }, from));
}

function paging({ offset, page, matching, total }, change) {
  const last = Math.floor((matching - 1) / page) * page;
  const step = (text, to) => button(text, () => change({ offset: to }, text), { "data-key": text });
  const found = matching < total ? ` that match, among ${number(total)}` : "";
  const range = matching ? `${number(offset + 1)} to ${number(Math.min(offset + page, matching))} of ${number(matching)}` : "None";
  return (total > page || found) && html("p", { class: "paging" },
    html("span", { role: "status" }, `${range}${found}.`),
    offset > 0 && [step("First", 0), step("Previous", Math.max(0, offset - page))],
    offset < last && [step("Next", offset + page), step("Last", last)]);
}

// The file is fetched first, so that a failure is shown and not saved under its name.
export function saving(kind, name, text, label, place) {
  const changes = { [kind]: name, save: 1 };
  const save = async (event) => {
    event.preventDefault();
    const { file, error } = await askPatiently(changes, place);
    if (error) return place.after(problem(error));
    const download = decodeURIComponent(file.headers.get("content-disposition").split("''")[1]);
    html("a", { href: URL.createObjectURL(await file.blob()), download }).click();
  };
  return html("a", { href: apiAddress(changes), onclick: save, "aria-label": label }, text);
}

export function panel(first) {
  const { name, title } = first;
  const section = html("section", { id: name, class: first.is_wide && "wide", "aria-label": title });
  const heading = html("div", { class: "heading" }, html("h2", {}, isolated(title)));
  if (!first.total) return refill(section, heading, html("p", { class: "hint" }, first.empty));
  heading.append(...[first.chart && "SVG", "CSV"].filter(Boolean).map((kind) => saving(kind.toLowerCase(), name, kind, `Save ${title} as ${kind}`, heading)));

  const body = html("div");
  const ticked = first.ticks && new Set(history.state?.ticked ?? [...first.ticks.ticked, ...entriesOf(first.ticks.category)]);
  const show = (shown) =>
    refill(body, paging(shown, change), shown.rows && table(shown, change, ticked), shown.passages && [html("ol", {}, shown.passages.map(passage)), shown.page > FEW_ROWS && paging(shown, change)]);
  let latest = 0;
  async function change(state, keyToFocus) {
    const turn = ++latest;
    remember(Object.fromEntries(Object.entries(state).map(([key, value]) => [`${name}.${key}`, value])));
    const answer = await askPatiently({ panel: name }, heading);
    if (turn !== latest) return;
    if (answer.error) return body.prepend(problem(answer.error));
    show(answer.panels[0]);
    if (keyToFocus) ([...body.querySelectorAll("button")].find(({ dataset }) => dataset.key === keyToFocus) ?? body.querySelector("button"))?.focus();
  }
  const find = ({ target }) => change({ find: target.value.trim(), offset: 0 });
  const finder = html("input", { type: "search", placeholder: "Find in this table", "aria-label": `Find in ${title}`, value: asked.get(`${name}.find`), oninput: find });
  if (first.rows || first.passages) show(first);
  return refill(section, heading, first.hint && html("p", { class: "hint" }, first.hint),
    first.chart?.is_shown && chart(first), first.rows && first.total > FEW_ROWS && finder, ticked && keeping(first.ticks, ticked), body);
}
