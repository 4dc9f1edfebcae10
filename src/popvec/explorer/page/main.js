// The address alone decides what is shown, so forms and links are plain ones, and Back works.

import { address, asked, currentView, drawing, html, isolated, link, number, wordLinks } from "./elements.js";
import { STUDY_VIEWS } from "./study-views.js";
import { WORD_VIEWS } from "./word-views.js";

const VIEWS = { ...WORD_VIEWS, ...STUDY_VIEWS };
const view = VIEWS[currentView];
const main = document.querySelector("main");
const required = view.boxes.filter((box) => !box.optional);
const isAsked = required.every(({ name }) => asked[name]?.trim());

async function ask(name, values) {
  try {
    const response = await fetch(`/api${address(name, values)}`);
    return response.headers.get("content-type").includes("json") ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The explorer is not answering. Start popvec explore again, and reload this page." };
  }
}

// Ask again until the work is done, with its progress and a way to cancel it on the page meanwhile.
async function askPatiently(name, values) {
  let isCancelled = false;
  const [stage, bar] = [html("span"), html("progress")];
  const button = html("button", { type: "button", onclick: () => (isCancelled = true) }, "Cancel");
  const waiting = html("p", { class: "working", role: "status" }, stage, bar, button);
  let answer;
  while ((answer = await ask(name, { ...values, wait: "no" })).pending && !isCancelled) {
    if (!waiting.isConnected) main.append(waiting);
    stage.textContent = `${answer.pending.stage}…`;
    if (answer.pending.share === null) bar.removeAttribute("value");
    else bar.value = answer.pending.share;
  }
  waiting.remove();
  if (!answer.pending) return answer;
  await ask(name, { ...values, cancel: 1 });
  return { error: "The work was cancelled. Reload the page to start it again." };
}

async function complete({ target }) {
  const start = target.value;
  const { words = [] } = start.trim() ? await ask("complete", { word: start }) : {};
  if (start === target.value) offer(words);
}

const offer = (values) => document.querySelector("#completions").replaceChildren(...values.map((value) => html("option", { value })));

function control({ name, kind = "word", optional, usual }, about) {
  const value = asked[name] ?? usual?.(about) ?? "";
  if (kind === "field") {
    const choice = (field) => html("option", { value: field.name, selected: field.name === value && "" }, `${field.name} (${number(field.count)} values)`);
    return html("select", { name, required: !optional }, html("option", { value: "" }, optional ? "None" : "Choose"), about.fields.map(choice));
  }
  const offerValues = ({ target }) => offer(about.fields.find((field) => field.name === target.form.elements.field.value)?.values ?? []);
  const byKind = {
    word: { list: "completions", oninput: complete, maxlength: 200 },
    list: { placeholder: "with commas between" },
    number: { type: "number" },
    value: { list: "completions", onfocus: offerValues },
  };
  return html("input", { name, value, required: !optional, dir: "auto", autocomplete: "off", autocapitalize: "off", ...byKind[kind] });
}

function form(about) {
  const isOfUse = ({ needs, kind }) => (!needs || about[needs]) && (about.has_fields || !["field", "value"].includes(kind));
  const labelled = (box) => html("label", {}, box.label, control(box, about));
  return html("form", { action: `/${currentView}`, role: "search" }, view.boxes.filter(isOfUse).map(labelled), html("button", {}, "Show"));
}

function navigation(about) {
  const word = (asked.word || asked.a)?.trim();
  const item = ([key, { name, boxes: [first] }]) => {
    const href = word && !first.kind ? address(key, { [first.name]: word }) : `/${key}`;
    return html("a", { href, "aria-current": key === currentView && "page" }, name);
  };
  return Object.entries(VIEWS).filter(([, { needs, isHidden }]) => !isHidden && (!needs || about[needs])).map(item);
}

const noted = (notes = []) => notes.map((note) => html("p", { class: "note" }, note));
const WIDER = "To list these and more, without the filter by a nearby word or by one document:";
const command = (before, line) => html("p", { class: "command" }, before, " ", html("code", {}, line));

function welcome({ name, words, dim, tokens, examples, saving, notes }) {
  const size = `${number(words)} words in ${dim} dimensions${tokens ? `, from ${number(tokens)} tokens` : ""}.`;
  return [
    html("h1", {}, isolated(name)),
    html("p", {}, size),
    noted(notes),
    html("p", {}, "Try: ", wordLinks(examples)),
    saving && command("This model is only in memory. To keep it, start the explorer with --save FOLDER, or run:", saving),
  ];
}

function didYouMean({ word, suggestions = [] }) {
  const replaced = (text, other) =>
    text.trim() === word ? other : text.split(/([,;\s]+)/).map((piece) => (piece === word ? other : piece)).join("");
  const instead = (other) => Object.fromEntries(Object.entries(asked).map(([key, text]) => [key, replaced(text, other)]));
  const links = suggestions.map((other) => link(currentView, instead(other), isolated(other)));
  return links.length > 0 && html("p", { class: "words" }, "Did you mean: ", links);
}

const failure = (answer) => [html("p", { class: "error", role: "alert" }, answer.error), didYouMean(answer)];

function findings(answer, about) {
  if (answer.is_guess && !asked.guess) {
    const guess = link(currentView, { ...asked, guess: 1 }, "Guess from its spelling instead");
    return [failure({ ...answer, error: `“${answer.word}” is not in the model.` }), html("p", {}, guess)];
  }
  const heading = html("h1", {}, view.heading(asked, answer));
  document.title = `${heading.textContent} · ${view.name} · popvec`;
  return [
    heading,
    noted(answer.notes),
    didYouMean(answer),
    html("div", { class: "panels" }, view.panels(asked, answer, about)),
    answer.command.length > 0 && command(answer.command_is_wider ? WIDER : "To repeat this:", answer.command),
    answer.command.length > 0 && about.saving && command("That needs the model, which this saves:", about.saving),
    answer.methods && html("details", {}, html("summary", {}, "For a methods section"), html("p", {}, answer.methods)),
  ];
}

async function show() {
  const about = await askPatiently("about", {});
  if (about.error) return failure(about);
  about.has_fields = about.fields.length > 0;
  document.querySelector("nav").append(...navigation(about));
  main.append(form(about));
  if (isAsked) {
    const answer = await askPatiently(currentView, asked);
    return answer.error ? failure(answer) : findings(answer, about);
  }
  const empty = required.map(({ name }) => main.querySelector(`[name=${name}]`)).find((box) => box && !box.value.trim());
  empty?.focus();
  const isBlank = empty && asked[empty.name] && empty.type === "text";
  return isBlank ? failure({ error: "Type a word." }) : welcome(about);
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  main.querySelector("input")?.select();
});

// The browser would go back to its place before the page has its content.
history.scrollRestoration = "manual";
const place = history.state?.place ?? 0;
main.append(html("div", {}, await show()));
await Promise.all(drawing);
if (place) scrollTo(0, place);
for (const moment of ["scrollend", "click"]) addEventListener(moment, () => history.replaceState({ place: scrollY }, ""), true);
main.setAttribute("aria-busy", "false");
