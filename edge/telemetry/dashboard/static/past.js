// The chart, the RMS error and the events. All are the rig's answer to one query of its history.

import { get, timeZone, url } from "./api.js";
import { Chart } from "./chart.js";
import { $, press, tabulate, write } from "./dom.js";
import { NONE, difference, duration, moment } from "./format.js";
import { tracesOf } from "./traces.js";
import { look, view } from "./view.js";

const SOONEST_MS = 900, RETRY_MS = 3000, SHORTEST_S = 5;
// The answer is renewed once the rig's time has moved on by this share of the span.
const RENEW_SHARE = 1 / 2000;

const chart = new Chart($("chart"), $("readout"), fix);
let asking = {}, showAgain, range;

function fix([from, to]) {
  look({ from: Math.floor(from), to: Math.ceil(Math.max(to, from + SHORTEST_S)) });
}

const followNow = (span) => look({ span, from: null, to: null });
const usualSpan = ({ respond_s }) => respond_s > 900 ? 86400 : respond_s > 120 ? 3600 : 600;

async function ask(asked, query, now) {
  Object.assign(asked, { busy: true, at: now });
  try {
    Object.assign(asked, { past: await get("api/history", query, asked.abort.signal), problem: null });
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
    asking = { subject, abort: new AbortController(), next: 0 };
  }
  const growing = !fixed || asking.at < to, moved = Math.abs(now - asking.at) > RENEW_SHARE * (to - from);
  const wanted = !asking.past || asking.problem || (growing && moved);
  if (live && wanted && !asking.busy && performance.now() >= asking.next) ask(asking, query, now);

  const { past, problem } = asking;
  press($("spans"), fixed ? null : span);
  $("later").disabled = !fixed;
  Object.assign($("csv"), { href: url("api/history.csv", { ...query, tz: timeZone }), hidden: !live });
  write($("chart-note"), noteOn(past, problem, live));
  write($("rms"), past ? difference(past.rms_c) : NONE);
  $("log").hidden = !past?.events.length;
  if (!past) return chart.clear();
  tabulate($("events"), past.events.map(({ unix_s, kind, text }) => [moment(unix_s), text, kind === "fault"]).reverse());
  const ahead = live ? Math.max(zone.forecast_c.length * state.period_s, zone.bounds.length ? 86400 : 0) : 0;
  const end = fixed ? to : now + Math.min(ahead, span / 3);
  const faults = past.events.filter(({ kind }) => kind === "fault").map(({ unix_s }) => unix_s);
  chart.draw({ ...tracesOf(past, state, zone, live && end > now ? end : null), start: from, end, faults });
}

function noteOn(past, problem, live) {
  if (!live) return past ? "" : "The rig keeps its own history. It is drawn when the rig is back.";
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
