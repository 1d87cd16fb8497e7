// The rig's latest snapshot: its figures, sensors, accounts and model.

import { url } from "./api.js";
import { $, fill, make, tabulate, write } from "./dom.js";
import { day, degrees, digitsOf, duration, inUnit, moment, percent, quantity, range } from "./format.js";
import { view } from "./view.js";

const LAW_HEALTH = {
  ok: "healthy", idle: "idle", coasting: "healthy", blind: "no reading",
  fallback: "poor, so the adaptive law is in charge", "solve-failed": "no solution",
};
// A reading that is older than this is shown with its age.
const OLD_S = 5;

// It changes when the rig is told something new, or trips.
export function standingOf(state, zone) {
  const held = ["setpoint", "override"].includes(zone.following) && zone.setpoint_c;
  return JSON.stringify([state.mode, state.fault, state.law, state.program, zone.following, held, zone.switched_off]);
}

function sensorRow({ name, role, value_c, age_s, stale, unit: unitName, min_c, max_c }, digits) {
  const bounds = role === "inner" ? `, ${range(min_c, max_c)}` : "";
  const label = ["controlled", name].includes(role) && !bounds ? name : `${name} (${role}${bounds})`;
  const value = unitName === "°C" ? degrees(value_c, digits) : inUnit(value_c, unitName);
  if (stale) return [label, age_s == null ? "no reading yet" : `lost for ${duration(age_s)}`, true];
  return [label, age_s > OLD_S ? `${value}, ${duration(age_s)} ago` : value];
}

function energyRows({ account, account_since_unix_s: since, price, currency }, zone) {
  return [
    ["Power", zone.power_w, 0, "W"],
    ["Price", price, 3, `${currency}/kWh`],
    [since ? `Used since ${day(since)}` : "Used", account.energy_kwh, 2, "kWh"],
    ["Cost", account.cost, 2, currency],
    ["Starts", account.starts, 0],
    ["Out of bounds", zone.has_schedule ? account.discomfort_k_h : null, 1, "K·h"],
  ].filter(([, value]) => value != null).map(([name, ...how]) => [name, quantity(...how)]);
}

export function showPresent(state, zone, live) {
  const digits = digitsOf(zone), [bounds] = zone.bounds, banded = bounds && bounds.low_c !== bounds.high_c;
  $("fault").hidden = !state.fault;
  write($("fault-when"), state.fault ? `Since ${moment(state.fault.unix_s)}` : "");
  write($("fault-what"), state.fault?.what ?? "");
  write($("fault-check"), state.fault?.check ?? "");
  fill($("warnings"), state.warnings, (text) => make("li", { className: "notice" }, text));
  write($("temperature-name"), state.zones.length > 1 ? `Temperature, ${zone.name}` : "Temperature");
  write($("temperature"), degrees(zone.temperature_c, digits));
  write($("aim-name"), banded ? "Bounds" : "Setpoint");
  write($("aim"), zone.manual_drive != null ? "none" : banded ? range(bounds.low_c, bounds.high_c) : degrees(zone.setpoint_c, digits));
  write($("drive"), percent(zone.applied, digits - 2));

  tabulate($("sensors"), [
    ...state.sensors.map((sensor) => sensorRow(sensor, digits)),
    ...state.valves.map(({ name, opening }) => [
      `${name} (valve)`,
      opening == null ? "not known" : `${Math.round(100 * opening)} % open`,
      opening == null,
    ]),
    ...state.plugs.map(({ name, on }) => [`${name} (plug)`, on == null ? "silent" : on ? "on" : "off", on == null]),
    ...state.windows.map(({ name, open }) => [`${name} (window)`, open == null ? "not heard" : open ? "open" : "closed"]),
  ]);
  $("accounts").hidden = state.account.energy_kwh == null && !zone.has_schedule;
  const bills = [["Today", state.today], ["This month", state.this_month]].filter(([, bill]) => bill);
  tabulate($("energy"), [...energyRows(state, zone), ...bills.map(([span, { words }]) => [span, words])]);
  const { law, adapted, law_status: status } = state;
  const health = state.mode === "commissioning" ? "idle" : state.blind || zone.temperature_c == null ? LAW_HEALTH.blind
    : zone.following === "manual" ? "driven by hand" : LAW_HEALTH[status] ?? status;
  tabulate($("model"), [
    [law + (adapted ? ", adapted" : ""), health, ["fallback", "solve-failed"].includes(status)],
    ...Object.entries(state.forecasts).map(([name, source]) => [name, `from a ${source}`]),
  ]);
  // Only commissioning has an end to wait for. A rig that is left at one setpoint may learn for good.
  const { stage, share, words } = state.learning, measurable = stage === "exciting" && share != null;
  write($("learning"), words + (measurable ? ` (${percent(share)} done)` : stage === "identifying" ? " That is normal, and needs nothing from you." : ""));
  Object.assign($("learned"), { value: share ?? 0, hidden: !measurable });
  Object.assign($("report"), { href: url("report", { rig: view.rig }), hidden: !(live && state.link?.report) });
}
