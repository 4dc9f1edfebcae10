// Each view: its name, its form's fields, its heading, and its panels for the server's answer.

import * as charts from "./charts.js";
import { html, isolated, number, panel, wordTable } from "./elements.js";

const WORD = [{ name: "word", label: "Word" }];

const listing = (table, rows, title, hint, columns, more = {}) =>
  panel({ table, rows, title, hint, content: wordTable(rows, columns), draw: (width) => charts.bars(rows, title, width), ...more });

function passage({ text, start, end, source, date }) {
  const characters = Array.from(text); // The offsets count code points, which a string's own indices do not.
  const piece = (first, stop) => characters.slice(first, stop).join("");
  const parts = [piece(0, start), html("mark", {}, piece(start, end)), piece(end)];
  const from = [date && [isolated(date), " · "], isolated(source)];
  return html("li", {}, html("p", { dir: "auto" }, parts), html("p", { class: "source" }, from));
}

export const VIEWS = {
  word: {
    name: "Word",
    fields: WORD,
    heading: ({ word }) => isolated(word),
    panels: ({ word }, { neighbours, contexts, no_contexts, horizon, map }) => [
      listing("neighbours", neighbours, "Neighbours", "Words that are used like it.", { score: "similarity" }),
      listing("contexts", contexts, "Typical contexts", "Words that occur near it more than chance would have them.",
        { count: "weighted count", ppmi: "PPMI" }, { empty: no_contexts }),
      panel({ table: "horizon", rows: horizon, title: "Horizon", draw: (width) => charts.tree(word, horizon, width),
        hint: "Each branch is one direction of its meaning. Choose a word to go on from there." }),
      panel({ table: "map", rows: map, title: "Map", draw: (width) => charts.map(map, width),
        hint: "Its neighbourhood, flattened. Words that look close here may be apart in other directions." }),
    ],
  },
  pair: {
    name: "Two words",
    fields: [{ name: "a", label: "One word" }, { name: "b", label: "Another" }],
    heading: ({ a, b }, { similarity }) => [isolated(a), " and ", isolated(b), `: ${number(similarity[0].score)}`],
    panels: ({ a, b }, { similarity: [{ score }], contexts, no_contexts }) => [
      panel({ table: "similarity", rows: [score], title: "How alike", wide: true, hint: "1 is the same use; near 0 is unrelated.",
        content: html("p", {}, number(score)), draw: (width) => charts.bars([{ word: `${a}, ${b}`, score }], "Similarity", width) }),
      listing("contexts", contexts, "Shared contexts", "What makes them alike: the weighted count of each near both.",
        { count_a: a, count_b: b }, { empty: no_contexts ?? "No context is typical of both.", wide: true }),
    ],
  },
  analogy: {
    name: "Analogy",
    fields: [{ name: "a", label: "This word" }, { name: "b", label: "is to this" }, { name: "c", label: "as this is to…" }],
    heading: ({ a, b, c }) => [isolated(a), " is to ", isolated(b), " as ", isolated(c), " is to…"],
    panels: (_, { answers }) => [listing("answers", answers, "Answers", "The three words themselves are left out.", { score: "score" })],
  },
  axis: {
    name: "Axis",
    fields: [
      { name: "left", label: "Words at one end", list: true },
      { name: "right", label: "Words at the other", list: true },
      { name: "words", label: "Words to place (or none, for the extremes)", list: true, optional: true },
    ],
    heading: () => "Between two lists",
    panels: ({ left, right }, { words }) => [
      panel({ table: "words", rows: words, title: "Axis", draw: (width) => charts.axis(words, left, right, width),
        hint: "Mean similarity to the one list, less that to the other. popvec bias adds intervals." }),
    ],
  },
  passages: {
    name: "Passages",
    needs: "has_corpus",
    fields: WORD,
    heading: ({ word }) => isolated(word),
    panels: (_, { passages, frequency }) => [
      panel({ table: "passages", rows: passages, title: "Passages", empty: "The corpus does not hold this word.",
        hint: `${number(passages.length)} of its ${number(frequency)} uses, spread through the corpus.`,
        content: html("ol", {}, passages.map(passage)), draw: (width) => charts.lines(passages.map((row) => row.text), "Passages", width) }),
    ],
  },
  timeline: {
    name: "Time line",
    needs: "has_dates",
    fields: WORD,
    heading: ({ word }) => isolated(word),
    panels: (_, { periods }) => [
      panel({ table: "periods", rows: periods, title: "Time line", draw: (width) => charts.timeline(periods, width),
        empty: "The word occurs in one period at most.",
        hint: "Its use in each period, between its earlier and its later use. Any word shows some shift here: popvec change tests it." }),
    ],
  },
};
