// The parts of the page about one model, except its picture.
import { brief, byId, counted, figure, fill, html, percent, svg, whole } from "./dom.js";
import { showHistory } from "./history.js";

const quiet = (text) => html("p", { class: "quiet" }, text);

export function showModel(model) {
  fill(byId("name"), model.name);
  const facts = [counted(model.seen, "point"), counted(model.features, "feature"), counted(model.classes, "class", "classes")];
  if (model.drifts) facts.push(counted(model.drifts, "drift"));
  fill(byId("facts"), facts.join(" · "));
  showLearners(model);
  showHistory(byId("history"), model.past);
  fill(byId("baselines"), model.seen ? `Always answering the commonest class would score ${percent(model.majority)}, and repeating the last label ${percent(model.last_label)}.` : "");
  fill(byId("caveats"), (model.notes ?? []).map((note) => html("p", {}, `Note: ${note}.`)));
  fill(byId("weights"), weights(model));
  byId("confusion-key").hidden = !model.seen;
  fill(byId("confusion"), model.seen ? confusion(model.confusion) : quiet("No answers yet."));
}

function showLearners(model) {
  const score = (share) => html("td", {}, model.seen ? percent(share) : "–");
  const row = (name) =>
    html("tr", {},
      html("th", { scope: "row" },
        svg("svg", { class: "key", viewBox: "0 0 22 8", "aria-hidden": "true" }, svg("path", { class: "trace " + name, d: "M0 4h22" })),
        name, name === model.champion && html("span", { class: "badge" }, "champion")),
      score(model.learners[name].recent_accuracy), score(model.learners[name].accuracy));
  fill(byId("learners").tBodies[0], model.past.learners.map(row));
}

const beyondWeights = {
  kernel: " These are only the kernel learner's linear part.",
  forest: " The forest adds each feature's influence through its trees.",
};

function weights({ strongest, classes, champion }) {
  if (!strongest?.length) return quiet("No weights yet.");
  const top = Math.max(...strongest.map((s) => Math.abs(s.influence))) || 1;
  const row = (s) =>
    html("tr", {},
      html("th", { scope: "row", title: s.name }, s.name),
      html("td", { class: "quiet", title: s.class }, s.class),
      html("td", {}, html("span", { class: "bar " + (s.weight < 0 ? "against" : "for"), "--share": (Math.abs(s.influence) / top).toFixed(2) })),
      html("td", {}, figure(s.weight)));
  const head = ["Feature", "Class", "Influence", "Weight"].map((text) => html("th", { scope: "col" }, text));
  const positive = classes > 2 ? "its class" : `“${strongest[0].class.replace(/^(.{30}).+/su, "$1…")}”`;
  const meaning = `A positive weight speaks for ${positive}. Influence is the weight times the feature's spread.`;
  return [
    html("table", { class: classes > 2 ? "weights" : "weights two" }, html("thead", {}, html("tr", {}, head)), html("tbody", {}, strongest.map(row))),
    quiet(meaning + (beyondWeights[champion] ?? "")),
  ];
}

function confusion({ classes, counts, merged }) {
  const names = merged ? [...classes, `${merged} more`] : classes;
  const header = (scope) => (name) => html("th", { scope, title: name }, html("span", {}, name));
  const row = (cells, truth) => {
    const total = cells.reduce((a, b) => a + b, 0);
    const cell = (n, answered) =>
      html("td", { class: n === 0 ? "none" : truth === answered ? "right" : "wrong", title: whole(n), "--share": (n / (total || 1)).toFixed(2) }, brief(n));
    return html("tr", {}, header("row")(names[truth]), cells.map(cell));
  };
  return html("table", { class: "confusion" },
    html("thead", {}, html("tr", {}, html("td"), names.map(header("col")))),
    html("tbody", {}, counts.map(row)));
}
