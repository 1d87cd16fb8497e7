// What a zone follows, and what comes next, in words.

import { degrees, difference, duration, percent, plain, range, signed, when } from "./format.js";

export const isOn = (state, zone) => state.mode !== "off" && !zone.switched_off;
export const isScheduled = (zone) => ["schedule", "override", "away"].includes(zone.following);

function following(state, zone) {
  const until = zone.until_unix_s ? ` until ${when(zone.until_unix_s, state.unix_s)}` : "";
  const on = isOn(state, zone), next = zone.bounds[1];
  switch (zone.following) {
    case "override": return `${on ? "Held at" : "Once on, it holds"} ${degrees(zone.setpoint_c, 1)}${until}.`;
    case "away": return `Away${until}.`;
    case "manual": return `Driven by hand at ${percent(zone.manual_drive)}${until}.`;
    case "schedule": return next && `${on ? "Next" : "Next, if it is on"}: ${range(next.low_c, next.high_c)} from ${when(next.unix_s, state.unix_s)}.`;
    default: return "";
  }
}

// The rig's words about a program, in the page's unit.
export const inOwnUnit = (words) => words
  .replace(/\b(to|at|for) (-?[\d.]+) °C/g, (_, word, celsius) => `${word} ${plain(Number(celsius))}`)
  .replace(/\b([\d.]+) K\b/g, (_, kelvin) => difference(Number(kelvin), 1))
  .replace(/ ([+-][\d.]+) °C(?=:)/g, (_, kelvin) => ` ${signed(Number(kelvin))}`);

export function planOf(state, zone) {
  const left = state.program_left_s == null ? "" : `, at least ${duration(state.program_left_s)} left`;
  const starts = state.program_starts_unix_s && `, from ${when(state.program_starts_unix_s, state.unix_s)}`;
  return [
    state.program && `Program ${state.program}${starts || left}.`,
    following(state, zone),
    inOwnUnit(state.progress ?? ""),
    zone.holder && `A script, ${zone.holder}, holds this zone.`,
  ].filter(Boolean).join(" ");
}

// What the zone would give up for a new setpoint: a warning beforehand, and the news afterwards.
export function costOfSetting(state, zone, switchingOn) {
  if (zone.following === "program") {
    return state.zones.some((other) => other !== zone && other.following === "program")
      ? { warning: "leaves the program", news: `${zone.name} has left the program ${state.program}.` }
      : costOfOff(state);
  }
  return isScheduled(zone) && switchingOn && state.mode !== "on"
    ? { warning: "leaves the schedule", news: "The schedule is no longer followed. Press Schedule to return to it." } : {};
}

export const costOfOff = (state) => state.program ? { warning: "ends the program", news: `The program ${state.program} has ended.` } : {};
