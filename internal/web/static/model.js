// The parts of the page about one model, except its picture.
import { showProgress, showTradeoff } from "./charts.js";
import { brief, byId, counted, figure, fill, html, named, notes, novelty, percent, quiet, svg, table, whole } from "./dom.js";
import { fleetName } from "./fleet.js";

const noticeableAge = 4000;

export function showModel({ model, now }) {
  showHeading(model, now - model.time);
  byId("model").classList.toggle("unlabelled", !model.learners);
  fill(byId("caveats"), notes(model.notes));
  byId("novel-card").hidden = !model.novel;
  if (model.novel) fill(byId("novel"), novel(model.novel));
  byId("decision-card").hidden = !model.decision;
  if (model.decision) showDecision(model.decision);
  showCharts(model);
  if (!model.learners) return;
  showLearners(model);
  fill(byId("baselines"), model.decision?.threshold !== undefined && `These are before the threshold; with it, recent answers score ${percent(model.decision.accuracy)}. `,
    model.classes > 0 && `Always answering the commonest class would score ${percent(model.majority)}, and repeating the last label ${percent(model.last_label)}.`);
  fill(byId("weights-of"), model.chosen);
  fill(byId("weights"), weights(model));
  byId("confusion-key").hidden = !model.classes;
  fill(byId("confusion"), model.classes ? confusion(model.confusion) : quiet("No answers yet."));
}

export function showCharts(model) {
  showProgress(byId("history"), model);
  if (model.decision) showTradeoff(byId("tradeoff"), model.decision);
}

function showHeading({ name, seen, features, classes, drifts, learners, frozen, rebuilding, fleet, key, since }, age) {
  const badge = (text, title) => html("span", { class: "badge", title }, text);
  fill(byId("name"), name);
  fill(byId("states"), frozen && badge("frozen", "It answers, and refuses to learn"),
    rebuilding && badge("being rebuilt", "This model answers until the new one has caught up"));
  const facts = [counted(seen, "point"), counted(features, "feature"), learners ? counted(classes, "class", "classes") : "no labels"];
  if (drifts) facts.push(counted(drifts, "drift"));
  fill(byId("facts"), facts.join(" · "));
  fill(byId("membership"), Boolean(fleet) && ["Key ", named({ full: key }), " of ", html("a", { href: "#" + fleetName(fleet) }, fleetName(fleet))]);
  fill(byId("age"), (since > 0 || rebuilding) && age > noticeableAge && `As it was ${Math.round(age / 1000)} s ago`);
}

function showDecision({ class: watched, threshold, precision, recall, rate, curve, target, notes: list }) {
  const share = (x) => figure(100 * x) + "%";
  const kept = target.precision ? `, kept for a precision of ${share(target.precision)}` : target.rate ? `, kept for a rate of ${share(target.rate)}` : "";
  fill(byId("watched"), "“", named(watched), "”");
  fill(byId("rule"), threshold === undefined ? "It is answered when it is the likeliest class." : `It is answered when its risk passes the threshold${kept}.`);
  const figures = { Threshold: threshold !== undefined && figure(threshold), Precision: curve ? share(precision) : "–", Recall: curve ? share(recall) : "–", Rate: share(rate) };
  fill(byId("decision"), Object.entries(figures).map(([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value))));
  fill(byId("decision-notes"), notes(list));
}

function novel(points) {
  if (!points.length) return quiet("No point has passed a novelty of 0.99 since this model was loaded.");
  const row = (p) => [p.unusual.length ? p.unusual.map((name, i) => [i > 0 && ", ", named(name)]) : "no single feature", novelty(p.novelty), whole(p.seen)];
  return [table("rows", ["What is unusual", "Novelty", "After point"], points.map(row)), quiet("These were learned or answered here, and passed a novelty of 0.99.")];
}

function showLearners(model) {
  const score = (share) => html("td", {}, model.classes ? percent(share) : "–");
  const row = ({ name, recent_accuracy, accuracy }) =>
    html("tr", {},
      html("th", { scope: "row" },
        svg("svg", { class: "key", viewBox: "0 0 22 8", "aria-hidden": "true" }, svg("path", { class: "trace " + name, d: "M0 4h22" })),
        name, name === model.champion && html("span", { class: "badge" }, "champion")),
      score(recent_accuracy), score(accuracy));
  fill(byId("learners").tBodies[0], model.learners.map(row));
}

const beyondWeights = {
  kernel: " These are only the kernel learner's linear part.",
  forest: " The forest adds each feature's influence through its trees.",
};

function weights({ strongest, classes, chosen }) {
  if (!strongest) return quiet("No weights yet.");
  const top = Math.max(...strongest.map((s) => Math.abs(s.influence))) || 1;
  const bar = (s) => html("span", { class: "bar " + (s.weight < 0 ? "against" : "for"), "--share": (Math.abs(s.influence) / top).toFixed(2) });
  return [
    table(classes > 2 ? "weights" : "weights two", ["Feature", "Class", "Influence", "Weight"], strongest.map((s) => [named(s.feature), named(s.class), bar(s), figure(s.weight)])),
    quiet("A positive weight speaks for ", classes > 2 ? "its class" : ["“", named(strongest[0].class), "”"],
      ". Influence is the weight times the feature's spread.", beyondWeights[chosen] ?? ""),
  ];
}

function confusion({ classes, counts, merged, merged_right }) {
  const header = (scope, i) => html("th", { scope }, html("span", {}, classes[i] ? named(classes[i]) : `${merged} more`));
  const row = (cells, truth) => {
    const isMerged = truth === classes.length;
    const total = cells.reduce((a, b) => a + b, isMerged ? merged_right : 0);
    const cell = (n, answered) => {
      const [diagonal, split] = [truth === answered, isMerged && truth === answered];
      return html("td", { class: n === 0 ? "none" : diagonal && !split ? "right" : "wrong", title: whole(n), "--share": (n / (total || 1)).toFixed(2) },
        split ? [`${brief(n)} wrong`, html("b", {}, `${brief(merged_right)} right`)] : brief(n));
    };
    return html("tr", {}, header("row", truth), cells.map(cell));
  };
  return html("table", { class: "confusion" },
    html("thead", {}, html("tr", {}, html("td"), counts.map((_, i) => header("col", i)))),
    html("tbody", {}, counts.map(row)));
}
