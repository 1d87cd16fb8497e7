// The buttons and fields. Only the rig's next snapshot changes what is shown.
// A button that does not apply is disabled where it stands, so that no other moves under a finger.

import { $, fill, make, onSubmit, press, write } from "./dom.js";
import { allowed, digitsOf, signed, unit } from "./format.js";
import { costOfOff, costOfSetting, isOn, isScheduled, planOf } from "./plans.js";
import { standingOf } from "./present.js";
import { read, withUnit } from "./quantities.js";
import { command, forgetAnswers, noteStanding, refuse, say, settling } from "./send.js";
import { view } from "./view.js";

let state, zone, subject, lawChosen = false;

// What is in the field, which is emptied so that it is never sent twice. Null if it will not do.
async function takeSetpoint() {
  const text = $("setpoint").value, typedFor = subject;
  if (text.trim() === "") return {};
  $("hold").reset();
  try {
    const setpoint_c = await read("temperature", text);
    if (setpoint_c < zone.min_setpoint_c || setpoint_c > zone.max_setpoint_c) {
      throw new Error(`${withUnit("temperature", text)} is outside ${allowed(zone)}, which the zone's limits allow`);
    }
    return subject === typedFor ? { zone: zone.name, setpoint_c } : null;
  } catch (error) {
    if (subject === typedFor) $("setpoint").value ||= text;
    refuse(error);
    return null;
  }
}

export function showControls(newState, newZone, live) {
  [state, zone] = [newState, newZone];
  const newSubject = JSON.stringify([view.rig, zone.name, unit.letter]);
  if (subject !== newSubject) {
    [subject, lawChosen] = [newSubject, false];
    for (const form of $("controls").querySelectorAll("form")) form.reset();
    forgetAnswers();
  }
  noteStanding(standingOf(state, zone), live);

  // Off can always be tried, as a silent rig may still hear.
  const obeys = state.link?.commands ?? true, commissioning = state.mode === "commissioning";
  write($("locked"), !obeys ? "This rig takes no remote commands. Set commands = true under [mqtt] in its rig file." : "");
  Object.assign($("off"), { disabled: !obeys, className: live && state.mode === "off" ? "" : "danger" });
  $("off").dataset.warning = costOfOff(state).warning ?? "";
  $("controls").disabled = $("reset").disabled = !obeys || !live || commissioning;
  write($("progress"), planOf(state, zone));

  // A phone's decimal keypad may have no minus sign.
  const placeholder = zone.setpoint_c == null || ["schedule", "away", "manual"].includes(zone.following) ? "" : unit.fromC(zone.setpoint_c).toFixed(digitsOf(zone));
  Object.assign($("setpoint"), { inputMode: unit.fromC(zone.min_setpoint_c) < 0 ? "text" : "decimal", placeholder });
  const { warning } = costOfSetting(state, zone, false);
  write($("setpoint-name"), `${isScheduled(zone) ? "Override" : "Setpoint"}, ${unit.name}${warning ? ` (${warning})` : ""}`);

  nameSwitchOn();
  write($("zone-off"), `Switch off ${zone.name}`);
  $("all-on").hidden = $("zone-off").hidden = state.zones.length === 1;
  $("on").disabled = Boolean(state.fault) || isOn(state, zone);
  $("all-on").disabled = Boolean(state.fault) || state.zones.every((each) => isOn(state, each));
  $("zone-off").disabled = !isOn(state, zone);
  $("zone-off").dataset.warning = isLastOn() && costOfOff(state).warning || "";
  $("presets").hidden = $("leave").hidden = !zone.has_schedule;
  press($("presets"), zone.following === "setpoint" ? "hold" : zone.following);

  fill($("program"), state.programs, (name) => new Option(name, name));
  $("start").hidden = !state.programs.length || Boolean(state.program);
  $("running").hidden = $("shift").hidden = !state.program;
  $("offset").placeholder = signed(state.program_offset_c ?? 0);
  write($("offset-name"), `Offset of the program, ${unit.name}`);
  write($("skip"), state.program_starts_unix_s ? "Start now" : "Skip step");
  $("pause").disabled = $("stop").disabled = Boolean(state.program_starts_unix_s);
  write($("pause"), state.program_paused ? "Resume" : "Pause");

  fill($("law"), [...new Set([...state.laws, state.law])], (name) => make("option", { value: name }, name));
  if (!lawChosen) $("law").value = state.law;
  $("use").disabled = $("law").value === state.law;
}

const isLastOn = () => state.zones.every((each) => isOn(state, each) === (each === zone));

// The button also sends what is typed and not yet set, so it says so.
function nameSwitchOn() {
  const typed = $("setpoint").value, verb = typed ? "Set and switch on" : "Switch on";
  write($("on"), state.zones.length > 1 ? `${verb} ${zone.name}` : verb);
  write($("all-on"), `${verb} all`);
  $("on").dataset.warning = $("all-on").dataset.warning = typed && costOfSetting(state, zone, true).warning || "";
}

async function withSetpoint(more) {
  const typed = await takeSetpoint(), { news } = costOfSetting(state, zone, Boolean(more.mode ?? more.zone_mode));
  if (typed) await command({ ...typed, ...more }, typed.zone && news);
}

// A zone with no setpoint can only be switched on by itself, and then holds its temperature.
async function switchOnAll() {
  const typed = await takeSetpoint(), { news } = costOfSetting(state, zone, true);
  if (!typed) return;
  for (const { name } of state.zones.filter((each) => each.setpoint_c == null && each.name !== typed.zone)) {
    if (!await command({ zone: name, zone_mode: "on" })) return;
  }
  command({ ...typed, mode: "on" }, typed.zone && news);
}

// Away, pressed again, would lose its date.
function choosePreset({ target: { value: preset, ariaPressed } }) {
  if (preset === "hold") settling(withSetpoint({ zone: zone.name, preset }));
  else if (ariaPressed !== "true") command({ zone: zone.name, preset });
}

// With the browser's offset, as the rig may be in another time zone.
const momentIn = (field) => field.value ? new Date(field.value).toISOString() : undefined;

async function startProgram() {
  if (await command({ program: $("program").value, at: momentIn($("start-at")), join: $("join").checked || undefined })) $("start").reset();
}

async function shiftProgram() {
  const typedFor = subject, offset_c = await read("difference", $("offset").value);
  if (subject === typedFor && await command({ offset_c })) $("shift").reset();
}

onSubmit("hold", () => $("setpoint").value ? withSetpoint({}) : $("setpoint").focus());
onSubmit("leave", () => command({ zone: zone.name, preset: "away", until: momentIn($("back")) }));
onSubmit("start", startProgram);
onSubmit("shift", () => $("offset").value ? shiftProgram().catch(refuse) : $("offset").focus());
onSubmit("choose", () => command({ law: $("law").value }).then(() => { lawChosen = false; }));
$("setpoint").oninput = () => { say(""); nameSwitchOn(); };
$("law").onchange = () => { lawChosen = true; $("use").disabled = false; };
$("on").onclick = () => settling(withSetpoint(state.zones.length > 1 ? { zone: zone.name, zone_mode: "on" } : { mode: "on" }));
$("all-on").onclick = () => settling(switchOnAll());
$("zone-off").onclick = () => command({ zone: zone.name, zone_mode: "off" }, isLastOn() ? costOfOff(state).news : "");
$("off").onclick = () => command({ mode: "off" }, costOfOff(state).news);
$("reset").onclick = () => command({ reset: true });
$("pause").onclick = () => command({ program_action: state.program_paused ? "resume" : "pause" });
$("skip").onclick = () => command({ program_action: "skip" });
$("stop").onclick = () => command({ program_action: "end" });
for (const button of $("presets").children) button.onclick = choosePreset;
