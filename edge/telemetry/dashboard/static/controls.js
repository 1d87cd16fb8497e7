// Commands. Each needs a press of its own, and only the rig's next snapshot changes what is shown.

import { post } from "./api.js";
import { $, fill, make, press, write } from "./dom.js";
import { degrees, digitsOf, duration, percent, range, unit, weekday } from "./format.js";
import { standingOf } from "./present.js";
import { look, view } from "./view.js";

let state, zone, subject, lawChosen = false;
// How the rig stands, and how it stood at the last refusal, which is shown until that changes.
let standing, refusedAt, sent = 0;

function say(text, className = "bad") {
  write($("answer"), text);
  $("answer").className = className;
  refusedAt = className === "bad" && text ? standing : null;
  if (refusedAt) $("answer").scrollIntoView({ block: "nearest" });
}

// Whether it was accepted, with nothing else sent meanwhile.
export async function send(path, query, body, unconfirmed = "") {
  const turn = ++sent;
  say("Waiting for the rig…", "hint");
  const { accepted, reason } = await post(path, query, body).catch((error) => ({ reason: `${error.message} ${unconfirmed}` }));
  if (turn === sent) say(reason);
  look({}); // at once, to see what became of it
  return turn === sent && accepted;
}

function command(body) {
  const off = body.mode === "off" || body.zone_mode === "off";
  const unconfirmed = off ? "It may still be on. If it matters, cut its power." : "";
  return send("api/command", { rig: view.rig }, body, unconfirmed);
}

// What is in the field, which is then emptied so that it is never sent twice. Null if it will not do.
function takeSetpoint() {
  if (!$("hold").reportValidity()) return null;
  const text = $("setpoint").value.replace(",", "."), setpoint_c = unit.toC(Number(text));
  if (text === "") return {};
  if (setpoint_c < zone.min_setpoint_c || setpoint_c > zone.max_setpoint_c) {
    say(`Nothing was sent. ${Number(text)} ${unit.name} is outside ${range(zone.min_setpoint_c, zone.max_setpoint_c)}, which the zone's limits allow.`);
    return null;
  }
  $("hold").reset();
  return { zone: zone.name, setpoint_c };
}

function progress() {
  const until = zone.until_unix_s ? ` until ${weekday(zone.until_unix_s)}` : "";
  const left = state.program_left_s == null ? "" : `, at least ${duration(state.program_left_s)} left`;
  return [
    state.program && `Program ${state.program}${left}.`,
    { override: `Held at ${degrees(zone.setpoint_c, 1)}${until}.`, away: `Away${until}.`,
      manual: `Driven by hand at ${percent(zone.manual_drive)}${until}.` }[zone.following],
    state.progress,
    zone.holder && `A script, ${zone.holder}, holds this zone.`,
  ].filter(Boolean).join(" ");
}

export function showControls(newState, newZone, live) {
  [state, zone] = [newState, newZone];
  const newSubject = JSON.stringify([view.rig, zone.name, unit.letter]);
  if (subject !== newSubject) {
    [subject, lawChosen, sent] = [newSubject, false, sent + 1];
    $("hold").reset();
    say("");
  }
  standing = `${live} ${standingOf(state, zone)}`;
  if (refusedAt && !live) refusedAt = standing; // so that the rig's return is a change
  if (refusedAt && refusedAt !== standing) say("");

  // Off can always be tried, as a silent rig may still hear.
  const allowed = state.link?.commands ?? true, commissioning = state.mode === "commissioning";
  write($("locked"), !allowed ? "This rig takes no remote commands. Set commands = true under [mqtt] in its rig file." : "");
  Object.assign($("off"), { disabled: !allowed, className: live && state.mode === "off" ? "" : "danger" });
  $("controls").disabled = $("reset").disabled = !allowed || !live || commissioning;
  write($("progress"), progress());

  // A phone's decimal keypad may have no minus sign.
  const placeholder = zone.setpoint_c == null || ["schedule", "away", "manual"].includes(zone.following) ? "" : unit.fromC(zone.setpoint_c).toFixed(digitsOf(zone));
  Object.assign($("setpoint"), { inputMode: unit.fromC(zone.min_setpoint_c) < 0 ? "text" : "decimal", placeholder });
  const scheduled = state.mode === "on" && ["schedule", "override"].includes(zone.following);
  write($("setpoint-name"), `${scheduled ? "Override" : "Setpoint"}, ${unit.name}`);

  const several = state.zones.length > 1, isOn = (each) => state.mode !== "off" && !each.switched_off;
  nameSwitchOn();
  write($("zone-off"), `Switch off ${zone.name}`);
  $("on").hidden = isOn(zone);
  $("on").disabled = $("all-on").disabled = Boolean(state.fault);
  $("all-on").hidden = !several || state.zones.every(isOn);
  $("zone-off").hidden = !several || !isOn(zone);
  $("presets").hidden = !zone.has_schedule;
  press($("presets"), zone.following === "setpoint" ? "hold" : zone.following);

  fill($("program"), state.programs, (name) => new Option(name, name));
  $("start").hidden = !state.programs.length || Boolean(state.program);
  $("running").hidden = !state.program;
  write($("pause"), state.program_paused ? "Resume" : "Pause");

  fill($("law"), [...new Set([...state.laws, state.law])], (name) => make("option", { value: name }, name));
  if (!lawChosen) $("law").value = state.law;
  $("use").disabled = $("law").value === state.law;
}

// The button also sends what is typed and not yet set, so it says so.
function nameSwitchOn() {
  const verb = $("setpoint").value ? "Set and switch on" : "Switch on";
  write($("on"), state.zones.length > 1 ? `${verb} ${zone.name}` : verb);
  write($("all-on"), `${verb} all`);
}

function onSubmit(id, act) {
  $(id).onsubmit = (event) => { event.preventDefault(); act(); };
}

function withSetpoint(more) {
  const typed = takeSetpoint();
  if (typed) command({ ...typed, ...more });
}

// A zone with no setpoint can only be switched on by itself, and then holds its temperature.
async function switchOnAll() {
  const typed = takeSetpoint();
  if (!typed) return;
  for (const { name } of state.zones.filter((each) => each.setpoint_c == null && each.name !== typed.zone)) {
    if (!await command({ zone: name, zone_mode: "on" })) return;
  }
  command({ ...typed, mode: "on" });
}

onSubmit("hold", () => $("setpoint").value ? withSetpoint({}) : $("setpoint").focus());
onSubmit("start", () => command({ program: $("program").value }));
onSubmit("choose", () => command({ law: $("law").value }).then(() => { lawChosen = false; }));
$("setpoint").oninput = () => { say(""); nameSwitchOn(); };
$("setpoint").oninvalid = () => say(`Nothing was sent, as “${$("setpoint").value}” is not a plain number. ${$("setpoint").title}`);
$("law").onchange = () => { lawChosen = true; $("use").disabled = false; };
$("on").onclick = () => withSetpoint(state.zones.length > 1 ? { zone: zone.name, zone_mode: "on" } : { mode: "on" });
$("all-on").onclick = switchOnAll;
$("zone-off").onclick = () => command({ zone: zone.name, zone_mode: "off" });
$("off").onclick = () => command({ mode: "off" });
$("reset").onclick = () => command({ reset: true });
$("pause").onclick = () => command({ program_action: state.program_paused ? "resume" : "pause" });
$("skip").onclick = () => command({ program_action: "skip" });
$("stop").onclick = () => command({ program_action: "end" });
for (const button of $("presets").children) button.onclick = () => command({ zone: zone.name, preset: button.value });
