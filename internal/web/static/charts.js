// The small charts, which are drawn to fit their elements.
import { brief, counted, figure, fill, html, percent, svg, whole } from "./dom.js";

const height = 190;
const [left, right, top, bottom] = [38, 6, 16, 20];

const label = (text, x, y, anchor, kind = "tick") => svg("text", { class: kind, x, y, "text-anchor": anchor }, text);

// frame lays out a chart of shares from floor to 1, over values from start to end.
function frame(element, start, end, floor) {
  const width = element.clientWidth;
  const x = (value) => Number((left + ((width - left - right) * (value - start)) / (end - start)).toFixed(1));
  const y = (share) => Number((top + ((height - top - bottom) * (1 - share)) / (1 - floor)).toFixed(1));
  const levels = [floor, (floor + 1) / 2, 1].map((share) => [
    svg("path", { class: "grid", d: `M${left} ${y(share)}H${width - right}` }),
    label(Math.round(100 * share) + "%", left - 6, y(share) + 4, "end"),
  ]);
  const draw = (summary, [first, last], ...parts) =>
    fill(element, svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": summary },
      levels, parts, label(first, left, height - 4, "start"), label(last, width - right, height - 4, "end")));
  return { x, y, width, draw };
}

// showProgress charts each learner's recent accuracy by points learned.
export function showProgress(element, { learners, progress }) {
  if (!progress) return fill(element, html("p", { class: "quiet placeholder" }, "Accuracy is charted here as points arrive."));
  const last = progress.at(-1);
  const [start, end] = [Math.min(progress[0].seen, last.seen - 1), last.seen];
  // Every model starts from nothing, which is not worth most of the chart's height.
  const lowest = Math.min(...progress.filter((r) => r.seen >= start + (end - start) / 25).flatMap((r) => r.accuracy));
  const { x, y, width, draw } = frame(element, start, end, [0.9, 0.8, 0.6, 0.4].find((level) => level <= lowest) ?? 0);

  const marks = progress.filter((r) => r.drift).map((r) => x(r.seen));
  const flags = marks.map((at, i) => [
    svg("path", { class: "drift", d: `M${at} ${top - 3}V${height - bottom}` }),
    !(marks[i + 1] - at < 32) && label("drift", Math.min(at, width - 14), top - 6, "middle", "drift-label"),
  ]);
  const places = (i) => progress.filter((r) => i < r.accuracy.length).map((r) => [x(r.seen), y(r.accuracy[i])]);
  const traces = learners.map(({ name }, i) => svg("polyline", { class: "trace " + name, points: places(i).join(" ") }));
  const dots = learners.map(({ name, recent_accuracy }) => svg("circle", { class: "dot " + name, cx: x(end), cy: y(recent_accuracy), r: 2.5 }));
  draw(`Recent accuracy from point ${whole(start)} to ${whole(end)}, with ${counted(marks.length, "drift")}.`,
    [brief(start), `${brief(end)} ${end === 1 ? "point" : "points"}`], flags, svg("svg", { height: height - bottom + 1 }, traces), dots);
}

// showTradeoff charts the precision that each threshold gives against its recall, and marks the present one.
export function showTradeoff(element, { curve, precision, recall, target }) {
  if (!curve) return fill(element, html("p", { class: "quiet placeholder" }, "Precision and recall are charted once points of this class are scored."));
  const { x, y, width, draw } = frame(element, 0, 1, 0);
  const step = (t) => svg("circle", { class: "step", cx: x(t.recall), cy: y(t.precision), r: 6 },
    svg("title", {}, `Above ${figure(t.threshold)}: precision ${percent(t.precision)}, recall ${percent(t.recall)}`));
  draw(`Precision by recall. The present answers have a precision of ${percent(precision)} and a recall of ${percent(recall)}.`, ["0%", "100%"],
    label("precision", 0, top - 7, "start"), label("recall", x(0.5), height - 4, "middle"),
    Boolean(target.precision) && svg("path", { class: "target", d: `M${left} ${y(target.precision)}H${width - right}` }),
    svg("polyline", { class: "trace svm", points: curve.map((t) => [x(t.recall), y(t.precision)]).join(" ") }), curve.map(step),
    svg("circle", { class: "present", cx: x(recall), cy: y(precision), r: 5 }));
}
