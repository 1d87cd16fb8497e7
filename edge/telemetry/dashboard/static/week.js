// The whole week's schedule: drawn as the rig has worked it out, and edited as its entries.

import { make } from "./dom.js";
import { action, boxes, choiceField, quantityField, textField, tickField } from "./fields.js";
import { range, unit } from "./format.js";

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], DAY_MINUTES = 1440;
const clock = (minute) => [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");

// `steps` has each change, as [minute of the week, [low, high]].
export function drawWeek(steps, zone) {
  const kept = ([low, high]) => zone.can_heat ? low : high, levels = steps.map(([, band]) => kept(band));
  const [least, most] = [Math.min(...levels), Math.max(...levels)];
  return DAYS.map((name, day) => {
    const spans = steps.flatMap(([minute, band], i) => {
      const [from, to] = [minute, steps[i + 1]?.[0] ?? Infinity].map((edge) => Math.min(Math.max(edge - day * DAY_MINUTES, 0), DAY_MINUTES));
      if (from === to) return [];
      const span = make("span", { title: `${clock(from)} to ${clock(to)}: ${range(...band)}` },
        make("b", {}, `${Number(unit.fromC(kept(band)).toFixed(1))}°`), clock(from));
      span.style.flexGrow = to - from;
      span.style.setProperty("--level", `${10 + 35 * (kept(band) - least) / (most - least || 1)}%`);
      return [span];
    });
    return make("div", { className: "day" }, make("i", {}, name), ...spans);
  });
}

export function scheduleForm(entries, zoneNames) {
  const form = make("div", { className: "draft" });
  const zones = [["", "Every zone"], ...zoneNames.map((name) => [name, name])];
  const entryFields = (entry) => [
    textField("Days", entry, "days"), textField("From", entry, "from"), textField("To", entry, "to"),
    quantityField("At least", entry, "low_c", "temperature"), quantityField("At most", entry, "high_c", "temperature"),
    ...zoneNames.length > 1 ? [choiceField("Zone", entry, "zone", zones)] : [],
    tickField("These bounds are for being away", entry, "away"),
  ];
  function add() {
    entries.push(entries.length ? { days: "mon-fri", from: "07:00", to: "22:00" } : { days: "daily", from: "00:00", to: "24:00" });
    build();
  }
  function build() {
    const rule = make("p", { className: "hint" }, "Where entries overlap, the later one wins. So the first is for all other times.");
    form.replaceChildren(rule, ...boxes(entries, "Entry", entryFields, build), action("Add an entry", add));
  }
  build();
  return form;
}
