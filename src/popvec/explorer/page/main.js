// The address alone decides what is shown, so forms and links are plain ones, and Back works.

import { ask, askPatiently, asked, changed, currentView, remember } from "./asking.js";
import { html, isolated, link, problem, refill } from "./elements.js";
import { form } from "./form.js";
import { drawing, panel, saving } from "./panels.js";

const main = document.querySelector("main");
const paragraphs = (texts, kind) => texts.map((text) => html("p", { class: kind }, text));
const command = (before, line) => html("p", { class: "command" }, before, " ", html("code", {}, line));

const PART = ["field", "value", "except", "from", "to"];
const filled = (names) => [...asked].filter(([name, value]) => names.includes(name) && value);

// Another view takes over the word, with any category that it names, and the part of the corpus.
function navigation({ views }) {
  const word = (asked.get("word") || asked.get("a"))?.trim();
  const item = ([name, { title, boxes, has_parts }]) => {
    const ofWord = word && boxes[0].kind === "word" ? [[boxes[0].name, word], ...filled(["dictionary"])] : [];
    const carried = new URLSearchParams([...ofWord, ...(has_parts ? filled(PART) : [])]);
    return html("a", { href: `/${name}${carried.size ? "?" : ""}${carried}`, "aria-current": name === currentView && "page" }, title);
  };
  return Object.entries(views).filter(([, { title }]) => title).map(item);
}

function welcome({ name, facts, questions, examples, saving: savingModel, notes }) {
  return [
    html("h1", {}, isolated(name)),
    html("p", {}, facts.join(" ")),
    paragraphs(notes, "note"),
    html("h2", {}, "Questions to begin with"),
    html("ul", {}, questions.map(([text, href]) => html("li", {}, html("a", { href }, text)))),
    html("p", { class: "words" }, "Other words to try: ", examples.slice(1).map((word) => link(`/word?${new URLSearchParams({ word })}`, word))),
    savingModel && command("This is only in memory. To keep it, start the explorer with --save FOLDER. For the model alone:", savingModel),
  ];
}

// What the page offers beside an answer, or in place of one.
function offers({ word, suggestions = [], can_guess, links = [] }) {
  const asTyped = word && new RegExp(`(?<![\\p{L}\\p{N}])${word.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "giu");
  const instead = (other) => new URLSearchParams([...asked].map(([name, text]) => [name, text.replace(asTyped, () => other)]));
  const onward = [...links, ...(can_guess ? [["Guess from its spelling instead", `/${currentView}?${changed({ guess: 1 })}`]] : [])];
  return [
    suggestions.length > 0 && html("p", { class: "words" }, "Did you mean: ", suggestions.map((other) => link(`/${currentView}?${instead(other)}`, other))),
    onward.length > 0 && html("p", { class: "words onward" }, onward.map(([text, href]) => link(href, text))),
  ];
}

function wholeText({ heading, opening, document: { fields, paragraphs: parts, at, matches, parts: pages } }) {
  const links = (named) => Object.entries(named).map(([text, href]) => link(href, text));
  const piece = ([text, place]) => (place === null ? text : html("mark", { class: place === at && "current" }, text));
  return html("article", {},
    html("p", { class: "steps words" }, html("strong", {}, isolated(heading)), html("span", {}, opening.join(" ")), links(matches), links(pages)),
    html("dl", { id: "beginning" }, Object.entries(fields).map(([name, value]) => [html("dt", {}, isolated(name)), html("dd", {}, isolated(value))])),
    parts.map(({ pieces, form: kind, is_marked }) => html("p", { dir: "auto", class: `${kind} ${is_marked ? "marked" : ""}` }, pieces.map(piece))),
    html("p", { class: "words", id: "end" }, links(pages)));
}

function findings(answer, view) {
  document.title = [answer.heading, view.title, "popvec"].filter(Boolean).join(" · ");
  const heading = html("h1", {}, isolated(answer.heading));
  if (answer.document) return [heading, wholeText(answer)];
  const asPage = html("p", {});
  const savingText = currentView === "report" ? "Save the report" : "Save as a page";
  return [
    heading,
    answer.limits && html("p", { class: "limits" }, "Only this part: ", isolated(answer.limits), "."),
    answer.opening.length > 0 && html("p", { class: "opening" }, answer.opening.join(" ")),
    paragraphs(answer.notes, "note"),
    offers(answer),
    answer.has_page && refill(asPage, saving("html", 1, savingText, savingText, asPage)),
    html("div", { class: "panels" }, answer.panels.map(panel)),
    answer.closing.length > 0 && html("p", { class: "closing" }, answer.closing.join(" ")),
    answer.command && command(answer.before_command, answer.command),
    answer.saving && command("That needs the model, which this saves:", answer.saving),
    answer.methods && html("details", { class: "methods" }, html("summary", {}, "For a methods section"), paragraphs([answer.methods, ...answer.terms])),
  ];
}

async function show() {
  remember({ token: "" }); // it is stored now
  const about = await ask("/api/about");
  if (about.error) return problem(about.error);
  document.querySelector("nav").append(...navigation(about));
  const view = about.views[currentView];
  if (!view) return problem("This view needs text, dates or fields that are not there. The first page says what there is.");
  if (view.title) main.append(form(view, about));
  // A link in the menu brings a word at most, where a form that was sent brings its other boxes too.
  const own = [...asked.keys()].filter((name) => name !== "dictionary" && !PART.includes(name));
  const isComplete = view.boxes.every(({ name, is_required }) => !is_required || asked.has(name));
  if (own.length > 1 || (isComplete && (own.length > 0 || asked.has("dictionary")))) {
    const answer = await askPatiently({}, main);
    return answer.error ? [problem(answer.error), offers(answer)] : findings(answer, view);
  }
  [...main.querySelectorAll("input[required], input[name=word]")].find((box) => !box.value)?.focus();
  return currentView === "word" ? welcome(about) : html("p", {}, view.question);
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  const box = main.querySelector("form input[dir], form select");
  box?.scrollIntoView({ block: "center" });
  box?.focus();
  box?.select?.();
});

// The browser would go back to its place before the page has its content.
history.scrollRestoration = "manual";
const place = history.state?.place ?? 0;
main.append(html("div", {}, await show()));
await Promise.all(drawing);
if (place) scrollTo(0, place);
else if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
else (main.querySelector(".current") ?? main.querySelector(".marked"))?.scrollIntoView({ block: "center" });
for (const moment of ["scrollend", "click"]) addEventListener(moment, () => history.replaceState({ ...history.state, place: scrollY }, ""), true);
main.setAttribute("aria-busy", "false");
