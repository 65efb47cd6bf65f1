// The chart of each learner's recent accuracy over time.
import { clock, counted, fill, html, svg } from "./dom.js";

const height = 190;
const [left, right, top, bottom] = [38, 6, 16, 20];

export function showHistory(element, { learners, readings, drifts }) {
  if (!readings?.length) return fill(element, html("p", { class: "quiet placeholder" }, "Accuracy is charted here as points arrive."));
  const width = element.clientWidth;
  const end = readings.at(-1).time;
  const start = Math.min(readings[0].time, end - 1);
  // Every model starts from nothing, which is not worth most of the chart's height.
  const lowest = Math.min(...readings.filter((r) => r.time >= start + (end - start) / 25).flatMap((r) => r.accuracy));
  const floor = [0.9, 0.8, 0.6, 0.4].find((level) => level <= lowest) ?? 0;
  const x = (time) => (left + ((width - left - right) * (time - start)) / (end - start)).toFixed(1);
  const y = (share) => (top + ((height - top - bottom) * (1 - share)) / (1 - floor)).toFixed(1);
  const label = (text, x, y, anchor, kind = "tick") => svg("text", { class: kind, x, y, "text-anchor": anchor }, text);

  const levels = [floor, (floor + 1) / 2, 1].flatMap((share) => [
    svg("path", { class: "grid", d: `M${left} ${y(share)}H${width - right}` }),
    label(Math.round(100 * share) + "%", left - 6, +y(share) + 4, "end"),
  ]);
  const marks = (drifts ?? []).filter((time) => time >= start).map((time) => +x(Math.min(time, end)));
  const flags = marks.flatMap((at, i) => [
    svg("path", { class: "drift", d: `M${at} ${top - 3}V${height - bottom}` }),
    !(marks[i + 1] - at < 32) && label("drift", Math.min(at, width - 14), top - 6, "middle", "drift-label"),
  ]);
  const traces = learners.map((name, i) =>
    svg("polyline", { class: "trace " + name, points: readings.map((r) => `${x(r.time)},${y(r.accuracy[i])}`).join(" ") }));
  const dots = learners.map((name, i) => svg("circle", { class: "dot " + name, cx: x(end), cy: y(readings.at(-1).accuracy[i]), r: 2.5 }));
  const summary = `Recent accuracy from ${clock(start)} to ${clock(end)}, with ${counted(marks.length, "drift")}.`;
  fill(element, svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": summary },
    levels, flags, svg("svg", { height: height - bottom + 1 }, traces), dots, label(clock(start), left, height - 4, "start"), label(clock(end), width - right, height - 4, "end")));
}
