// The views of analyses, laid out like those of words.

import { address, chart, isolated, link, number, panel, table, wordLinks } from "./elements.js";
import { passagePanel } from "./passages.js";

const field = (name, label, optional = true) => ({ name, label, kind: "field", optional });
const period = (label, optional = true) => ({ name: "period", label, kind: "number", optional });
const DESIGN = [field("unit", "What is independent, such as a speaker"), field("control", "Hold constant"), field("control2", "and also")];
const interval = (row) => (row.low === null ? "–" : `${number(row.low)} to ${number(row.high)}`);

// `sides` gives, for a row, each side's key and the filters that find its passages.
function ranking({ ranking: rows, every_word: everyWord }, names, sides, more, view) {
  const ofSide = (at) => [
    [`${names[at]}: per million`, (row) => link("passages", { word: row.word, ...sides(row)[at][1] }, number(row[`rate_${sides(row)[at][0]}`], 1)), true],
    ["neighbours", (row) => wordLinks(row[`neighbours_${sides(row)[at][0]}`].slice(0, 3))],
  ];
  const columns = [
    ["word", (row) => link(view, { word: row.word }, isolated(row.word))],
    ["stands out", (row) => (row.stands_out ? "yes" : "no")],
    ["score", (row) => link("passages", { word: row.word }, number(row.score)), true],
    ["95% interval", interval, true],
    more, ...ofSide(0), ...ofSide(1),
  ];
  return [
    panel({ name: "ranking", rows, title: "Ranking", wide: true, content: () => table(rows, columns),
      hint: "A word stands out if chance does not explain its score, and that is high for its frequency. Choose a rate to read the passages." }),
    panel({ name: "every_word", rows: everyWord, title: "All words", wide: true, hint: "Each point is a word. Choose one to read on.",
      content: () => chart("every_word", everyWord.map((row) => row.word), (word) => address(view, { word })) }),
  ];
}

export const STUDY_VIEWS = {
  change: {
    name: "Change",
    needs: "has_dates",
    boxes: [{ ...field("by", "The field of dates", false), usual: (about) => about.date_field }, period("Years in a period", false), ...DESIGN],
    heading: ({ by }) => ["Change of meaning by ", isolated(by)],
    panels: (_, answer) =>
      ranking(answer, ["before", "after"], (row) => [["before", { to: row.period - 1 }], ["after", { from: row.period }]],
        ["from", (row) => String(row.period)], "timeline"),
  },
  groups: {
    name: "Groups",
    needs: "has_fields",
    boxes: [field("by", "The field of groups", false), ...DESIGN, period("Years or numbers in a bin of those")],
    heading: ({ by }) => ["Differences by ", isolated(by)],
    panels: ({ by }, answer) => {
      const [{ group_a, group_b }] = answer.ranking;
      const sides = (row) => [["a", { field: by, value: row.group_a }], ["b", { field: by, value: row.group_a, except: 1 }]];
      const names = answer.sides === 2 ? [group_a, group_b] : ["that group", "the others"];
      return ranking(answer, names, sides, ["group", (row) => isolated(row.group_a)], "passages");
    },
  },
  senses: {
    name: "Senses",
    needs: "has_corpus",
    boxes: [
      { name: "word", label: "Word" },
      { name: "k", label: "How many (or none, to choose)", kind: "number", optional: true },
      field("by", "Shares by the field"),
      period("Years in a period"),
    ],
    heading: ({ word }) => ["Senses of ", isolated(word)],
    panels: (query, answer) => {
      const ofSense = (row, content) => link("senses", { ...query, sense: row.sense, offset: "" }, content);
      const columns = [
        ["sense", (row) => ofSense(row, String(row.sense))],
        ["share", (row) => ofSense(row, `${Math.round(100 * row.share)}%`), true],
        ["uses", (row) => ofSense(row, number(row.uses)), true],
        ["neighbours", (row) => wordLinks(row.neighbours)],
      ];
      return [
        panel({ name: "senses", rows: answer.senses, title: "Senses", wide: true, hint: "Clusters of its uses. Choose one to read its passages.",
          content: () => [table(answer.senses, columns), chart("senses", [], null)] }),
        passagePanel(answer, `Passages of sense ${answer.sense}`),
      ];
    },
  },
  scale: {
    name: "Scale",
    needs: "has_corpus",
    boxes: [
      { name: "low", label: "Words at the low end", kind: "list" },
      { name: "high", label: "Words at the high end", kind: "list" },
      field("by", "Means by the field"), period("Years in a period"), DESIGN[0],
    ],
    heading: ({ low, high }) => ["From ", isolated(low), " to ", isolated(high)],
    panels: ({ low, high, by }, { documents, groups }) => {
      const seeds = (row) => (row.score > 0 ? high : low).split(/[,;\s]+/).filter(Boolean).join("|");
      const filters = (row) => (row.from === undefined ? { field: by, value: row.group } : { from: row.from, to: row.to });
      const drivers = (row) => (row.score > 0 ? row.towards_high : row.towards_low).map((word) => [link("passages", { word, id: row.id }, isolated(word)), " "]);
      const groupColumns = [
        [by, (row) => isolated(row.group)],
        ["mean", (row) => link("passages", { word: seeds(row), ...filters(row) }, number(row.score)), true],
        ["95% interval", interval, true],
        ["units", (row) => number(row.units), true],
      ];
      const documentColumns = [
        ["document", (row) => isolated(row.id)],
        ["score", (row) => link("document", { id: row.id }, number(row.score)), true],
        ["the words that drove it", drivers],
      ];
      return [
        groups.length > 0 && panel({ name: "groups", rows: groups, title: "Means", wide: true, hint: "In standard deviations from the corpus's mean.",
          content: () => [chart("groups", [], null), table(groups, groupColumns)] }),
        panel({ name: "documents", rows: documents, title: "Documents at both ends", wide: true,
          hint: "Short documents have the most extreme scores.", content: () => table(documents, documentColumns) }),
      ];
    },
  },
  search: {
    name: "Search",
    needs: "has_corpus",
    boxes: [{ name: "query", label: "Words to search for", kind: "text" }],
    heading: ({ query }) => isolated(query),
    panels: (_, { hits }) => [
      panel({ name: "hits", rows: hits, title: "Documents", wide: true, empty: "Nothing was found.", hint: "By their own words, and by words of like meaning.",
        content: () => table(hits, [
          ["score", (row) => link("document", { id: row.id }, number(row.score)), true],
          ["document", (row) => link("document", { id: row.id }, isolated(row.id))],
          ["its beginning", (row) => isolated(row.text)],
        ]) }),
    ],
  },
};
