// Temperature above and drive below, on one time axis. A point is [time, low, high, setpoint, drive].

const LEFT = 46, RIGHT = 8, FOOT = 22, GAP = 16, DRIVE_SHARE = 0.22;
const TIME_STEPS = [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200, 86400, 172800];

export class Chart {
  constructor(canvas, onZoom) {
    this.canvas = canvas;
    let from = null;
    canvas.onpointerdown = (event) => { from = event.offsetX; };
    canvas.onpointerup = ({ offsetX }) => {
      if (from !== null && this.timeAt && Math.abs(offsetX - from) > 8) {
        onZoom([from, offsetX].map(this.timeAt).sort((a, b) => a - b));
      }
      from = null;
    };
  }

  draw({ points, forecast, zone, start, end }) {
    const { canvas } = this, width = canvas.clientWidth, height = canvas.clientHeight;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";

    const split = (height - FOOT) * (1 - DRIVE_SHARE);
    const [low, high] = temperatureRange(points, forecast, zone);
    const x = scale(start, end, LEFT, width - RIGHT), y = scale(low, high, split - GAP, 8);
    const drive = scale(zone.can_cool ? -1 : 0, zone.can_heat ? 1 : 0, height - FOOT, split);
    const across = (level) => [[LEFT, level], [width - RIGHT, level]];
    this.timeAt = scale(LEFT, width - RIGHT, start, end);

    for (const tick of ticks(low, high, roundStep((high - low) / 5))) {
      this.line(across(y(tick)), "--rule");
      this.label(`${+tick.toFixed(3)}°`, LEFT - 6, y(tick) + 4, "right");
    }
    for (const tick of [zone.can_cool && -1, 0, zone.can_heat && 1].filter((t) => t !== false)) {
      this.line(across(drive(tick)), "--rule");
      this.label(`${100 * tick}%`, LEFT - 6, drive(tick) + 4, "right");
    }
    const step = TIME_STEPS.find((s) => x(start + s) - LEFT > 70) ?? 604800;
    for (const tick of ticks(start, end, step)) this.label(clock(tick, step), x(tick), height - 5, "center");
    for (const limit of [zone.min_c, zone.max_c].filter((c) => low < c && c < high)) {
      this.line(across(y(limit)), "--bad");
    }

    for (const run of unbroken(points)) {
      for (const [colour, side] of [["--temperature", Math.max], ["--cool", Math.min]]) {
        const edge = run.map((p) => [x(p[0]), drive(side(p[4], 0))]);
        this.fill([[edge[0][0], drive(0)], ...edge, [edge.at(-1)[0], drive(0)]], colour);
      }
      this.line(run.map((p) => p[3] === null ? null : [x(p[0]), y(p[3])]), "--faint", 1.5, [6, 4]);
      this.line(run.flatMap((p) => [[x(p[0]), y(p[1])], [x(p[0]), y(p[2])]]), "--temperature", 2);
    }
    this.line(forecast.map(([time, value]) => [x(time), y(value)]), "--forecast", 2.5, [2, 4]);
    canvas.dataset.points = points.length;
    canvas.dataset.latest = JSON.stringify(points.at(-1) ?? null);
  }

  // A null in the path lifts the pen.
  trace(path) {
    this.pen.beginPath();
    path.forEach((at, i) => at && (path[i - 1] ? this.pen.lineTo(...at) : this.pen.moveTo(...at)));
  }

  line(path, colour, width = 1, dash = []) {
    Object.assign(this.pen, { strokeStyle: this.colour(colour), lineWidth: width, lineJoin: "round" });
    this.pen.setLineDash(dash);
    this.trace(path);
    this.pen.stroke();
  }

  fill(path, colour) {
    Object.assign(this.pen, { fillStyle: this.colour(colour), globalAlpha: 0.45 });
    this.trace(path);
    this.pen.fill();
    this.pen.globalAlpha = 1;
  }

  label(text, x, y, textAlign) {
    Object.assign(this.pen, { fillStyle: this.colour("--faint"), textAlign });
    this.pen.fillText(text, x, y);
  }

  // A canvas cannot read light-dark(), so the browser resolves it on the element.
  colour(name) {
    this.canvas.style.color = `var(${name})`;
    return getComputedStyle(this.canvas).color;
  }
}

const scale = (from, to, first, last) => (value) => first + (value - from) * (last - first) / (to - from);

function ticks(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.min(Math.floor(high / step) - first + 1, 50) }, (_, i) => (first + i) * step);
}

function roundStep(rough) {
  const decade = 10 ** Math.floor(Math.log10(rough));
  return decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
}

function clock(time, step) {
  const parts = step >= 86400 ? { weekday: "short", day: "numeric" } : { timeStyle: step < 60 ? "medium" : "short", hourCycle: "h23" };
  return new Date(1000 * time).toLocaleString([], parts);
}

// A limit comes into view once the temperature is near it.
function temperatureRange(points, forecast, zone) {
  const values = [...points.flatMap((p) => p.slice(1, 4)), ...forecast.map((p) => p[1])].filter((v) => v !== null);
  if (!values.length) return [zone.min_c - 1, zone.max_c + 1];
  let low = Math.min(...values), high = Math.max(...values);
  const span = Math.max(high - low, 0.5);
  if (zone.max_c < high + span / 2) high = Math.max(high, zone.max_c);
  if (zone.can_cool && zone.min_c > low - span / 2) low = Math.min(low, zone.min_c);
  return [low - 0.08 * span - 0.1, high + 0.08 * span + 0.1];
}

// No line is drawn across a gap much wider than the spacing before it.
function unbroken(points) {
  const runs = [];
  points.forEach((point, i) => {
    const usual = i > 1 ? points[i - 1][0] - points[i - 2][0] : Infinity;
    if (i === 0 || point[0] - points[i - 1][0] > Math.max(8 * usual, 10)) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}
