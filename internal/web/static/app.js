import { ask, Unanswered } from "./api.js";
import { byId, fill } from "./dom.js";
import { showDaemon, showModels, showRejections } from "./daemon.js";
import { showModel } from "./model.js";
import { pictureQuestion, showPicture, watchPicture } from "./picture.js";

let timer;
let turn = 0; // an answer to an earlier turn is for a view that has gone
let paused = false;

const chosen = () => location.hash.slice(1);

function connection(kind, word, problem = "") {
  byId("connection").className = "pill " + kind;
  fill(byId("connection"), word);
  fill(byId("problem"), problem);
  byId("problem").hidden = !problem;
  document.body.classList.toggle("stale", kind === "down");
}

function show(state) {
  const { model, status } = state;
  const none = Boolean(state.commands);
  // With the last model gone, the next one should show whatever its name.
  if (none && !byId("work").hidden) history.replaceState(null, "", location.pathname);
  byId("welcome").hidden = !none;
  byId("work").hidden = none;
  byId("model").hidden = !model;
  byId("missing").hidden = Boolean(model) || !chosen();
  document.title = model ? `${model.name} · margin` : "margin";
  fill(byId("missing-name"), chosen());
  fill(byId("publish-command"), state.commands?.[0] ?? "");
  fill(byId("learn-command"), state.commands?.[1] ?? "");

  // A model's own are kept apart, so that a noisy neighbour cannot push them out.
  const own = model?.past.rejections ?? [];
  const others = (state.rejections ?? []).filter((r) => !own.length || r.model !== model.name);
  byId("lone-rejections").hidden = Boolean(model) || !others.length;
  showRejections(byId(model ? "model-rejections" : "rejections"), [...own, ...others]);
  showModels(state);
  if (model) {
    // Without this, a new model that sorts first would take the page over.
    if (!chosen()) history.replaceState(null, "", "#" + model.name);
    showModel(model);
    showPicture(model);
  }
  if (status.problem) connection("warn", "Not ready", status.problem);
  else connection(paused ? "" : "live", paused ? "Paused" : "Live");
  return showDaemon(state);
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  let wait = 1000;
  try {
    const question = { model: chosen(), ...pictureQuestion() };
    const state = await ask("api/state", { ...question, search: byId("search").value });
    if (mine !== turn) return;
    // The browser may share its machine with the daemon, so it rests under load.
    const rate = show(state);
    wait = rate > 20_000 ? 2000 : rate > 0 ? 300 : 700;
    if (question.width !== pictureQuestion().width) wait = 0;
  } catch (error) {
    if (mine !== turn) return;
    if (!(error instanceof Unanswered)) console.error(error);
    connection("down", "Reconnecting", `${error.message} What you see may be out of date. Trying again…`);
  }
  if (!paused && !document.hidden) timer = setTimeout(refresh, wait);
}

byId("pause").addEventListener("click", () => {
  paused = !paused;
  fill(byId("pause"), paused ? "Resume" : "Pause");
  refresh();
});
byId("search").addEventListener("input", refresh);
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || paused || refresh());
watchPicture(refresh);
refresh();
