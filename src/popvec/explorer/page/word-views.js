// The views of words. Each has its name, its form's boxes, its heading, and its panels for the server's answer.

import { address, chart, html, isolated, link, number, panel, table, wordLink, wordLinks } from "./elements.js";
import { passagePanel } from "./passages.js";

const WORD = { name: "word", label: "Word" };
const WORD_COLUMN = ["word", (row) => wordLink(row.word)];
const toWord = (word) => address("word", { word });
const wordsOf = (rows) => rows.map((row) => row.word);

// A number is a link to the passages behind it, if the text is there.
const evidence = (about, query, value) => (about.has_corpus ? link("passages", query, number(value)) : number(value));

const listing = (name, rows, title, hint, columns, more = {}) =>
  panel({ name, rows, title, hint, content: () => table(rows, [WORD_COLUMN, ...columns]), ...more });

const drawn = (name, rows, title, hint, more = {}) =>
  panel({ name, rows, title, hint, content: () => chart(name, wordsOf(rows), toWord), ...more });

export const WORD_VIEWS = {
  word: {
    name: "Word",
    boxes: [WORD],
    heading: ({ word }) => isolated(word),
    panels: ({ word }, { neighbours, contexts, no_contexts, horizon, map }, about) => [
      listing("neighbours", neighbours, "Neighbours", "Words that are used like it. Spelling counts a little too.", [
        ["similarity", (row) => link("pair", { a: word, b: row.word }, number(row.score)), true],
      ]),
      listing("contexts", contexts, "Typical contexts", "Words that occur near it. In the count, nearer words weigh more.", [
        ["weighted count", (row) => evidence(about, { word, near: row.word }, row.count), true],
        ["logDice", (row) => number(row.log_dice, 1), true],
      ], { empty: no_contexts }),
      drawn("horizon", horizon, "Horizon, by use alone",
        "Each branch is one direction of its meaning. Spelling does not count here, so the similarities differ from those in Neighbours."),
      drawn("map", map, "Map", "Its neighbourhood, flattened. Words that look close here may be apart in other directions."),
    ],
  },
  pair: {
    name: "Two words",
    boxes: [{ name: "a", label: "One word" }, { name: "b", label: "Another" }],
    heading: ({ a, b }, { similarity }) => [isolated(a), " and ", isolated(b), `: ${number(similarity[0].score)}`],
    panels: ({ a, b }, answer, about) => {
      const apart = (name, own, other) =>
        listing(name, answer[name], `Like ${own}, and unlike ${other}`, "How they differ: each word's similarity to both.", [
          [own, (row) => link("pair", { a: own, b: row.word }, number(row.score)), true],
          [other, (row) => link("pair", { a: other, b: row.word }, number(row.other)), true],
        ]);
      return [
        panel({ name: "similarity", rows: answer.similarity, title: "How alike", wide: true, hasChart: false,
          hint: "1 is the same use; near 0 is unrelated.", content: () => html("p", {}, number(answer.similarity[0].score)) }),
        apart("only_a", a, b),
        apart("only_b", b, a),
        listing("contexts", answer.contexts, "Shared contexts", "What makes them alike: the weighted count of each near both.", [
          [a, (row) => evidence(about, { word: a, near: row.word }, row.count_a), true],
          [b, (row) => evidence(about, { word: b, near: row.word }, row.count_b), true],
        ], { empty: answer.no_contexts ?? "No context is typical of both.", wide: true }),
      ];
    },
  },
  analogy: {
    name: "Analogy",
    boxes: [{ name: "a", label: "This word" }, { name: "b", label: "is to this" }, { name: "c", label: "as this is to…" }],
    heading: ({ a, b, c }) => [isolated(a), " is to ", isolated(b), " as ", isolated(c), " is to…"],
    panels: ({ c }, { answers }) => [
      listing("answers", answers, "Answers", "The three words themselves are left out.", [
        ["score", (row) => link("pair", { a: c, b: row.word }, number(row.score)), true],
      ]),
    ],
  },
  axis: {
    name: "Axis",
    boxes: [
      { name: "left", label: "Words at one end", kind: "list" },
      { name: "right", label: "Words at the other", kind: "list" },
      { name: "words", label: "Words to place (or none, for the extremes)", kind: "list", optional: true },
    ],
    heading: () => "Between two lists",
    panels: (_, { words }) => [drawn("words", words, "Axis", "Mean similarity to the one list, less that to the other.")],
  },
  passages: {
    name: "Passages",
    needs: "has_corpus",
    boxes: [
      WORD,
      { name: "from", label: "From the year", kind: "number", optional: true, needs: "has_dates" },
      { name: "to", label: "To the year", kind: "number", optional: true, needs: "has_dates" },
      { name: "field", label: "Where the field", kind: "field", optional: true },
      { name: "value", label: "has the value", kind: "value", optional: true },
      { name: "near", label: "Near the word", optional: true },
    ],
    heading: ({ word, except, value, id }) => [isolated(word), except && [", outside ", isolated(value)], id && [" in ", isolated(id)]],
    panels: (_, answer) => [
      passagePanel(answer, "Passages", answer.frequency ? `None of its ${number(answer.frequency)} uses passes these filters.` : "The corpus does not hold this word."),
    ],
  },
  timeline: {
    name: "Time line",
    needs: "has_dates",
    boxes: [WORD],
    heading: ({ word }) => isolated(word),
    panels: ({ word }, { periods, frequency }) => {
      const inPeriod = ({ from, to }, content) => link("passages", { word, from, to }, content);
      const columns = [
        ["period", (row) => inPeriod(row, row.label)],
        ["uses", (row) => inPeriod(row, number(row.frequency)), true],
        ["per million", (row) => inPeriod(row, number(row.rate, 1)), true],
        ["neighbours", (row) => wordLinks(row.neighbours)],
      ];
      return [
        panel({ name: "periods", rows: periods, title: "Time line", wide: true,
          empty: frequency ? "The word occurs in one period at most." : "The corpus does not hold this word.",
          hint: "Its use in each period, between its earlier and its later use. Any word shows some shift here: Change tests it.",
          content: () => [chart("periods", periods.flatMap((row) => row.neighbours), toWord), table(periods, columns)] }),
      ];
    },
  },
  document: {
    name: "Document",
    isHidden: true,
    boxes: [{ name: "id", label: "Document", kind: "text" }],
    heading: ({ id }) => isolated(id),
    panels: (_, { document: rows }) => [
      panel({ name: "document", rows, title: "Text", wide: true, hasChart: false, content: () => html("p", { dir: "auto" }, rows[0].text) }),
    ],
  },
};
