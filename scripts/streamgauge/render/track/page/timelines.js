// Keeps the timelines, the controls and the URL fragment in step with one `view`.

const { commits, setupChanges, timelines } = JSON.parse(document.querySelector("#history").text);
const controls = document.querySelector("#controls");
const seriesBoxes = document.querySelectorAll(".series");
const filter = controls.querySelector("input");
const buttons = Object.fromEntries([...controls.querySelectorAll("button")].map((b) => [b.name, b]));
const NEWEST = commits.length - 1;
const MIN_COMMITS = 5; // The closest zoom.
const SNAP = 5; // A pointer that is within this many pixels of a step selects its commit.

// `from`, `to`, `at` and `changed` are indexes of commits. `at` is the selected commit, `changed`
// hides the cases that did not change at that commit, and `linked` is the enlarged timeline.
const WHOLE = { from: 0, to: NEWEST, at: null, changed: null, linked: null, filter: "", lost: [] };
let view = WHOLE;
const onScreen = new Set();

// Fragments

function fragment(changes = {}) {
  const wanted = { ...view, ...changes };
  const fields = new URLSearchParams();
  if (wanted.linked) for (const name of ["case", "series"]) fields.set(name, wanted.linked[name]);
  const zoom = wanted.from > 0 || wanted.to < NEWEST ? ["from", "to"] : [];
  for (const name of [...zoom, "at", "changed"]) {
    if (wanted[name] !== null) fields.set(name, commits[wanted[name]].id);
  }
  if (wanted.filter) fields.set("filter", wanted.filter);
  return `#${fields}`.replaceAll("%2F", "/").replaceAll("%3A", ":").replace(/^#$/, "#timelines");
}

function parse(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const parsed = { ...WHOLE, filter: fields.get("filter") ?? "", lost: [] };
  for (const name of ["from", "to", "at", "changed"].filter((each) => fields.has(each))) {
    const index = commits.findIndex(({ id }) => id === fields.get(name));
    if (index >= 0) parsed[name] = index;
    else parsed.lost.push(`commit ${fields.get(name)}`);
  }
  if (fields.has("case")) {
    const [name, series] = [fields.get("case"), fields.get("series")];
    const named = timelines.filter((each) => each.case === name);
    parsed.linked = named.find((each) => each.series === series) ?? named[0] ?? null;
    if (!parsed.linked) parsed.lost.push(`case ${name}`);
    else if (series && parsed.linked.series !== series) parsed.lost.push(`series ${series}`);
  }
  const [from, to] = [parsed.from, parsed.to].sort((a, b) => a - b);
  return { ...parsed, from, to, at: parsed.at ?? parsed.changed };
}

function follow() {
  view = parse(location.hash);
  filter.value = view.filter;
  refresh();
  if (location.hash.includes("=") || location.hash === "#timelines") {
    const first = view.linked?.figure ?? document.querySelector(".series:not([hidden])") ?? controls;
    first.style.scrollMarginTop = `${controls.offsetHeight + 4}px`;
    first.scrollIntoView();
  }
}

function update(changes) {
  view = { ...view, lost: [], ...changes };
  refresh();
}

// Browsers limit how often the address may change, so a held key calls this only on release.
const remember = () => history.replaceState(null, "", fragment());

// Drawing

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const commitLink = ({ id, url }) => (url ? element("a", { href: url }, id) : id);
const distinctCommits = (some) => new Set(some.map(({ id }) => id.replace("+dirty", ""))).size;
const stepsOf = (timeline) => timeline.changes.filter(({ kind }) => kind !== "drift");
const didChange = (timeline, at) => stepsOf(timeline).some((step) => step.at === at);
const mayHaveChanged = (timeline, at) =>
  stepsOf(timeline).some(({ earliest, latest }) => earliest <= at && at <= latest);
const changedLink = (at) => fragment({ changed: at, at, linked: null, filter: "" });

// `viewer` is the timeline under which the text stands, if any.
function changesAt(at, viewer) {
  const sure = timelines.filter((each) => didChange(each, at)).length;
  const unsure = timelines.filter((each) => mayHaveChanged(each, at)).length - sure;
  const noun = viewer && !mayHaveChanged(viewer, at) ? "other case" : "case";
  if (!sure) return unsure ? `${count(unsure, noun)} may have changed here` : "";
  return `${count(sure, noun)} changed here${unsure ? `, and ${unsure} more may have` : ""}`;
}

// An error bar is symmetric on a logarithmic axis, so a percentage describes only a short one.
function uncertainty({ value, error }, unit) {
  if (error === null) return "(uncertainty unknown)";
  if (SPREAD * error < 0.15) return `±${percent(SPREAD * error)}`;
  const [low, high] = [-1, 1].map((sign) => quantity(value * Math.exp(sign * SPREAD * error), unit));
  return `(${low} to ${high})`;
}

// Marks one commit and describes it. By default that is the selected one, or the last in view.
function read(timeline, wanted = view.at) {
  const { frame, svg, output } = timeline;
  if (!frame) return output.replaceChildren();
  const isChosen = wanted !== null && wanted >= view.from && wanted <= view.to;
  const at = isChosen ? wanted : frame.points.at(-1).at;
  const point = frame.points.find((each) => each.at === at);
  const { subject, date } = commits[at];
  const error = point ? ` ${uncertainty(point, timeline.unit)}` : "";
  const changes = changesAt(at, timeline);
  const machine = setupChanges[timeline.series][at];
  const note = [machine && `Machine change: ${machine}.`, subject].filter(Boolean).join(" ");
  svg.querySelector(".cursor").setAttribute("d", isChosen ? frame.strip(at, at) : "");
  svg.querySelector(".ring").setAttribute("d", point ? frame.ring(point) : "");
  output.replaceChildren(
    element("div", {},
      element("b", {}, point ? quantity(point.value, timeline.unit) : "Not measured"),
      `${error} at `, commitLink(commits[at]),
      ...(commits[at].id.startsWith(date) ? [] : [", ", element("time", {}, date)])),
    element("div", { title: note },
      ...(changes ? [element("a", { href: changedLink(at) }, changes), ". "] : []), note),
  );
}

function draw(timeline) {
  const { svg, figure, series } = timeline;
  if (figure.hidden) return;
  const wanted = `${view.from} ${view.to} ${svg.clientWidth} ${svg.clientHeight}`;
  if (timeline.drawn !== wanted) {
    timeline.frame = plot(svg, timeline, commits, setupChanges[series], view.from, view.to);
    timeline.drawn = wanted;
  }
  figure.querySelector(".case").href = fragment({ linked: timeline });
  read(timeline);
}

function describeSelection() {
  const parts = view.lost.map((what) => `This history has no ${what}. `);
  if (view.changed !== null) {
    const commit = commits[view.changed];
    parts.push(
      element("b", {}, commitLink(commit)), commit.subject && ` ${commit.subject}`,
      `: ${changesAt(view.changed) || "no step was found here"}. `,
      element("a", { href: fragment({ changed: null }) }, "Show all cases"),
    );
  }
  const selection = controls.querySelector("#selection");
  selection.replaceChildren(...parts);
  selection.hidden = !parts.length;
}

function refresh() {
  const words = view.filter.toLowerCase().split(/\s+/);
  for (const timeline of timelines) {
    const name = `${timeline.case} ${seriesBoxes.length > 1 ? timeline.series : ""}`.toLowerCase();
    const matches = words.every((word) => name.includes(word))
      && (view.changed === null || mayHaveChanged(timeline, view.changed));
    timeline.figure.hidden = !matches && timeline !== view.linked;
    timeline.figure.classList.toggle("linked", timeline === view.linked);
  }
  for (const box of seriesBoxes) box.hidden = !box.querySelector("figure:not([hidden])");
  const size = view.to - view.from + 1;
  const shown = timelines.filter(({ figure }) => !figure.hidden).length;
  const share = (n, all, noun) => (n < all ? `${n.toLocaleString("en-US")} of ` : "") + count(all, noun);
  const [inView, total] = [commits.slice(view.from, view.to + 1), commits].map(distinctCommits);
  controls.querySelector("output").value =
    `${share(shown, timelines.length, "timeline")}, ${share(inView, total, "commit")}`;
  buttons.in.disabled = size <= MIN_COMMITS;
  buttons.out.disabled = size === commits.length;
  buttons.reset.disabled = size === commits.length && view.at === view.changed;
  buttons.earlier.disabled = view.from === 0;
  buttons.later.disabled = view.to === NEWEST;
  describeSelection();
  onScreen.forEach(draw);
}

// Interaction

function range(centre, wanted) {
  const size = Math.min(Math.max(Math.round(wanted), MIN_COMMITS), commits.length);
  const from = clamp(Math.round(centre - (size - 1) / 2), 0, commits.length - size);
  return { from, to: from + size - 1 };
}

// Zooms around the selected commit. Without one, the newest commit stays in view if it was.
function zoom(action) {
  const { from, to, at } = view;
  const size = to - from + 1, middle = (from + to) / 2;
  const anchor = at !== null && at >= from && at <= to ? at : to === NEWEST ? to : middle;
  update({
    in: range(anchor, size / 2),
    out: range(middle, size * 2),
    earlier: range(middle - size / 2, size),
    later: range(middle + size / 2, size),
    reset: { from: 0, to: NEWEST, at: view.changed },
  }[action]);
}

function pointed(timeline, pixel) {
  const { points, x, commitAt } = timeline.frame;
  const distance = ({ at }) => Math.abs(at - commitAt(pixel));
  const steps = stepsOf(timeline)
    .filter(({ at }) => at >= view.from && at <= view.to && Math.abs(x(at) - pixel) < SNAP);
  return (steps.length ? steps : points).reduce((a, b) => (distance(b) < distance(a) ? b : a)).at;
}

function listenToPointer(timeline) {
  const { svg } = timeline;
  let start = null; // The pixel at which a mouse button went down.
  const isDrag = (pixel) => start !== null && Math.abs(pixel - start) > SNAP;
  const brush = (d) => svg.querySelector(".brush").setAttribute("d", d);
  const on = (type, handle) => svg.addEventListener(type, (event) => {
    if (timeline.frame) handle(event.clientX - svg.getBoundingClientRect().left, event);
  });
  on("pointerdown", (pixel, { pointerType, pointerId, button }) => {
    if (pointerType !== "mouse" || button) return;
    start = pixel;
    svg.setPointerCapture(pointerId);
  });
  on("pointermove", (pixel) => {
    const { strip, commitAt } = timeline.frame;
    brush(isDrag(pixel) ? strip(commitAt(start), commitAt(pixel)) : "");
    read(timeline, pointed(timeline, pixel));
  });
  on("pointerup", (pixel, { button }) => {
    if (button) return;
    brush("");
    if (isDrag(pixel)) {
      const [a, b] = [start, pixel].map(timeline.frame.commitAt).map(Math.round);
      update(range((a + b) / 2, Math.abs(a - b) + 1));
    } else {
      update({ at: pointed(timeline, pixel) });
    }
    start = null;
    remember();
  });
  on("pointerleave", () => read(timeline));
}

function listenToKeys(timeline) {
  const { svg, output } = timeline;
  const select = (point) => {
    if (!point) return;
    const isInView = point.at >= view.from && point.at <= view.to;
    update({ at: point.at, ...(isInView ? {} : range(point.at, view.to - view.from + 1)) });
  };
  svg.addEventListener("keydown", (event) => {
    const points = pointsOf(timeline), at = view.at ?? view.to;
    const action = {
      ArrowLeft: () => select(points.findLast((point) => point.at < at)),
      ArrowRight: () => select(points.find((point) => point.at > at)),
      Home: () => select(points[0]),
      End: () => select(points.at(-1)),
      "+": () => zoom("in"),
      "=": () => zoom("in"),
      "-": () => zoom("out"),
      0: () => zoom("reset"),
      Enter: () => {
        location.assign(changedLink(at));
        follow(); // Releasing the key saves the view, and may come before `hashchange`.
      },
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    svg.addEventListener("keyup", remember, { once: true });
  });
  // A screen reader announces only the timeline that has the focus.
  svg.addEventListener("focus", () => output.setAttribute("aria-live", "polite"));
  svg.addEventListener("blur", () => output.setAttribute("aria-live", "off"));
}

document.querySelectorAll(".series figure").forEach((figure, i) => {
  const [svg, output] = figure.querySelectorAll("svg, output");
  const timeline = Object.assign(timelines[i], { figure, svg, output });
  new IntersectionObserver((entries) => {
    if (entries.at(-1).isIntersecting) {
      onScreen.add(timeline);
      draw(timeline);
    } else {
      onScreen.delete(timeline);
    }
  }, { rootMargin: "400px" }).observe(figure);
  listenToPointer(timeline);
  listenToKeys(timeline);
});

for (const [name, button] of Object.entries(buttons)) {
  button.addEventListener("click", () => {
    zoom(name);
    remember();
  });
}
filter.addEventListener("input", () => {
  update({ filter: filter.value, linked: null });
  remember();
});
// A link to the current address causes no `hashchange`, but it should still scroll.
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.href === location.href) follow();
});
addEventListener("hashchange", follow);
addEventListener("resize", () => onScreen.forEach(draw));
addEventListener("beforeprint", () => timelines.forEach(draw));
follow();
