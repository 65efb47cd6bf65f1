// The parts of the page about one model, except its picture.
import { showProgress } from "./charts.js";
import { brief, byId, counted, figure, fill, html, named, percent, quiet, svg, whole } from "./dom.js";

const noticeableAge = 4000;

export function showModel({ model, now, since }) {
  fill(byId("name"), model.name);
  const facts = [counted(model.seen, "point"), counted(model.features, "feature"), counted(model.classes, "class", "classes")];
  if (model.drifts) facts.push(counted(model.drifts, "drift"));
  fill(byId("facts"), facts.join(" · "));
  const age = now - model.time;
  fill(byId("age"), since > 0 && age > noticeableAge && `As it was ${Math.round(age / 1000)} s and ${counted(since, "point")} ago`);
  showLearners(model);
  showCharts(model);
  fill(byId("baselines"), model.classes > 0 && `Always answering the commonest class would score ${percent(model.majority)}, and repeating the last label ${percent(model.last_label)}.`);
  fill(byId("caveats"), (model.notes ?? []).map((note) => html("p", {}, `Note: ${note}.`)));
  fill(byId("weights-of"), model.chosen);
  fill(byId("weights"), weights(model));
  byId("confusion-key").hidden = !model.classes;
  fill(byId("confusion"), model.classes ? confusion(model.confusion) : quiet("No answers yet."));
}

export function showCharts(model) {
  showProgress(byId("history"), model);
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
  const row = (s) =>
    html("tr", {},
      html("th", { scope: "row" }, named(s.feature)),
      html("td", { class: "quiet" }, named(s.class)),
      html("td", {}, html("span", { class: "bar " + (s.weight < 0 ? "against" : "for"), "--share": (Math.abs(s.influence) / top).toFixed(2) })),
      html("td", {}, figure(s.weight)));
  const head = ["Feature", "Class", "Influence", "Weight"].map((text) => html("th", { scope: "col" }, text));
  return [
    html("table", { class: classes > 2 ? "weights" : "weights two" }, html("thead", {}, html("tr", {}, head)), html("tbody", {}, strongest.map(row))),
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
