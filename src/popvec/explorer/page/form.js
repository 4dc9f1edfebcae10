// A view's form, from the boxes that the server declares. Lists follow the field that they belong to.

import { ask, asked, currentView } from "./asking.js";
import { html, isolated, number, refill } from "./elements.js";

const NOTHING_CHOSEN = { unit: "Chosen from the data", period: "What suits the dates" };
const isFresh = (boxes) => boxes.every(({ name, kind }) => kind.startsWith("word") || !asked.has(name));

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
  if (kind === "period") {
    const lengths = now(box.needs || "by").map((field) => about.lengths[field]).find(Boolean);
    const usual = currentView === "timeline" ? about.period?.toString() : undefined;
    return lengths && labelled(label, select(name, lengths, isAnew ? usual : asked.get(name), NOTHING_CHOSEN.period), help);
  }
  if (suited) {
    const none = !box.is_required && !box.is_chosen && (NOTHING_CHOSEN[kind] ?? "None");
    return suited.length > 0 && labelled(label, select(name, suited, asked.get(name), none), help);
  }
  if (kind === "switch") return ticks(name, "", [["1", label]], asked.getAll(name), help);
  const byKind = {
    word: { list: "completions", oninput: complete, maxlength: 200 },
    words: { placeholder: "with commas between" },
    number: { type: "number", placeholder: box.default },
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
    ticks("also", "And where", [], asked.getAll("also")),
    asked.has("dates") && html("input", { type: "hidden", name: "dates", value: asked.get("dates") }),
  ];
  const isUsed = ["from", "to", "value", "also"].some((name) => asked.get(name));
  return controls.some(Boolean) && folded("Part of the corpus", controls, isUsed || currentView === "passages");
}

const folded = (title, controls, open) => html("details", { open }, html("summary", {}, title), html("div", { class: "boxes" }, controls));

export function form({ boxes, has_parts }, about) {
  const slots = new Map(boxes.map((box) => [box, html("div", { class: "slot" })]));
  const slotsOf = (isMinor) => boxes.filter((box) => box.is_minor === isMinor).map((box) => slots.get(box));
  const node = html("form", { action: `/${currentView}`, role: "search" },
    html("div", { class: "boxes" }, slotsOf(false), html("button", {}, "Show")),
    slotsOf(true).length > 0 && folded("More options", slotsOf(true), boxes.some((box) => box.is_minor && !box.is_chosen && asked.get(box.name))),
    has_parts && part(about));
  const now = (name) => new FormData(node).getAll(name).filter(Boolean);
  const owner = (box) => box.needs || (box.kind === "period" ? "by" : "");
  const draw = (box, isAnew) => refill(slots.get(box), (!box.needs || now(box.needs).length > 0) && control(box, about, now, isAnew));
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
