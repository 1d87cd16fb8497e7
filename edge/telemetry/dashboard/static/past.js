// The chart, the RMS error and the events. All are the rig's answer to one query of its history.

import { get, timeZone, url } from "./api.js";
import { Chart } from "./chart.js";
import { $, press, tabulate, write } from "./dom.js";
import { degrees, difference, digitsOf, duration, moment, percent, signed } from "./format.js";
import { standingOf } from "./present.js";
import { tracesOf } from "./traces.js";
import { look, view } from "./view.js";

const SOONEST_MS = 400, RETRY_MS = 3000, SHORTEST_S = 5;
// The answer is renewed once the rig's time has moved on by this share of the span.
const RENEW_SHARE = 1 / 2000;
const EVENT_LABELS = { fault: "Fault: ", command: "Command: ", mode: "Mode: ", law: "Law: ", model: "Model: " };
const FIELDS = {
  setpoint_c: (value) => `setpoint ${degrees(value)}`,
  drive: (value) => Array.isArray(value) ? `${value.length} drives in turn` : `drive ${percent(value)}`,
  for_s: (value) => `for ${duration(value)}`,
  offset_c: (value) => `offset ${signed(value)}`,
  lease_s: (value) => `lease ${duration(value)}`,
  program_action: (value) => `program: ${value}`,
  preset: (value) => value,
  reset: () => "reset",
};

const chart = new Chart($("chart"), $("readout"), fix);
let asking = {}, showAgain, range;

function fix([from, to]) {
  look({ from: Math.floor(from), to: Math.ceil(Math.max(to, from + SHORTEST_S)) });
}

const drawable = () => asking.past ? { past: asking.past, then: asking.then } : asking.earlier;
const followNow = (span) => look({ span, from: null, to: null });
const usualSpan = ({ respond_s }) => respond_s > 900 ? 86400 : respond_s > 120 ? 3600 : 600;

// The answer is kept with the snapshot of its time, so that the forecast begins where it ends.
async function ask(asked, query, then) {
  asked.busy = true;
  try {
    Object.assign(asked, { past: await get("api/history", query, asked.abort.signal), then, problem: null });
  } catch (error) {
    asked.problem = error.message;
  }
  Object.assign(asked, { busy: false, next: performance.now() + (asked.problem ? RETRY_MS : SOONEST_MS) });
  if (asked === asking) showAgain();
}

export function showPast(state, zone, live) {
  showAgain = () => showPast(state, zone, live);
  const now = state.unix_s, fixed = view.from && view.to, span = view.span ?? usualSpan(zone);
  const [from, to] = fixed ? [view.from, view.to] : [now - span, now + 1];
  const query = { rig: view.rig, zone: zone.name, from, to }, subject = JSON.stringify([view, zone.name]);
  range = { from, to, now, span };
  if (asking.subject !== subject) {
    asking.abort?.abort();
    // Until the rig answers, which a silent one never does, what it last said of this zone is drawn.
    const source = JSON.stringify([view.rig, zone.name]), earlier = asking.source === source ? drawable() : null;
    asking = { subject, source, earlier, abort: new AbortController(), next: 0 };
  }
  const { past, then, problem, busy, next } = asking;
  const growing = past && (!fixed || then.state.unix_s < to);
  const changed = growing && (Math.abs(now - then.state.unix_s) > RENEW_SHARE * (to - from)
    || standingOf(state, zone) !== standingOf(then.state, then.zone));
  if (live && (!past || problem || changed) && !busy && performance.now() >= next) ask(asking, query, { state, zone });

  press($("spans"), fixed ? null : span);
  $("later").disabled = !fixed;
  Object.assign($("csv"), { href: url("api/history.csv", { ...query, tz: timeZone }), hidden: !live });
  write($("chart-note"), noteOn(past, problem, live));
  write($("rms-name"), `RMS ${past?.columns.low_c || past?.columns.high_c ? "out of bounds" : "error"} in this chart`);
  write($("rms"), difference(past?.rms_c, digitsOf(zone)));
  $("log").hidden = !past?.events.length;
  tabulate($("events"), (past?.events ?? []).map((event) => [moment(event.unix_s), inWords(event), event.kind === "fault"]).reverse());
  write($("events-note"), past?.more_events ? "This time has more events than these, which are its faults and its latest. Zoom in for the rest." : "");
  if (drawable()) draw(drawable(), fixed && [from, to], span, live);
  else chart.clear();
}

function draw({ past, then: { state, zone } }, fixed, span, live) {
  const now = state.unix_s;
  const ahead = live ? Math.max(zone.forecast_c.length * state.period_s, zone.bounds.length ? 86400 : 0) : 0;
  const [start, end] = fixed || [now - span, now + Math.min(ahead, span / 3)];
  const faults = past.events.filter(({ kind }) => kind === "fault").map(({ unix_s }) => unix_s);
  chart.draw({ ...tracesOf(past, state, zone, live && end > now ? end : null), start, end, faults });
}

// A command is recorded as its JSON, which is cut short if it is very long.
function commandInWords(json) {
  try {
    return Object.entries(JSON.parse(json)).map(([key, value]) => FIELDS[key]?.(value) ?? `${key.replace("_", " ")} ${value}`).join(", ");
  } catch {
    return json;
  }
}

const inWords = ({ kind, text }) => (EVENT_LABELS[kind] ?? "") + (kind === "command" ? commandInWords(text) : text);

function noteOn(past, problem, live) {
  if (!live) return past ? "" : asking.earlier ? "The rig is not answering, so this is only what the page already had." : "The rig keeps its own history. It is drawn when the rig is back.";
  if (problem) return `The chart is not up to date. ${problem}`;
  if (!past) return "Asking the rig for its history…";
  if (!past.unix_s.length) return "The rig has no record of this time.";
  return past.bucket_s ? `Each point is the mean and the extremes of ${duration(past.bucket_s)}. Zoom in for the samples.` : "";
}

function shift(direction) {
  const { from, to, now, span } = range, by = direction * (to - from) / 2;
  if (direction > 0 && to + by >= now) followNow(span);
  else fix([from + by, to + by]);
}

for (const button of $("spans").children) button.onclick = () => followNow(button.value);
$("earlier").onclick = () => shift(-1);
$("later").onclick = () => shift(1);
$("chart").ondblclick = () => followNow(view.span);
