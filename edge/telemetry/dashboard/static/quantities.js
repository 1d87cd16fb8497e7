// Quantities in fields. The page reads none itself: it names the unit of a bare number, and asks.

import { get } from "./api.js";
import { unit } from "./format.js";

const PATIENCE_MS = 2000;
const USUAL = { temperature: () => unit.name, difference: () => unit.name, rate: () => `${unit.name}/h`, time: () => "min" };

export const withUnit = (kind, text, name = USUAL[kind]()) => /^[^a-z:°℉℃]*$/i.test(text) ? `${text.trim()} ${name}` : text;
export const read = (kind, text) => get(`api/quantity/${kind}`, { text: withUnit(kind, text) }, AbortSignal.timeout(PATIENCE_MS));
