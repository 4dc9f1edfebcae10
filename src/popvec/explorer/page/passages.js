// A page of passages, with links to the other pages and to wider ones.

import { asked, currentView, html, isolated, link, number, panel } from "./elements.js";

const WIDEST = 5000;

function passage({ text, start, end, source, date, id }) {
  const characters = Array.from(text); // The offsets count code points, which a string's own indices do not.
  const piece = (first, stop) => characters.slice(first, stop).join("");
  const parts = [piece(0, start), html("mark", {}, piece(start, end)), piece(end)];
  const from = [date && [isolated(date), " · "], link("document", { id }, isolated(source))];
  return html("li", {}, html("p", { dir: "auto" }, parts), html("p", { class: "source" }, from));
}

export function passagePanel({ passages, matching, offset, page, context }, title, empty) {
  const changed = (name, changes) => link(currentView, { ...asked, ...changes }, name);
  const lastOffset = Math.floor((matching - 1) / page) * page;
  const paging = () =>
    html("p", { class: "words" }, [
      offset > 0 && [changed("First", { offset: 0 }), changed("Previous", { offset: Math.max(0, offset - page) })],
      offset < lastOffset && [changed("Next", { offset: offset + page }), changed("Last", { offset: lastOffset })],
      context < WIDEST && changed("Wider", { context: Math.min(WIDEST, context * 3) }),
      asked.context && changed("Narrower", { context: "" }),
    ]);
  return panel({
    name: "passages", rows: passages, title, empty, wide: true, hasChart: false,
    hint: `Uses ${number(offset + 1)} to ${number(offset + passages.length)} of ${number(matching)}.`,
    content: () => [paging(), html("ol", {}, passages.map(passage)), paging()],
  });
}
