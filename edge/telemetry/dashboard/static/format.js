// Numbers and times as the page shows them. Rigs speak °C only; °F is this browser's choice.

export const NONE = "–";

export const unit = {
  letter: localStorage.getItem("unit") ?? "C",
  choose(letter) { localStorage.setItem("unit", this.letter = letter); },
  get name() { return `°${this.letter}`; },
  fromC(celsius) { return this.letter === "F" ? 1.8 * celsius + 32 : celsius; },
};

export const quantity = (value, digits, name = "") => value == null ? NONE : `${value.toFixed(digits)} ${name}`.trim();
export const degrees = (celsius, digits = 2) => quantity(celsius == null ? null : unit.fromC(celsius), digits, unit.name);
export const plain = (celsius) => `${Number(unit.fromC(celsius).toFixed(2))} ${unit.name}`;
export const signed = (kelvin) => `${kelvin > 0 ? "+" : ""}${Number((unit.fromC(kelvin) - unit.fromC(0)).toFixed(2))} ${unit.name}`;
export const percent = (share, digits = 0) => quantity(share == null ? null : Number((100 * share).toFixed(digits)) + 0, digits, "%");
export const inUnit = (value, name) => name === "°C" ? degrees(value) : quantity(value, Math.abs(value) < 1 ? 3 : Math.abs(value) < 100 ? 2 : 0, name);

// A zone that must hold within a tenth of a kelvin is shown to the millikelvin.
export const digitsOf = (zone) => zone.stable_c < 0.1 ? 3 : 2;

export function range(low, high) {
  if (low == null || high == null) return low == null && high == null ? "none" : `${low == null ? "≤" : "≥"} ${degrees(low ?? high, 1)}`;
  return `${unit.fromC(low).toFixed(1)} to ${degrees(high, 1)}`;
}

// Rounded inwards, so that each end can be typed as it is shown.
export function allowed({ min_setpoint_c, max_setpoint_c }) {
  const [low, high] = [min_setpoint_c, max_setpoint_c].map((celsius) => Number((10 * unit.fromC(celsius)).toFixed(6)));
  return `${(Math.ceil(low) / 10).toFixed(1)} to ${quantity(Math.floor(high) / 10, 1, unit.name)}`;
}

export function difference(kelvin, digits) {
  if (kelvin == null) return NONE;
  if (unit.letter === "F") return quantity(1.8 * kelvin, digits, "°F");
  return digits > 2 && kelvin < 1 ? quantity(1000 * kelvin, 1, "mK") : quantity(kelvin, 2, "K");
}

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 0.95) return `${Number(seconds.toPrecision(2))} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}` : `${Math.round(minutes / 1440)} days`;
}

function timeFormat(parts) {
  const format = new Intl.DateTimeFormat([], parts);
  return (unixS) => format.format(1000 * unixS);
}

const MINUTE = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }, SECOND = { ...MINUTE, second: "2-digit" };
const DAY = { month: "short", day: "numeric" };
export const minute = timeFormat(MINUTE), second = timeFormat(SECOND), day = timeFormat(DAY);
export const moment = timeFormat({ ...DAY, ...SECOND });

// A weekday alone names a day only within the coming week.
const WEEKDAY = { weekday: "short", ...MINUTE }, weekday = timeFormat(WEEKDAY), date = timeFormat({ ...WEEKDAY, ...DAY });
export const when = (unixS, nowS) => (unixS >= nowS && unixS < nowS + 6 * 86400 ? weekday : date)(unixS);
