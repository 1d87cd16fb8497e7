// The form in which a program is written.

import { make } from "./dom.js";
import { action, boxes, choiceField, numberField, quantityField, textField, tickField } from "./fields.js";
import { drawProfile } from "./profile.js";

const ENDS = [["off", "Switch off"], ["hold", "Hold the last step"], ["repeat", "Repeat"]];

export function programForm(program, startC, zone) {
  const form = make("div", { className: "draft" }), picture = make("div", { className: "profile" });
  const draw = () => drawProfile(picture, program, startC, zone, build);

  function stepFields(step) {
    const pace = [quantityField("Rate", step, "rate_c_per_min", "rate"), quantityField("Soak", step, "soak_s", "time")];
    if (step.steps) return [numberField("Times", step, "repeat"), ...pace, ...stepList(step.steps)];
    const rare = [numberField("Fixed drive, %", step, "drive", 100), numberField("Times", step, "repeat"), textField("Message", step, "message")];
    const open = ["drive", "message", "repeat"].some((key) => key in step);
    return [quantityField("To", step, "to_c", "temperature"), ...pace, more("Drive, repeat or message", open, rare)];
  }

  function stepList(steps) {
    const add = () => { steps.push({ to_c: steps.at(-1)?.to_c }); build(); };
    return [...boxes(steps, "Step", stepFields, build), action("Add a step", add, { className: "wide" })];
  }

  function build() {
    const addGroup = () => { program.steps.push({ repeat: 2, steps: [{}] }); build(); };
    form.replaceChildren(
      textField("Name", program, "name"), picture, ...stepList(program.steps), action("Add steps that repeat", addGroup),
      choiceField("Then", program, "then", ENDS),
      more("How it is followed", false, [
        quantityField("Soak within", program, "band_c", "difference"),
        quantityField("Tolerance", program, "tolerance_c", "difference"),
        quantityField("Give up after", program, "stall_s", "time"),
        tickField("Keep to the clock, whatever the temperature", program, "by_the_clock"),
        tickField("Pass over the steps that it is already warmer than", program, "join"),
      ]));
    draw();
  }

  for (const kind of ["change", "understood"]) form.addEventListener(kind, draw);
  build();
  return form;
}

const more = (summary, open, fields) => make("details", { open }, make("summary", {}, summary), make("div", { className: "fields" }, ...fields));
