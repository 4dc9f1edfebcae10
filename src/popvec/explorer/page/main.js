// The address alone decides what is shown, so forms and links are plain ones, and Back works.

import { address, html, isolated, number, wordLink } from "./elements.js";
import { VIEWS } from "./views.js";

const main = document.querySelector("main");
const current = location.pathname.slice(1) || "word", view = VIEWS[current];
const typed = new URLSearchParams(location.search);
const query = Object.fromEntries(view.fields.map(({ name }) => [name, typed.get(name) ?? ""]));
const isAsked = view.fields.every(({ name, optional }) => optional || query[name].trim());

async function ask(name, values) {
  try {
    const response = await fetch(`/api${address(name, values)}`);
    return response.headers.get("content-type").includes("json") ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The explorer is not answering. Start popvec explore again, and reload this page." };
  }
}

async function complete({ target }) {
  const start = target.value;
  const { words = [] } = start.trim() ? await ask("complete", { word: start }) : {};
  if (start !== target.value) return;
  document.querySelector("#completions").replaceChildren(...words.map((value) => html("option", { value })));
}

function form() {
  const field = ({ name, label, list, optional }) => {
    const kind = list ? { placeholder: "with commas between" } : { list: "completions", oninput: complete, maxlength: 200 };
    const common = { name, value: query[name], required: !optional, dir: "auto", autocomplete: "off", autocapitalize: "off" };
    return html("label", {}, label, html("input", { ...common, ...kind }));
  };
  return html("form", { action: `/${current}`, role: "search" }, view.fields.map(field), html("button", {}, "Show"));
}

function navigation(about) {
  const word = query.word || query.a;
  const link = ([key, { name, fields }]) => {
    const href = word && !fields[0].list ? address(key, { [fields[0].name]: word }) : `/${key}`;
    return html("a", { href, "aria-current": key === current && "page" }, name);
  };
  return Object.entries(VIEWS).filter(([, { needs }]) => !needs || about[needs]).map(link);
}

function welcome({ name, words, dim, tokens, examples }) {
  const size = `${number(words)} words in ${dim} dimensions${tokens ? `, from ${number(tokens)} tokens` : ""}.`;
  return [html("h1", {}, isolated(name)), html("p", {}, size), html("p", { class: "words" }, "Try: ", examples.map(wordLink))];
}

function failure({ error, word, suggestions = [] }) {
  const instead = (other) => Object.fromEntries(Object.entries(query).map(([key, own]) => [key, own.trim() === word ? other : own]));
  const links = suggestions.map((other) => html("a", { href: address(current, instead(other)) }, isolated(other)));
  return [html("p", { class: "error", role: "alert" }, error), links.length > 0 && html("p", { class: "words" }, "Did you mean: ", links)];
}

function findings(answer) {
  const heading = html("h1", {}, view.heading(query, answer));
  document.title = `${heading.textContent} · ${view.name} · popvec`;
  const notes = (answer.notes ?? []).map((note) => html("p", { class: "note" }, note));
  return [heading, notes, html("div", { class: "panels" }, view.panels(query, answer))];
}

main.append(form());
if (!isAsked) [...main.querySelectorAll("input")].find((input) => !input.value).focus();
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  main.querySelector("input").select();
});

const [about, answer] = await Promise.all([ask("about", {}), isAsked && ask(current, query)]);
document.querySelector("nav").append(...navigation(about));
const failed = [about, answer].find((own) => own.error);
main.append(html("div", {}, failed ? failure(failed) : answer ? findings(answer) : welcome(about)));
main.setAttribute("aria-busy", "false");
