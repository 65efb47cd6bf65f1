import { ask, Unanswered } from "./api.js";
import { byId, fill, markScrolling } from "./dom.js";
import { forgetRate, showDaemon, showRejections } from "./daemon.js";
import { fleetName, showFleet } from "./fleet.js";
import { showModels, watchList } from "./list.js";
import { showCharts, showModel } from "./model.js";
import { pictureQuestion, showPicture, watchPicture } from "./picture.js";

const patience = 2000; // after which a page with no answer is no longer live
let timer, lateTimer;
let turn = 0; // an answer to an earlier turn is for a view that has gone
let paused = false;
let shown; // the state on the page

const chosen = () => location.hash.slice(1);

function connection(kind, word, problem = "") {
  byId("connection").className = "pill " + kind;
  fill(byId("connection"), word);
  fill(byId("problem"), problem);
  byId("problem").hidden = !problem;
  document.body.classList.toggle("stale", kind === "down");
}

function show(state, searched) {
  const { model, fleet, status } = (shown = state);
  const open = fleet ? fleetName(fleet.name) : model?.name;
  const none = Boolean(state.commands);
  // With the last model gone, the next one should show whatever its name.
  if (none && !byId("work").hidden) history.replaceState(null, "", location.pathname);
  // Without this, a new model that sorts first would take the page over.
  if (open && !chosen()) history.replaceState(null, "", "#" + open);
  byId("welcome").hidden = !none;
  byId("work").hidden = none;
  byId("model").hidden = !model;
  byId("fleet").hidden = !fleet;
  byId("missing").hidden = Boolean(open) || !chosen();
  document.title = open ? `${open} · margin` : "margin";
  fill(byId("missing-name"), chosen());
  fill(byId("publish-command"), state.commands?.[0] ?? "");
  fill(byId("learn-command"), state.commands?.[1] ?? "");

  if (status.problem) connection("warn", "Not ready", status.problem);
  else connection("live", "Live");
  const rate = showDaemon(state);
  showRejections(state);
  if (fleet) showFleet(fleet);
  if (model) showModel(state);
  if (model?.learners) showPicture(model);
  showModels(state, open, searched);
  markScrolling();
  return rate;
}

function setPaused(on) {
  paused = on;
  fill(byId("pause"), paused ? "Resume" : "Pause");
  clearTimeout(timer);
  return ++turn;
}

function stopWaiting() {
  clearTimeout(lateTimer);
  lateTimer = undefined;
}

// refresh asks for the present state. So whatever the reader does that needs it ends a pause.
async function refresh() {
  if (paused) connection("", "Connecting");
  const mine = setPaused(false);
  let wait = 1000;
  lateTimer ??= setTimeout(() => {
    forgetRate();
    connection("down", "Waiting", "The daemon is slow to answer. What you see may be out of date.");
  }, patience);
  try {
    const question = { model: chosen(), search: byId("search").value, ...pictureQuestion() };
    const state = await ask("api/state", question);
    if (mine !== turn) return;
    stopWaiting();
    // The browser may share its machine with the daemon, so it rests under load.
    const rate = show(state, question.search);
    wait = rate > 20_000 ? 2000 : rate > 0 ? 300 : 700;
    if (question.width !== pictureQuestion().width) wait = 0;
  } catch (error) {
    if (mine !== turn) return;
    if (!(error instanceof Unanswered)) console.error(error);
    clearTimeout(lateTimer); // and no other is set, so that this warning stands until an answer comes
    forgetRate();
    connection("down", "Reconnecting", `${error.message} What you see may be out of date. Trying again…`);
  }
  if (mine === turn && !document.hidden) timer = setTimeout(refresh, wait);
}

byId("pause").addEventListener("click", () => {
  if (paused) return refresh();
  setPaused(true);
  stopWaiting();
  forgetRate();
  connection("", "Paused");
});

// Left to itself, the browser would scroll to any element whose id is the model's name.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  refresh();
});
addEventListener("popstate", refresh);

document.addEventListener("visibilitychange", () => {
  forgetRate();
  if (!document.hidden && !paused) refresh();
});
// A live page asks for a picture of the new width with its next answer, and a paused one stretches its own.
addEventListener("resize", () => {
  if (shown?.model) showCharts(shown.model);
  markScrolling();
});
document.addEventListener("scroll", markScrolling, { capture: true });
// So that a command can be copied by keyboard.
for (const command of document.querySelectorAll("pre")) command.addEventListener("focus", () => getSelection().selectAllChildren(command));

watchList(refresh);
watchPicture(refresh, () => paused);
refresh();
