// The parts of the page about the daemon as a whole.
import { brief, byId, clock, counted, fill, html, percent, svg, whole } from "./dom.js";

const sparkSpan = 60_000;
let counts = []; // {time, learned, rate}, over the last sparkSpan
let daemonId;

// showDaemon fills in the tiles, and returns the points learned a second.
export function showDaemon({ now, status }) {
  if (status.id + status.started !== daemonId) counts = [];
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

export function showModels({ models, matches, status, model }) {
  const list = byId("models");
  // Links are kept from one answer to the next, or the keyboard would lose its place.
  const old = new Map([...list.children].map((item) => [item.dataset.name, item]));
  const names = new Set(models.map((m) => m.model));
  for (const [name, item] of old) if (!names.has(name)) item.remove();
  models.forEach((m, i) => {
    const item = old.get(m.model) ?? html("li", { "data-name": m.model }, html("a", { href: "#" + m.model }, html("b", {}, m.model), html("span"), html("small")));
    const link = item.firstChild;
    const [was, is] = [Boolean(link.ariaCurrent), m.model === model?.name];
    link.ariaCurrent = is ? "page" : null;
    fill(link.children[1], m.seen ? percent(m.recent_accuracy) : "–");
    fill(link.children[2], `${brief(m.seen)} ${m.seen === 1 ? "point" : "points"} · ${m.champion}`);
    if (list.children[i] !== item) list.insertBefore(item, list.children[i] ?? null);
    if (is && !was) link.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  byId("search").hidden = status.models <= 8 && !byId("search").value;
  fill(byId("model-count"), whole(status.models));
  fill(byId("unlisted"), matches > models.length ? `${whole(matches - models.length)} more; search to find them.` : matches ? "" : "None matches.");
}

export function showRejections(element, rejections) {
  if (!rejections.length) return fill(element, html("p", { class: "quiet" }, "No message has been rejected since the daemon started."));
  const item = (r) =>
    html("li", {},
      html("p", { class: "quiet" }, html("span", { class: "code" }, String(r.code)), clock(r.time), ` · ${r.model}`, r.count > 1 && ` · ${whole(r.count)} times`),
      html("p", {}, r.description));
  fill(element, html("ul", { class: "rejections" }, rejections.toSorted((a, b) => new Date(b.time) - new Date(a.time)).map(item)));
}
