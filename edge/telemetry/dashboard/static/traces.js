// Turn the rig's history and its plan into the chart's panels, all on one list of times.
// As uPlot has it, null breaks a line, and undefined is a time at which a trace has nothing to say.

import { degrees, digitsOf, inUnit, percent, unit } from "./format.js";

// A slow sensor has no value in most rows. Only in a fault does that mean that it was lost.
const MEASURED = ["temperature_c", "min_c", "max_c"];

function pastRows(past) {
  const columns = Object.entries(past.columns);
  const rows = past.unix_s.map((time, i) => Object.fromEntries([["time", time], ...columns.map(
    ([name, values]) => [name, values[i] ?? (MEASURED.includes(name) && past.modes[i] !== "fault" ? undefined : null)])]));
  for (const row of rows) if ((row.low_c ?? row.high_c) != null) row.setpoint_c = null; // the bounds are the aim
  const blank = Object.fromEntries(columns.map(([name]) => [name, null]));
  const stops = past.events.filter(({ kind }) => kind === "stop").map(({ unix_s }) => unix_s);
  const breaks = [...stops, ...past.gaps.map(([before, after]) => (before + after) / 2)];
  return [...rows, ...breaks.map((time) => ({ ...blank, time }))];
}

function futureRows(state, zone, end) {
  const now = state.unix_s, planned = zone.forecast_c.length ? [zone.temperature_c, ...zone.forecast_c] : [];
  return [
    ...planned.map((forecast_c, i) => ({ time: now + i * state.period_s, forecast_c })),
    ...zone.bounds.flatMap(({ unix_s, low_c, high_c }, i) => {
      const [from, to] = [Math.max(unix_s, now), Math.min(zone.bounds[i + 1]?.unix_s ?? now + 86400, end)];
      return from < to ? [from, to].map((time) => ({ time, low_c, high_c })) : [];
    }),
  ];
}

function panelsOf(past, state, zone, has) {
  const merged = past.bucket_s > 0, mean = merged ? "mean " : "";
  const celsius = { scale: (value) => unit.fromC(value), text: (value) => degrees(value, digitsOf(zone)) };
  const sensors = Object.keys(past.columns).filter((key) => key.startsWith("sensor:")).map((key) => {
    const label = key.slice("sensor:".length), sensor = state.sensors.find(({ name }) => name === label);
    return { key, label, inner: sensor?.role === "inner", unit: sensor?.unit ?? "" };
  });
  const temperatures = [
    { key: "min_c", label: "min", look: "extreme" },
    { key: "temperature_c", label: `${mean}temperature`, look: "temperature" },
    { key: "max_c", label: "max", look: "extreme" },
    ...sensors.filter(({ inner }) => inner).map(({ key, label }) => ({ key, label: mean + label, look: "inner" })),
    { key: "low_c", label: "low", look: "bound" },
    { key: "high_c", label: "high", look: "bound" },
    { key: "setpoint_c", label: `${mean}setpoint`, look: "setpoint" },
    { key: "forecast_c", label: "forecast", look: "forecast" },
  ].filter(({ key }) => has(key) || key === "temperature_c");
  const others = [{ key: "ambient_c", label: "ambient", unit: "°C" }, { key: "power_w", label: "power", unit: "W" },
    { key: "price", label: "price", unit: `${state.currency}/kWh` },
    ...sensors.filter(({ inner }) => !inner)].filter(({ key }) => has(key));
  return [
    { suffix: "°", limits: [zone.min_c, zone.max_c].map(celsius.scale), leastSpan: 2 * zone.stable_c,
      traces: temperatures.map((trace) => ({ ...trace, ...celsius })) },
    { title: "drive", suffix: "%", leastSpan: 1, range: digitsOf(zone) > 2 ? null : [zone.can_cool ? -100 : 0, zone.can_heat ? 100 : 0],
      traces: [{ key: "drive", label: `${mean}drive`, look: "drive", scale: (share) => 100 * share, text: (share) => percent(share, digitsOf(zone) - 2) }] },
    ...others.map(({ key, label, unit: name }) => ({
      title: label, suffix: name === "°C" ? "°" : "", leastSpan: name === "°C" ? 1 : 0.1,
      traces: [{ key, label: mean + label, look: "input", text: (value) => inUnit(value, name),
        scale: name === "°C" ? celsius.scale : (value) => value }],
    })),
  ];
}

// With `planUntil`, the rig's forecast and coming bounds are added up to that time.
export function tracesOf(past, state, zone, planUntil) {
  const rows = [...pastRows(past), ...planUntil ? futureRows(state, zone, planUntil) : []].sort((a, b) => a.time - b.time);
  const panels = panelsOf(past, state, zone, (key) => rows.some((row) => row[key] != null));
  return { rows, panels };
}
