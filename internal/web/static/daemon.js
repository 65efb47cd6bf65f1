// The parts of the page about the daemon as a whole.
import { brief, byId, counted, fill, fillList, html, moment, quiet, svg, whole } from "./dom.js";

const sparkSpan = 60_000;
let counts = []; // {time, learned, rate}, over the last sparkSpan
let daemonId;

// forgetRate is for a break in the answers, across which no rate is the present one.
export function forgetRate() {
  counts = [];
}

// showDaemon fills in the tiles, and returns the points learned a second.
export function showDaemon({ now, status }) {
  if (status.id + status.started !== daemonId) forgetRate();
  daemonId = status.id + status.started;
  const base = counts.findLast((c) => now - c.time >= 2000) ?? counts[0];
  const rate = base && now > base.time ? (1000 * (status.learned - base.learned)) / (now - base.time) : undefined;
  counts = [...counts.filter((c) => now - c.time <= sparkSpan), { time: now, learned: status.learned, rate }];

  fill(byId("version"), status.version + (status.replicated ? " · replicated" : ""));
  fill(byId("throughput"), rate === undefined ? "–" : rate > 0 && rate < 10 ? rate.toFixed(1) : brief(rate));
  fill(byId("learned"), brief(status.learned));
  fill(byId("backlog"), brief(status.backlog));
  fill(byId("rejected"), brief(status.rejected));
  const losses = [
    status.lost > 0 && `${brief(status.lost)} lost`,
    status.gaps > 0 && counted(status.gaps, "gap"),
    status.missed > 0 && `${brief(status.missed)} missed`,
    status.dropped > 0 && `${brief(status.dropped)} dropped while waiting`,
  ];
  fill(byId("lost"), losses.filter(Boolean).join(", "));
  showSpark(counts.filter((c) => c.rate !== undefined));
  return rate;
}

function showSpark(rates) {
  const top = Math.max(0, ...rates.map((c) => c.rate));
  if (rates.length < 2 || top === 0) return fill(byId("spark"));
  const [first, last] = [rates[0].time, rates.at(-1).time];
  const points = rates.map((c) => `${((100 * (c.time - first)) / (last - first || 1)).toFixed(1)},${(29 - (26 * c.rate) / top).toFixed(1)}`).join(" ");
  fill(byId("spark"), svg("polygon", { points: `0,30 ${points} 100,30` }), svg("polyline", { points }));
}

export function showRejections({ rejections }) {
  const card = byId("rejections-card");
  const column = document.querySelector("article:not([hidden]) .column:last-child");
  const home = column ?? document.querySelector("main");
  if (card.parentNode !== home) home.append(card);
  card.hidden = !column && !rejections.length;
  byId("no-rejections").hidden = rejections.length > 0;
  byId("rejections").hidden = !rejections.length;
  fillList(byId("rejections"), rejections, (r) => `${daemonId} ${r.id}`, (r) => [quiet(), html("p", {}, r.description)],
    (item, r) => fill(item.firstChild, html("span", { class: "code" }, String(r.code)), moment(r.time), " · ", html("bdi", {}, r.model), r.count > 1 && ` · ${whole(r.count)} times`));
}
