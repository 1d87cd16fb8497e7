// A rig with several zones at a glance: a tile for each, which chooses it, and what they share.

import { $, fill, make, press, write } from "./dom.js";
import { degrees, percent, plain, range } from "./format.js";
import { isOn } from "./plans.js";
import { look } from "./view.js";

const FOLLOWING = { program: "program", override: "override", away: "away", manual: "by hand" };
const list = new Intl.ListFormat("en-GB");

function aimOf(zone) {
  const [bounds] = zone.bounds, banded = bounds && bounds.low_c !== bounds.high_c;
  const aim = banded ? range(bounds.low_c, bounds.high_c) : zone.setpoint_c != null && `to ${plain(zone.setpoint_c)}`;
  return [zone.manual_drive == null && aim, FOLLOWING[zone.following]].filter(Boolean).join(", ");
}

// A sign and words, and their class. The drive is what is applied, whatever was asked for.
function doingOf(state, zone) {
  if (zone.temperature_c == null) return ["▲ sensor lost", "sensor-lost"];
  if (zone.applied) return [`● ${zone.applied > 0 ? "heating" : "cooling"} ${percent(Math.abs(zone.applied))}`, "on"];
  if (state.fault || !isOn(state, zone)) return ["○ off", "off"];
  if (zone.paused) return ["◐ window open", "sensor-lost"];
  return zone.held_back ? ["◐ held back", "sensor-lost"] : ["● on, idle", "off"];
}

function sourceWords({ name, serves, on }, zones) {
  const calling = zones.filter((zone) => serves.includes(zone.name) && zone.applied).map((zone) => zone.name);
  const doing = !on ? "off" : calling.length ? `on for ${list.format(calling)}` : "on";
  return `${name}, shared by ${serves.length} zones, is ${doing}.`;
}

export function showZones(state, chosen) {
  const several = state.zones.length > 1;
  $("glance").hidden = !several;
  if (!several) return;
  const tile = (name) => make("button", { value: name, onclick: () => look({ zone: name }) },
    make("b", {}, name), make("strong"), make("span", { className: "hint" }), make("span"));
  fill($("zones"), state.zones.map(({ name }) => name), tile).forEach(({ children: [, temperature, aim, doing] }, i) => {
    const zone = state.zones[i], [words, className] = doingOf(state, zone);
    write(temperature, degrees(zone.temperature_c, 1));
    write(aim, aimOf(zone));
    write(Object.assign(doing, { className }), words);
  });
  press($("zones"), chosen.name);
  write($("sources"), state.sources.map((source) => sourceWords(source, state.zones)).join("\n"));
}
