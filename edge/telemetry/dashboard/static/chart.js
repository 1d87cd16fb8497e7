// Panels of traces on one time axis, drawn by uPlot, with the values under the cursor written out.

import { fill, make, write } from "./dom.js";
import { day, minute, moment, second } from "./format.js";

const FONT = "12px system-ui, sans-serif", AXIS_PX = 56, TIMES_PX = 42, SMALL_PANEL_PX = 80, LEAST_DRAG_PX = 12;
const LOOKS = {
  temperature: { width: 2 },
  extreme: { width: 1, opacity: 0.45 },
  inner: { width: 1.25 },
  bound: { width: 1.25 },
  setpoint: { width: 1.5, dash: [6, 4] },
  forecast: { width: 2, dash: [2, 4] },
  drive: { width: 1, paths: uPlot.paths.stepped({ align: 1 }), filled: true },
  input: { width: 1.5 },
};
const BANDS = [["max_c", "min_c", "temperature", 0.25], ["high_c", "low_c", "bound", 0.1]];

export class Chart {
  #plots = [];
  #shape;
  #dragFromPx = null;
  #shown = { rows: [], panels: [] };

  constructor(element, readout, onZoom) {
    Object.assign(this, { element, readout, onZoom });
    // uPlot's own drag knows no fingers, and lives in a plot, which a redraw may replace midway.
    element.onpointerdown = (event) => { this.#dragFromPx = event.isPrimary && !event.button ? this.#pixel(event) : null; };
    element.onpointermove = (event) => this.#drag(event);
    element.onpointerup = (event) => this.#zoom(event);
    element.onpointercancel = () => this.#endDrag();
  }

  // `faults` are times to mark.
  draw({ rows, panels, start, end, faults }) {
    this.#shown = { rows, panels, start, end, faults };
    const shape = JSON.stringify([panels, this.element.clientWidth, this.#colour("ink")]);
    if (shape !== this.#shape) {
      this.clear();
      this.#shape = shape;
      this.#plots = panels.map((panel, i) => this.#plot(panel, i === 0, i === panels.length - 1));
    }
    const times = rows.map((row) => row.time);
    panels.forEach(({ traces }, i) => this.#plots[i].setData([times, ...traces.map(
      ({ key, scale }) => rows.map((row) => row[key] == null ? row[key] : scale(row[key])))]));
    this.#read(this.#plots[0]);
  }

  clear() {
    for (const plot of this.#plots.splice(0)) plot.destroy();
    this.#shape = null;
    fill(this.readout, [], make);
  }

  #plot(panel, first, last) {
    const width = this.element.clientWidth, place = (key) => 1 + panel.traces.findIndex((trace) => trace.key === key);
    const rule = { stroke: this.#colour("rule"), width: 1 };
    const axis = { font: FONT, stroke: this.#colour("faint"), grid: rule, ticks: { show: false } };
    const plot = new uPlot({
      width, height: (first ? Math.min(Math.max(0.42 * width, 210), 330) : SMALL_PANEL_PX) + (last ? TIMES_PX : 0),
      padding: [first ? 10 : 18, 20, last ? 0 : 8, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, sync: { key: "time" }, drag: { x: false, y: false }, bind: { mousedown: () => null } },
      scales: {
        x: { range: () => [this.#shown.start, this.#shown.end] },
        y: { range: panel.range ?? ((_, low, high) => padded(low, high, panel.leastSpan)) },
      },
      axes: [
        { ...axis, size: last ? TIMES_PX : 0, space: 72, incrs: TIME_STEPS, values: last ? timeLabels : () => [] },
        { ...axis, size: AXIS_PX, space: first ? 40 : 22, values: (_, ticks) => ticks.map((tick) => +tick.toFixed(4) + panel.suffix) },
      ],
      series: [{}, ...panel.traces.map(({ look }) => this.#series(look))],
      bands: BANDS.filter(([upper, lower]) => place(upper) && place(lower))
        .map(([upper, lower, look, opacity]) => ({ series: [place(upper), place(lower)], fill: this.#colour(look, opacity) })),
      hooks: first ? {
        draw: [(drawn) => this.#mark(drawn, panel.limits)],
        setCursor: [(moved) => this.#read(moved)],
      } : {},
    }, [[], ...panel.traces.map(() => [])], this.element);
    if (panel.title) plot.over.append(make("span", { className: "caption" }, panel.title));
    return plot;
  }

  #series(look) {
    const { filled, opacity, ...style } = LOOKS[look], stroke = this.#colour(look, opacity);
    const points = { show: false, size: 4, fill: stroke, filter: look === "temperature" ? alone : null };
    return { ...style, stroke, points, fill: filled ? this.#colour(look, 0.3) : undefined };
  }

  // The trip limits, where they are in view, and the faults.
  #mark(plot, limits) {
    const { ctx, bbox: { left, top, width, height } } = plot;
    ctx.save();
    ctx.clip(new Path2D(`M${left} ${top} h${width} v${height} h${-width} z`));
    ctx.fillStyle = this.#colour("bad");
    for (const limit of limits) ctx.fillRect(left, plot.valToPos(limit, "y", true), width, devicePixelRatio);
    for (const time of this.#shown.faults) ctx.fillRect(plot.valToPos(time, "x", true), top, devicePixelRatio, height);
    ctx.restore();
  }

  // From the left of the plots, and within them.
  #pixel({ clientX }) {
    const box = this.#plots[0]?.over.getBoundingClientRect();
    return box ? Math.min(Math.max(clientX - box.left, 0), box.width) : null;
  }

  // The ends of a drag that is under way, once it is more than a tap.
  #dragged(event) {
    const ends = [this.#dragFromPx, this.#pixel(event)];
    return ends.includes(null) || Math.abs(ends[1] - ends[0]) < LEAST_DRAG_PX ? null : ends.sort((a, b) => a - b);
  }

  #drag(event) {
    const ends = this.#dragged(event);
    if (!ends) return;
    this.element.setPointerCapture(event.pointerId);
    for (const plot of this.#plots) plot.setSelect({ left: ends[0], width: ends[1] - ends[0], top: 0, height: plot.over.clientHeight }, false);
  }

  #zoom(event) {
    const ends = this.#dragged(event);
    this.#endDrag();
    if (ends) this.onZoom(ends.map((px) => this.#plots[0].posToVal(px, "x")));
  }

  #endDrag() {
    this.#dragFromPx = null;
    for (const plot of this.#plots) plot.setSelect({ left: 0, width: 0 }, false);
  }

  // It is the legend too. Only a row that lies under the cursor is read, so a gap shows no value.
  #read(plot) {
    const { rows, panels } = this.#shown, traces = panels.flatMap((panel) => panel.traces);
    const { left } = plot.cursor, nearest = left >= 0 ? rows[plot.posToIdx(left)] : undefined;
    const row = nearest && Math.abs(plot.valToPos(nearest.time, "x") - left) < 24 ? nearest : undefined;
    const [time, ...keys] = fill(this.readout, ["time", ...traces.map(({ look }) => look)], (look) => make("span", { className: `key ${look}` }));
    write(time, row ? moment(row.time) : "");
    traces.forEach(({ key, label, text }, i) => write(keys[i], row?.[key] == null ? label : `${label} ${text(row[key])}`));
  }

  // A canvas cannot read light-dark(), so the browser resolves it on the element.
  #colour(name, opacity = 1) {
    this.element.style.color = `var(--${name})`;
    return getComputedStyle(this.element).color.replace(")", `, ${opacity})`);
  }
}

const TIME_STEPS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 345600, 604800, 1209600];

function timeLabels(_, ticks, axis, space, step) {
  return ticks.map((tick, i) => {
    if (step >= 86400) return day(tick);
    return (step < 60 ? second : minute)(tick) + (i && day(tick) === day(ticks[i - 1]) ? "" : `\n${day(tick)}`);
  });
}

function padded(low, high, leastSpan) {
  if (low === null) return [null, null];
  const margin = Math.max(0.08 * (high - low), (leastSpan - (high - low)) / 2);
  return [low - margin, high + margin];
}

// A value with no neighbour makes no line, so it gets a dot.
function alone(plot, series) {
  const known = [...plot.data[series].entries()].filter(([, value]) => value !== undefined);
  return known.filter(([, value], i) => value !== null && known[i - 1]?.[1] == null && known[i + 1]?.[1] == null).map(([index]) => index);
}
