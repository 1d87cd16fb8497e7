// Fields that edit one key of a draft. What is typed goes into it as it is, for the rig to check.

import { make } from "./dom.js";
import { unit } from "./format.js";
import { read, withUnit } from "./quantities.js";

const tidy = (value) => Number(value.toFixed(3));
const degreesIn = (kelvin) => unit.fromC(kelvin) - unit.fromC(0);
const TIMES = [[86400, "days"], [3600, "h"], [60, "min"], [1, "s"]];
const FAST_C_PER_MIN = 10;

// Each gives a number and its unit.
const SHOWN = {
  temperature: (celsius) => [tidy(unit.fromC(celsius)), unit.name],
  difference: (kelvin) => [tidy(degreesIn(kelvin)), unit.name],
  rate: (rate) => rate < FAST_C_PER_MIN ? [tidy(60 * degreesIn(rate)), `${unit.name}/h`] : [tidy(degreesIn(rate)), `${unit.name}/min`],
  time(seconds) {
    const [length, name] = TIMES.find(([each]) => seconds > each && seconds % each === 0) ?? (seconds % 60 ? TIMES[3] : TIMES[2]);
    return [tidy(seconds / length), name];
  },
};

function field(label, table, key, value, take) {
  const input = make("input", { value, name: key, autocomplete: "off" });
  // At each key, so that Save has it whether or not the tap takes the focus from the field.
  input.oninput = () => {
    if (input.value.trim() === "") delete table[key];
    else table[key] = take(input.value.trim());
  };
  return make("label", {}, label, input);
}

export const textField = (label, table, key) => field(label, table, key, [table[key] ?? []].flat().join(", "), (text) => text);

// What is no number is passed on as text, which the rig refuses.
export function numberField(label, table, key, scale = 1) {
  const number = (text) => /^-?\d+([.,]\d{1,2})? *%?$/.test(text) ? parseFloat(text.replace(",", ".")) / scale : text;
  return field(label, table, key, typeof table[key] === "number" ? tidy(scale * table[key]) : table[key] ?? "", number);
}

// A bare number is in the unit that the field last showed. It then shows what was understood.
export function quantityField(label, table, key, kind) {
  let shownIn;
  function shown() {
    if (typeof table[key] !== "number") return table[key] ?? "";
    const [number, name] = SHOWN[kind](table[key]);
    return `${number} ${shownIn = name}`;
  }
  const element = field(label, table, key, shown(), (text) => withUnit(kind, text, shownIn)), input = element.lastChild;
  input.addEventListener("change", async () => {
    const text = table[key], typed = input.value, value = text && await read(kind, text).catch(() => null);
    if (table[key] !== text || input.value !== typed) return;
    input.ariaInvalid = value === null;
    if (value == null) return;
    table[key] = value;
    input.value = shown();
    input.dispatchEvent(new Event("understood", { bubbles: true }));
  });
  return element;
}

export function tickField(label, table, key) {
  const onchange = ({ target }) => { table[key] = target.checked; };
  return make("label", { className: "tick" }, make("input", { type: "checkbox", name: key, checked: Boolean(table[key]), onchange }), label);
}

// Each choice is [value, words]. An empty value leaves the key out.
export function choiceField(label, table, key, choices) {
  const onchange = ({ target }) => { table[key] = target.value || undefined; };
  const options = choices.map(([value, words]) => new Option(words, value, false, value === (table[key] ?? "")));
  return make("label", {}, label, make("select", { name: key, onchange }, ...options));
}

export const action = (words, onclick, more = {}) => make("button", { type: "button", onclick, ...more }, words);

// A box for each of a list's tables, with the means to move and remove it.
export function boxes(list, noun, contents, changed) {
  const then = (change) => () => { change(); changed(); };
  return list.map((table, i) => make("div", { className: "box" },
    make("div", { className: "heading" }, make("b", {}, `${noun} ${i + 1}`),
      action("↑", then(() => list.splice(i - 1, 0, ...list.splice(i, 1))), { ariaLabel: "Move up", disabled: !i }),
      action("✕", then(() => list.splice(i, 1)), { ariaLabel: "Remove" })),
    ...contents(table)));
}
