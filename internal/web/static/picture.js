// The picture, which the daemon draws, and the spot in it that is classified.
import { ask } from "./api.js";
import { byId, figure, fill, html, novelty, percent, svg } from "./dom.js";

const holder = byId("picture");
let model; // the one drawn
let spot; // {x, y} in the axes' values, so that it stays put when they change
let turn = 0;
let moved = false; // the spot has moved since its answer was last announced
let isPaused;

// pictureQuestion returns what the daemon must know to draw the picture.
export function pictureQuestion() {
  const width = Math.floor((holder.clientWidth || Math.min(innerWidth, 640)) / 10) * 10;
  return { width, learner: byId("learner").value, exact: new URLSearchParams(location.search).get("exact") ?? "" };
}

export function showPicture(next) {
  const [before, after] = [model?.picture, next.picture];
  if (next.name !== model?.name || !after.view || after.x.label !== before.x.label || after.y.label !== before.y.label) dropSpot();
  model = next;
  byId("exact-choice").hidden = !after.can_solve;
  byId("exact").checked = after.exact;
  byId("hint").hidden = Boolean(spot) || !after.view;
  fill(byId("notes"), (after.notes ?? []).join(" "));
  showLearnerChoice(next.learners.map((l) => l.name));
  // This is parsed as XML, from the daemon's own writer, which escapes all text.
  if (after.svg !== before?.svg) holder.replaceChildren(new DOMParser().parseFromString(after.svg, "image/svg+xml").documentElement);
  if (spot) classify();
}

function showLearnerChoice(learners) {
  const select = byId("learner");
  const value = select.value;
  fill(select, html("option", { value: "" }, "champion"), learners.map((name) => html("option", { value: name }, name)));
  const kept = learners.includes(value) ? value : "";
  if (select.value !== kept) select.value = kept;
}

function dropSpot() {
  spot = undefined;
  turn++;
  holder.querySelector(".spot")?.remove();
  fill(byId("answer"));
  byId("hint").hidden = false;
}

// Written so that axes near the largest number do not overflow.
const valueAt = (axis, place) => axis.min * (1 - place) + axis.max * place;
const placeOf = (axis, value) => (value / 2 - axis.min / 2) / (axis.max / 2 - axis.min / 2);
const spotPlace = () => [placeOf(model.picture.x, spot.x), placeOf(model.picture.y, spot.y)];

function moveSpot(across, up) {
  const within = (place) => Math.min(Math.max(place, 0.001), 0.999);
  spot = { x: valueAt(model.picture.x, within(across)), y: valueAt(model.picture.y, within(up)) };
  byId("hint").hidden = true;
  moved = true;
  classify();
}

async function classify() {
  const [across, up] = spotPlace();
  if (!(across >= 0 && across <= 1 && up >= 0 && up <= 1)) return dropSpot();
  const frame = holder.querySelector(".frame").getBBox();
  const place = new DOMPoint(frame.x + across * frame.width, frame.y + (1 - up) * frame.height);
  const d = "M-13 0h8M5 0h8M0-13v8M0 5v8M-7 0a1 1 0 0 0 14 0a1 1 0 0 0-14 0";
  holder.querySelector(".spot")?.remove();
  holder.firstChild.append(svg("g", { class: "spot", transform: `translate(${place.x} ${place.y})` }, svg("path", { d }), svg("path", { d })));

  // The picture itself gives a spot's class. Where a spot is one point, a live daemon can say more.
  const region = [...holder.querySelectorAll(".region:not(.swatch)")].findIndex((r) => r.isPointInFill(place));
  const point = { plane: [spot.x, spot.y], strip: [spot.x] }[model.picture.view];
  const mine = ++turn;
  let answer = { label: model.picture.regions[region] };
  if (point && !isPaused()) {
    const question = [["model", model.name], ["learner", model.chosen], ...point.map((x) => ["x", x])];
    answer = { ...answer, ...(await ask("api/spot", question).catch(() => ({}))) }; // the banner tells of an outage
  }
  if (mine !== turn) return;
  fill(byId("answer"), describe(answer));
  if (moved) fill(byId("announce"), byId("answer").textContent);
  moved = false;
}

function describe({ label, answer }) {
  const { view, x, y } = model.picture;
  // Enough digits to tell one pixel from the next.
  const read = (axis, value) => figure(value, Math.ceil(Math.log10(Math.abs(value / (axis.max / 2 - axis.min / 2)) + 1e-3) + 2.3));
  if (view === "leads") return [`With a lead of ${read(x, spot.x)}, a point is answered `, html("b", {}, spot.x < 0 ? "wrongly" : "correctly"), "."];
  const where = { plane: `At (${read(x, spot.x)}, ${read(y, spot.y)})`, strip: `At ${read(x, spot.x)}` }[view] ?? "With these scores";
  if (!label) return [`${where} there is no answer.`];
  const details = [
    answer && `probability ${percent(answer.probability)}, score ${figure(answer.score)}`,
    answer?.risk !== undefined && `risk ${figure(answer.risk)}`,
    answer?.unsure && "unsure",
    answer?.novelty !== undefined && `novelty ${novelty(answer.novelty)}`,
  ];
  const detail = Boolean(answer) && html("span", { class: "quiet" }, " " + details.filter(Boolean).join(", "));
  return [`${where}, ${model.chosen} answers `, html("b", {}, html("bdi", {}, label)), detail];
}

const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1], Enter: [0, 0], " ": [0, 0] };

// watchPicture calls refresh whenever the picture must be asked for again.
export function watchPicture(refresh, paused) {
  isPaused = paused;
  // Not click: that is lost if a new picture arrives while the button is down.
  holder.addEventListener("pointerup", (event) => {
    if (!model?.picture.view || event.button !== 0) return;
    const frame = holder.querySelector(".frame").getBoundingClientRect();
    const [across, up] = [(event.clientX - frame.left) / frame.width, (frame.bottom - event.clientY) / frame.height];
    if (across >= 0 && across <= 1 && up >= 0 && up <= 1) moveSpot(across, up);
  });
  holder.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return dropSpot();
    if (!arrows[event.key] || !model?.picture.view || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [across, up] = spot ? spotPlace() : [0.5, 0.5];
    const step = event.shiftKey ? 0.1 : 0.02;
    moveSpot(across + step * arrows[event.key][0], up + step * arrows[event.key][1]);
  });
  byId("exact").addEventListener("change", (event) => {
    history.replaceState(null, "", `?exact=${Number(event.target.checked)}${location.hash}`); // so that a reload keeps it
    refresh();
  });
  byId("learner").addEventListener("change", refresh);
}
