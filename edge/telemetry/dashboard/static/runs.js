// The record of each run of a program. A tap on one draws it in the chart.

import { timeZone, url } from "./api.js";
import { follower } from "./documents.js";
import { $, fill, make, write } from "./dom.js";
import { degrees, difference, duration, moment, quantity, unit } from "./format.js";
import { look, view } from "./view.js";

const MOST_SHOWN = 50;
const ENDINGS = { stalled: "It stalled", fault: "A fault ended it", stopped: "It was stopped" };

const { follow } = follower("api/runs");

function verdict({ met, ending, skips }) {
  return met ? "✓ Profile met" : `✕ ${ENDINGS[ending] ?? (skips ? "Steps were skipped" : "Profile not met")}`;
}

function details(run) {
  return [
    `${moment(run.began_unix_s)}, for ${duration(run.ended_unix_s - run.began_unix_s)}.`,
    `Peak ${degrees(run.peak_c, 1)}${run.wanted_peak_c == null ? "" : ` for ${degrees(run.wanted_peak_c, 1)}`}.`,
    run.worst_step && `At worst ${difference(Math.abs(run.worst_c), 1)} ${run.worst_c < 0 ? "low" : "high"}, in step ${run.worst_step}; ${difference(run.tolerance_c, 1)} allowed.`,
    run.energy_kwh != null && `${quantity(run.energy_kwh, 2, "kWh")}${run.cost == null ? "" : `, ${quantity(run.cost, 2, run.currency)}`}.`,
  ].filter(Boolean).join(" ");
}

function entry([run]) {
  function draw() {
    const margin = Math.max(0.03 * (run.ended_unix_s - run.began_unix_s), 5);
    look({ zone: run.zones[0], from: Math.floor(run.began_unix_s - margin), to: Math.ceil(run.ended_unix_s + margin) });
    $("live").scrollIntoView();
  }
  return make("button", { onclick: draw }, make("b", {}, run.program),
    make("span", { className: run.met ? "on" : "bad" }, verdict(run)), make("span", { className: "hint" }, details(run)));
}

export function showRuns(state, live) {
  const { value: runs = [], problem } = follow(state.runs_stamp, live);
  $("record").hidden = !runs.length && !(problem && state.programs.length);
  fill($("runs"), runs.slice(-MOST_SHOWN).reverse().map((run) => [run, unit.letter]), entry);
  write($("runs-note"), problem ?? (runs.length > MOST_SHOWN ? `These are the latest ${MOST_SHOWN}. The CSV has more.` : ""));
  Object.assign($("runs-csv"), { href: url("api/runs.csv", { rig: view.rig, tz: timeZone }), hidden: !live });
}
