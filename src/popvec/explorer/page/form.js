// A view's form, from the boxes that the server declares. Lists follow the field that they belong to.

import { ask, asked, currentView } from "./asking.js";
import { categories, forgetCategory, nameOf } from "./categories.js";
import { button, html, isolated, number, refill } from "./elements.js";

const NOTHING_CHOSEN = { unit: "Chosen from the data", period: "What suits the dates" };
const isFresh = (boxes) => boxes.every(({ name, kind }) => kind.startsWith("word") || kind === "dictionary" || !asked.has(name));

async function complete({ target }) {
  const start = target.value;
  const { words = [] } = start.trim() ? await ask(`/api/complete?${new URLSearchParams({ word: start })}`) : {};
  if (start === target.value) refill(document.querySelector("#completions"), words.map((value) => html("option", { value })));
}

// Each choice is a value, or a value and its label. One that a link brought is kept, though the list lacks it.
function withChosen(choices, chosen) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const isListed = (value) => pairs.some(([listed]) => isSame(listed, value));
  return [...pairs, ...chosen.filter((value) => value && !isListed(value)).map((value) => [value, value])];
}

const isSame = (one, other) => one.toLowerCase() === other.toLowerCase();

const labelled = (label, control, help) => html("label", { title: help }, label, control);

function select(name, choices, chosen, none) {
  const option = ([value, label]) => html("option", { value, selected: isSame(value, chosen ?? "") }, label);
  return html("select", { name }, none && option(["", none]), withChosen(choices, [chosen]).map(option));
}

function ticks(name, label, choices, chosen, help) {
  const tick = ([value, text]) =>
    html("label", { class: "tick" }, html("input", { type: "checkbox", name, value, checked: chosen.some((one) => isSame(one, value)) }), isolated(text));
  const pairs = withChosen(choices, chosen);
  return pairs.length > 0 && html("fieldset", { title: help }, html("legend", {}, label), html("div", {}, pairs.map(tick)));
}

const valuesOf = (field, about) => (about.values[field] ?? []).map(([value, size]) => [value, `${value} (${number(size)})`]);

// Where the view cannot take a category by itself, ticking one puts its name in an empty box for words.
function categoryTicks({ name, label, help }, takesCategories) {
  const chosen = asked.getAll(name);
  const kept = categories().filter((typed) => chosen.includes(typed) || !chosen.some((other) => nameOf(other) === nameOf(typed)));
  const offered = [...new Set([...kept, ...chosen])];
  const node = ticks(name, label, offered.map((typed) => [typed, nameOf(typed)]), chosen, help);
  if (!node) return false;
  node.addEventListener("change", ({ target }) => {
    const empty = [...node.form.querySelectorAll("input[data-words]")].find((box) => !box.value && (box.required || !takesCategories));
    if (target.checked && empty) empty.value = nameOf(target.value);
  });
  const forget = () => {
    for (const box of node.querySelectorAll("input:checked")) {
      forgetCategory(nameOf(box.value));
      box.parentNode.remove();
    }
  };
  node.append(button("Forget the ticked ones", forget));
  return node;
}

// A link from a study's number is limited to what that counted, until this is unticked.
function origin({ views }) {
  const study = views[asked.get("of")?.slice(1).split("?")[0]];
  const hidden = ["group", "others", "row", "also"].flatMap((name) => asked.getAll(name).map((value) => html("input", { type: "hidden", name, value })));
  return study && [ticks("of", "", [[asked.get("of"), `Only those that were counted in ${study.title}`]], [asked.get("of")]), hidden];
}

// `now` gives what a box holds at this moment. `isAnew` says that the box it belongs to has just been changed.
function control(box, about, now, isAnew) {
  const { name, label, help, kind } = box;
  const suited = about.suited?.[kind];
  if (kind === "values") {
    const values = valuesOf(now(box.needs)[0], about);
    const largest = box.is_chosen ? values.slice(0, 2).map(([value]) => value) : [];
    return ticks(name, label, values, isAnew ? largest : asked.getAll(name), help);
  }
  if (kind === "fields") return ticks(name, label, suited, isAnew && box.is_chosen ? suited.slice(0, 1) : asked.getAll(name), help);
  if (kind === "two fields") {
    const [first, second] = asked.getAll(name).filter(Boolean);
    return suited.length > 0 && [labelled(label, select(name, suited, first, "None"), help), suited.length > 1 && labelled("And by", select(name, suited, second, "None"), help)];
  }
  if (kind === "period") {
    const lengths = now(box.needs || "by").map((field) => about.lengths[field]).find(Boolean);
    const usual = currentView === "timeline" ? about.period?.toString() : undefined;
    return lengths && labelled(label, select(name, lengths, isAnew ? usual : asked.get(name), NOTHING_CHOSEN.period), help);
  }
  if (kind === "year" && !["by", "control"].flatMap(now).some((field) => about.lengths[field])) return false;
  if (suited) {
    const none = !box.is_required && !box.is_chosen && (NOTHING_CHOSEN[kind] ?? "None");
    return suited.length > 0 && labelled(label, select(name, suited, asked.get(name), none), help);
  }
  if (kind === "switch") return ticks(name, "", [["1", label]], asked.getAll(name), help);
  const byKind = {
    word: { list: "completions", oninput: complete, "data-words": true },
    words: { placeholder: "with commas between", "data-words": true },
    number: { type: "number", placeholder: box.default ?? "chosen for you" },
    year: { type: "number", placeholder: "the first" },
    name: { placeholder: "chosen for you" },
  };
  const typed = { name, value: asked.get(name), required: box.is_required, dir: "auto", autocomplete: "off", autocapitalize: "off" };
  return labelled(label, html("input", { ...typed, ...byKind[kind] }), help);
}

// The boxes that limit a view to part of the corpus.
function part(about) {
  const values = html("div", { class: "slot" });
  const offerValues = (field, chosen) =>
    refill(values, field && [
      labelled("Condition", select("except", [["1", "is not"]], asked.get("except"), "is")),
      about.values[field] === null && chosen.length < 2
        ? labelled("Value", html("input", { name: "value", value: chosen[0], dir: "auto" }))
        : ticks("value", "Values", valuesOf(field, about), chosen),
    ]);
  const fields = select("field", about.suited["part field"], asked.get("field"), "Any");
  fields.addEventListener("change", () => offerValues(fields.value, []));
  offerValues(fields.value, asked.getAll("value"));
  const bounds = [["from", "From", "The beginning"], ["to", "To", "The end"]];
  const controls = [
    about.moments.length > 0 && bounds.map(([name, label, none]) => labelled(label, select(name, about.moments, asked.get(name), none))),
    fields.length > 1 && [labelled("Where the field", fields), values],
  ];
  const isUsed = ["from", "to", "value"].some((name) => asked.get(name));
  return controls.some(Boolean) && folded("Part of the corpus", controls, isUsed || currentView === "passages");
}

const folded = (title, controls, open) => html("details", { open }, html("summary", {}, title), html("div", { class: "boxes" }, controls));

export function form({ boxes, has_parts, takes_categories }, about) {
  const slots = new Map(boxes.map((box) => [box, html("div", { class: "slot" })]));
  const slotsOf = (isMinor) => boxes.filter((box) => box.is_minor === isMinor).map((box) => slots.get(box));
  const node = html("form", { action: `/${currentView}`, role: "search" },
    html("div", { class: "boxes" }, slotsOf(false), origin(about), html("button", {}, "Show")),
    slotsOf(true).length > 0 && folded("More options", slotsOf(true), boxes.some((box) => box.is_minor && !box.is_chosen && asked.get(box.name))),
    has_parts && part(about));
  const now = (name) => new FormData(node).getAll(name).filter(Boolean);
  const owner = (box) => box.needs || (box.kind === "period" ? "by" : "");
  const made = (box, isAnew) => (box.kind === "dictionary" ? categoryTicks(box, takes_categories) : control(box, about, now, isAnew));
  const draw = (box, isAnew) => refill(slots.get(box), (!box.needs || now(box.needs).length > 0) && made(box, isAnew));
  const drawDependants = (name, isAnew) => {
    for (const box of boxes.filter((other) => owner(other) === name)) {
      draw(box, isAnew);
      drawDependants(box.name, isAnew);
    }
  };
  drawDependants("", isFresh(boxes));
  node.addEventListener("change", ({ target }) => drawDependants(target.name, true));
  return node;
}
