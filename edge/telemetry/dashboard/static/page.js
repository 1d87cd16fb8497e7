// Follow the dashboard's server, and show the list of rigs and the one that is chosen.
// Two rules: the past is the rig's own history, and nothing is shown as so until the rig has said it.

import { get, timeZone, url } from "./api.js";
import { showControls } from "./controls.js";
import { $, fill, make, press, write } from "./dom.js";
import { showEditor } from "./editor.js";
import { degrees, duration, moment, unit } from "./format.js";
import { showPast } from "./past.js";
import { showPresent } from "./present.js";
import { showRuns } from "./runs.js";
import { send } from "./send.js";
import { lookAtRig, onLook, view } from "./view.js";
import { showZones } from "./zones.js";

const REFRESH_MS = 500, PATIENCE_MS = 4000, FILTER_FROM = 12;
// Each condition has a sign and a word besides its colour.
const SIGNS = { on: "●", off: "○", commissioning: "◐", fault: "✕", "sensor lost": "▲", silent: "?", offline: "?", unknown: "?" };
const UNHEARD = ["silent", "offline", "unknown"];

// The server's last answer, the rig that it was asked about, and when.
let latest = { overview: { rigs: [], pranks: [] }, at: 0 }, problem = null;

const overdue = () => Date.now() - latest.at > PATIENCE_MS;
const conditionOf = (line) => problem || overdue() ? "unknown" : line.condition;
const classOf = (condition) => UNHEARD.includes(condition) ? "stale" : condition.replace(" ", "-");

function showRigs(rigs) {
  const listed = rigs.length === 1 && rigs[0].key === view.rig ? [] : rigs;
  const create = (key) => make("button", { value: key, onclick: () => lookAtRig(key) }, make("b"), make("span"));
  $("filter").hidden = rigs.length < FILTER_FROM;
  const sought = $("filter").hidden ? "" : $("filter").value.trim().toLowerCase();
  fill($("rigs"), listed.map(({ key }) => key), create).forEach((button, i) => {
    const line = listed[i], condition = conditionOf(line);
    const reading = UNHEARD.includes(condition) ? `, seen ${duration(line.unseen_s)} ago` : line.temperature_c == null ? "" : `, ${degrees(line.temperature_c, 1)}`;
    write(button.firstChild, line.name);
    write(button.lastChild, `${SIGNS[condition]} ${condition}${reading}`);
    button.lastChild.className = classOf(condition);
    button.hidden = !`${line.name} ${condition}`.toLowerCase().includes(sought);
  });
  press($("rigs"), view.rig);
}

function showRig(line, state) {
  const zone = state.zones.find(({ name }) => name === view.zone) ?? state.zones[0];
  const condition = conditionOf(line), live = !UNHEARD.includes(condition);
  const note = condition !== "on" ? "" : zone.switched_off ? `, ${zone.name} off` : zone.paused ? ", paused" : zone.stable ? ", stable" : "";
  const seen = latest.at / 1000 - line.unseen_s;
  $("rig").className = live ? "" : "stale";
  document.title = `${line.name}: ${condition}`;
  write($("name"), line.name);
  write($("mode"), condition + note);
  Object.assign($("mode"), { className: `badge ${classOf(condition)}` }).dataset.sign = SIGNS[condition];
  $("unseen").hidden = live;
  $("remove").hidden = condition === "unknown" || Boolean(latest.overview.broker);
  const then = state.fault ? "in a fault" : state.mode;
  write($("last-seen"), `Last seen ${moment(seen)}, ${duration(Date.now() / 1000 - seen)} ago, when it was ${then}. What is below is from then.`);
  showZones(state, zone);
  showPresent(state, zone, live);
  showControls(state, zone, live);
  showPast(state, zone, live);
  showEditor(state, zone, live);
  showRuns(state, live);
}

// A rig that was asked for is never replaced by another, which the next command would then reach.
function show() {
  const { broker, rigs, state, pranks, has_minutes } = latest.overview;
  if (view.rig === null && rigs.length) return lookAtRig(rigs[0].key);
  const line = latest.rig === view.rig && state && rigs.find(({ key }) => key === view.rig);
  write($("connection"), problem ?? (broker ? `The broker ${broker}.` : ""));
  write($("empty"), line || latest.rig !== view.rig ? "" : `Waiting for ${view.rig ?? "a rig"} to report.`);
  press($("units"), unit.letter);
  Object.assign($("minutes"), { href: url("api/minutes.csv", { tz: timeZone }), hidden: !has_minutes });
  fill($("pranks"), pranks, (name) => make("button", { onclick: () => send("api/prank", { name }) }, name));
  showRigs(rigs);
  $("rig").hidden = !line;
  if (line) showRig(line, state);
}

async function refresh() {
  const { rig } = view, at = Date.now();
  try {
    const overview = await get("api/rigs", { rig: rig ?? "" }, AbortSignal.timeout(PATIENCE_MS));
    if (rig === view.rig && at >= latest.at) [latest, problem] = [{ overview, rig, at }, null];
  } catch (error) {
    problem = error.message;
  }
  show();
}

$("remove").onclick = async () => {
  const { rig } = view;
  if (!confirm(`Remove ${$("name").textContent} from the broker? It returns if it is started again.`)) return;
  await send("api/remove", { rig });
  await refresh();
  if (view.rig === rig && !latest.overview.state) lookAtRig(null);
};
for (const button of $("units").children) button.onclick = () => { unit.choose(button.value); show(); };
$("filter").oninput = show;
onLook(() => { show(); refresh(); });
document.onvisibilitychange = show; // timers sleep in a hidden tab, so what it shows may be old

for (;;) {
  await refresh().catch(reportError);
  await new Promise((wake) => setTimeout(wake, REFRESH_MS));
}
