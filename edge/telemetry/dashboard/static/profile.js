// Draw a program as temperature against time. A draft's corners can be dragged up and down.

import { make } from "./dom.js";
import { duration, plain, unit } from "./format.js";

const MOST_STEPS = 300, MOST_LABELS = 12, SVG = "http://www.w3.org/2000/svg";
const known = (value) => typeof value === "number" ? value : undefined;

function* unrolled(steps, group = {}) {
  for (const step of steps) {
    for (let n = 0; n < Math.min(known(step.repeat) ?? 1, MOST_STEPS); n++) {
      if (step.steps) yield* unrolled(step.steps, step);
      else yield { step, rate: known(step.rate_c_per_min ?? group.rate_c_per_min), soak: known(step.soak_s ?? group.soak_s) ?? 0 };
    }
  }
}

// How long a step with no rate takes to get there is not known, so it is drawn as a jump.
function cornersOf(program, startC) {
  const corners = [{ time: 0, celsius: startC }];
  for (const { step, rate, soak } of unrolled(program.steps)) {
    if (corners.length > 2 * MOST_STEPS) return { corners, cut: true };
    const last = corners.at(-1), celsius = known(step.to_c) ?? last.celsius;
    const time = last.time + (rate > 0 && step.drive == null ? 60 * Math.abs(celsius - last.celsius) / rate : 0);
    corners.push({ time, celsius, step }, { time: time + soak, celsius });
  }
  return { corners, cut: false };
}

function draggable(handle, step, frame, { low, high }, zone, onDrag) {
  handle.onpointerdown = (down) => {
    const fromC = step.to_c, fromTop = parseFloat(handle.style.top), grain = high - low > 50 ? 1 : 10;
    handle.setPointerCapture(down.pointerId);
    handle.onpointermove = ({ clientY }) => {
      const shown = Math.round(grain * unit.fromC(fromC - (clientY - down.clientY) / frame.clientHeight * (high - low))) / grain;
      const celsius = (shown - unit.fromC(0)) / (unit.fromC(1) - unit.fromC(0));
      step.to_c = Math.min(Math.max(Number(celsius.toFixed(4)), zone.min_setpoint_c), zone.max_setpoint_c);
      handle.style.top = `${fromTop - 100 * (step.to_c - fromC) / (high - low)}%`;
      handle.textContent = plain(step.to_c);
    };
    handle.onlostpointercapture = onDrag;
  };
}

export function drawProfile(element, program, startC, zone, onDrag) {
  const { corners, cut } = cornersOf(program, startC), temperatures = corners.map(({ celsius }) => celsius);
  const scale = { low: Math.min(...temperatures) - 1, high: Math.max(...temperatures) + 1 }, end = corners.at(-1).time;
  const place = ({ time, celsius }, i) => [100 * (end ? time / end : i / corners.length), 100 * (scale.high - celsius) / (scale.high - scale.low)];
  const [svg, line] = ["svg", "polyline"].map((tag) => document.createElementNS(SVG, tag));
  svg.setAttribute("viewBox", "0 0 100 100");
  svg.setAttribute("preserveAspectRatio", "none");
  line.setAttribute("points", corners.map(place).join(" "));
  svg.append(line);
  const frame = make("div", { className: "frame" }, svg), labelled = new Set();
  corners.forEach((corner, i) => {
    const { step } = corner, [left, top] = place(corner, i);
    if (known(step?.to_c) === undefined || labelled.has(step) || labelled.size >= MOST_LABELS) return;
    const handle = make("span", { className: onDrag ? "corner handle" : "corner" }, plain(step.to_c));
    Object.assign(handle.style, { left: `${left}%`, top: `${top}%` });
    if (onDrag) draggable(handle, step, frame, scale, zone, onDrag);
    labelled.add(step);
    frame.append(handle);
  });
  const caption = `${cut ? "Its first" : "At least"} ${duration(end)}, from ${plain(startC)}.${onDrag ? " Drag a corner up or down." : ""}`;
  element.replaceChildren(frame, make("p", { className: "hint" }, caption));
}
