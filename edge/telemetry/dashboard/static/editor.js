// The rig's programs and schedule. A draft stays on the page until the rig has taken it whole.

import { post } from "./api.js";
import { $, fill, onSubmit, write } from "./dom.js";
import { follower } from "./documents.js";
import { allowed, plain, unit } from "./format.js";
import { drawProfile } from "./profile.js";
import { programForm } from "./program-form.js";
import { settling } from "./send.js";
import { look, view } from "./view.js";
import { drawWeek, scheduleForm } from "./week.js";

const { follow, renew } = follower("api/plans");
// A draft has the `stamp` of the plans that it began from, and gives its `changes`.
let state, zone, plans, draft, subject, drawn;

const chosen = () => plans.programs.find(({ name }) => name === $("shown-program").value);
const startC = () => Math.round(zone.temperature_c ?? zone.min_setpoint_c);

function tell(text, className = "") {
  write($("edit-answer"), text);
  $("edit-answer").className = className;
}

// A refused setpoint is told in the page's unit, with limits that can be typed as they are shown.
const inOwnUnit = (reason) => reason.replace(/(\S+) °C is outside (\S+) to (\S+) °C(.*?) A bare number is in °C.*/,
  (_, asked, low, high, rest) => `${plain(Number(asked))} is outside ${allowed({ min_setpoint_c: Number(low), max_setpoint_c: Number(high) })}${rest}`);

export function showEditor(newState, newZone, live) {
  [state, zone] = [newState, newZone];
  plans = follow(state.plans_stamp, live).value;
  if (subject !== view.rig) {
    [subject, draft] = [view.rig, null];
    tell("");
  }
  $("plans").hidden = !plans;
  if (!plans) return;
  $("overview").hidden = Boolean(draft);
  $("drafting").hidden = !draft;
  for (const id of ["changing", "saving"]) $(id).disabled = !live || !state.link?.commands;
  fill($("shown-program"), plans.programs.map(({ name }) => name), (name) => new Option(name, name));
  $("program-choice").hidden = $("edit-program").hidden = !plans.programs.length;
  $("undo").disabled = !plans.can_undo;
  $("discard").disabled = !plans.edited.length;
  write($("edit-schedule"), plans.schedules.length ? "Change the schedule" : "Add a schedule");
  write($("edited"), plans.edited.length ? `Edited, and so not as in the rig file: ${plans.edited.join(", ")}.` : "");
  const shown = JSON.stringify([view.rig, plans.stamp, zone.name, unit.letter, $("shown-program").value]);
  if (drawn !== shown) draw();
  drawn = shown;
}

function draw() {
  const week = plans.weeks[zone.name];
  $("week").replaceChildren(...week ? drawWeek(week, zone) : []);
  write($("week-note"), week ? `The schedule, by the rig's clock${plans.timezone ? ` (${plans.timezone})` : ""}.` : "");
  if (chosen()) drawProfile($("profile"), chosen(), startC(), zone);
  else $("profile").replaceChildren();
}

function begin(form, changes, removal) {
  draft = { stamp: plans.stamp, changes, removal };
  $("draft").replaceChildren(form);
  $("delete").hidden = !removal;
  tell(removal && state.program in removal.programs ? `It is running, at step ${state.program_step}. It takes changes to what is still to come.` : "", "hint");
  look({});
}

function editProgram(original) {
  const program = structuredClone(original ?? { then: "off", steps: [{}] }), key = original?.name ?? "";
  begin(programForm(program, startC(), zone), { programs: { [key]: program } }, original && { programs: { [key]: null } });
}

function editSchedule() {
  const schedules = structuredClone(plans.schedules);
  begin(scheduleForm(schedules, state.zones.map(({ name }) => name)), { schedules });
}

// A draft that is refused for plans that changed meanwhile is kept, and may then be sent again.
async function send(changes) {
  const { rig } = view, stamp = (draft ?? plans).stamp;
  tell("Waiting for the rig…", "hint");
  // The next draft must start from what this edit left, however soon it is begun.
  const sending = post("api/edit", { rig }, { ...changes, stamp }).then((answer) => renew().then(() => answer));
  const { accepted, reason } = await settling(sending).catch((error) => ({ reason: error.message }));
  if (rig !== view.rig) return;
  tell(inOwnUnit(reason), accepted ? "" : "bad");
  draft = accepted || !draft ? null : { ...draft, stamp: follow().value.stamp };
  look({});
  $("edit-answer").scrollIntoView({ block: "nearest" });
}

onSubmit("drafting", () => send(draft.changes));
$("shown-program").onchange = () => look({});
$("edit-program").onclick = () => editProgram(chosen());
$("new-program").onclick = () => editProgram(null);
$("edit-schedule").onclick = editSchedule;
$("cancel").onclick = () => { draft = null; tell(""); look({}); };
$("delete").onclick = () => send(draft.removal);
$("undo").onclick = () => send({ undo: true });
$("discard").onclick = () => send({ discard: true });
