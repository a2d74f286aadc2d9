// Draws one timeline as SVG. `from` and `to` are the indexes of the first and last commit in view.

const TOP = 8, BOTTOM = 24, RIGHT = 6; // The margins around the plot area, in pixels.
const MIN_SPAN = Math.log(1.2); // The vertical axis covers this much, so small noise looks small.
const SPREAD = 2; // The number of standard deviations on each side of a band or an error bar.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const log = (value) => clamp(Math.log(value), -600, 600);

// Returns the measured commits, each with its index, its value and its standard error if known.
function pointsOf(timeline) {
  return timeline.points ??= timeline.readings.split(",").flatMap((reading, at) => {
    const [value, permille] = reading.split(":");
    return value ? { at, value: Number(value), error: permille ? permille / 1000 : null } : [];
  });
}

// Returns the logarithms of the axis limits. A distant spike is left off the scale, because it
// would flatten everything else. The newest commit never is.
function limits(points, essential, newest) {
  const logs = points.map((point) => log(point.value)).sort((a, b) => a - b);
  const core = [...essential, logs[logs.length >> 1]];
  const reach = 1.5 * Math.max(Math.max(...core) - Math.min(...core), MIN_SPAN);
  const [floor, ceiling] = [Math.min(...core) - reach, Math.max(...core) + reach];
  const near = logs.filter((each) => each >= floor && each <= ceiling);
  const shown = [...core, near[0], near.at(-1), ...(newest ? [log(newest.value)] : [])];
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  const half = 0.56 * Math.max(high - low, MIN_SPAN);
  return [(low + high) / 2 - half, (low + high) / 2 + half];
}

// Returns at most `most` round values between two values on a logarithmic axis.
function valueTicks(low, high, most) {
  const ticks = [];
  if (high > 5 * low) {
    const factors = high < 40 * low ? [1, 2, 5] : high < 300 * low ? [1, 3] : [1];
    for (let power = Math.floor(Math.log10(low)); 10 ** power < high; power++) {
      ticks.push(...factors.map((f) => f * 10 ** power).filter((t) => t >= low && t <= high));
    }
  } else {
    const unit = 10 ** Math.floor(Math.log10((high - low) / most));
    const step = unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= most);
    for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(n * step);
  }
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / most) === 0);
}

// Returns evenly spaced commits with their dates. If two share a day, the labels show the time.
function dateTicks(commits, from, to, width) {
  const spaced = (room, length) => {
    const step = Math.ceil((to - from + 1) / Math.max(Math.floor(width / room), 1));
    const ticks = [];
    for (let at = from + (step >> 1); at <= to; at += step) {
      ticks.push({ at, label: commits[at].date.slice(0, length) || commits[at].id });
    }
    return ticks;
  };
  const days = spaced(88, 10);
  return new Set(days.map((tick) => tick.label)).size === days.length ? days : spaced(125, 16);
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// Returns the points in view, and the functions that map between commits and pixels.
function plot(svg, timeline, commits, setupChanges, from, to) {
  const { clientWidth: width, clientHeight: height } = svg;
  const overlaps = (first, last) => first <= to && last >= from;
  const points = pointsOf(timeline).filter(({ at }) => overlaps(at, at));
  if (!points.length) {
    const centre = { x: width / 2, y: height / 2, "text-anchor": "middle" };
    svg.replaceChildren(shape("text", centre, "Not measured at these commits"));
    return null;
  }
  const levels = timeline.levels.filter(({ first, last }) => overlaps(first, last));
  const changes = timeline.changes.filter(({ previous, at }) => overlaps(previous + 1, at));
  const newest = points.find(({ at }) => at === commits.length - 1);
  const detectable = newest && timeline.detectable;
  const [low, high] = limits(points, [
    ...levels.flatMap(({ value, noise }) => [-1, 1].map((s) => log(value) + s * SPREAD * noise)),
    ...changes.filter(({ kind }) => kind !== "drift").flatMap((c) => [log(c.before), log(c.after)]),
    ...(detectable ? [log(detectable)] : []),
  ], newest);

  const bottom = height - BOTTOM, right = width - RIGHT;
  const ends = [low, high].map((each) => Math.exp(clamp(each, -700, 700)));
  const ticks = valueTicks(...ends, Math.max(Math.floor(bottom / 22), 2));
  const labels = ticks.map((tick) => quantity(tick, timeline.unit, true));
  const left = clamp(8 + 6.2 * Math.max(...labels.map((label) => label.length)), 54, width / 3);
  const pitch = (right - left) / (to - from + 1);
  const x = (at) => clamp(left + (at - from + 0.5) * pitch, left, right);
  const fraction = (value, offset) => (log(value) + offset - low) / (high - low);
  const y = (value, offset = 0) => bottom - clamp(fraction(value, offset), 0, 1) * (bottom - TOP);
  const path = (name, items, d) => shape("path", { class: name, d: items.map(d).join("") });
  const box = (start, end, y0, y1) => `M${x(start)} ${y0}H${x(end)}V${y1}H${x(start)}Z`;

  const side = ({ value }) => (log(value) > high) - (log(value) < low);
  const onScale = points.filter((point) => !side(point));
  const dot = ({ at, value }) => `M${x(at)} ${y(value)}h0`;
  const dates = dateTicks(commits, from, to, right - left);
  svg.classList.toggle("dense", pitch < 3);
  svg.replaceChildren(
    path("grid", ticks, (tick) => `M${left} ${y(tick)}H${right}`),
    ...ticks.map((tick, i) =>
      shape("text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, labels[i])),
    shape("path", { class: "axis", d: `M${left} ${bottom}H${right}` }),
    path("axis", dates, ({ at }) => `M${x(at)} ${bottom}v4`),
    ...dates.map(({ at, label }) => shape("text", {
      x: Math.min(x(at), width - 3.3 * label.length), y: bottom + 17, "text-anchor": "middle",
    }, label)),
    path("band", levels.filter(({ noise }) => noise), ({ first, last, value, noise }) =>
      box(first - 0.5, last + 0.5, y(value, SPREAD * noise), y(value, -SPREAD * noise))),
    path("setup-change", Object.keys(setupChanges).filter((at) => overlaps(at, at)), (at) =>
      `M${x(at - 0.5)} ${TOP}V${bottom}`),
    path("errors", onScale.filter(({ error }) => error), ({ at, value, error }) =>
      `M${x(at)} ${y(value, SPREAD * error)}V${y(value, -SPREAD * error)}`),
    path("dots", onScale.filter(({ at }) => !commits[at].dirty), dot),
    path("dots dirty", onScale.filter(({ at }) => commits[at].dirty), dot),
    path("off-scale", points.filter(side), (point) =>
      `M${x(point.at)} ${y(point.value)}l3.5 ${7 * side(point)}h-7Z`),
    path("level", levels, ({ first, last, value }) => `M${x(first - 0.5)} ${y(value)}H${x(last + 0.5)}`),
    ...changes.map(({ kind, tone, previous, at, before, after }) => {
      const slope = (log(after) - log(before)) / (at - previous);
      const along = (i) => `${x(i)} ${y(before, (i - previous) * slope)}`;
      const d = kind === "drift"
        ? `M${along(Math.max(previous, from))}L${along(Math.min(at, to))}`
        : `M${x(at - 0.5)} ${y(before)}V${y(after)}`;
      return shape("path", { class: `change ${kind} ${tone}`, d });
    }),
    path("detectable", detectable ? [detectable] : [], (value) => `M${right - 56} ${y(value)}H${right}`),
    shape("path", { class: "brush" }),
    shape("path", { class: "ring" }),
    shape("path", { class: "cursor" }),
  );
  return {
    points,
    x,
    commitAt: (pixel) => clamp(from - 0.5 + (pixel - left) / pitch, from, to),
    strip: (start, end) => box(start, end, TOP, bottom),
    ring: ({ at, value }) => `M${x(at) - 4} ${y(value)}a4 4 0 0 0 8 0a4 4 0 0 0 -8 0`,
  };
}
