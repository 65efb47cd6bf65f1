// The picture, which the daemon draws, and the spot in it that is classified.
import { ask } from "./api.js";
import { byId, figure, fill, html, percent, svg } from "./dom.js";

const holder = byId("picture");
let model; // the one drawn
let spot; // {x, y} in the axes' values, so that it stays put when they change
let turn = 0;

// pictureQuestion returns what the daemon must know to draw the picture.
export function pictureQuestion() {
  const width = Math.floor((holder.clientWidth || Math.min(innerWidth, 640)) / 10) * 10;
  return { width, learner: byId("learner").value, ...(byId("exact").checked && { exact: 1 }) };
}

export function showPicture(next) {
  const [before, after] = [model?.picture, next.picture];
  if (next.name !== model?.name || after.x.label !== before.x.label || after.y.label !== before.y.label) dropSpot();
  model = next;
  byId("exact-choice").hidden = !after.can_solve;
  byId("hint").hidden = Boolean(spot) || !after.view;
  fill(byId("notes"), (after.notes ?? []).join(" "));
  showLearnerChoice(next.past.learners);
  if (after.svg === before?.svg) return;
  // This is parsed as XML, from the daemon's own writer, which escapes all text.
  holder.replaceChildren(new DOMParser().parseFromString(after.svg, "image/svg+xml").documentElement);
  if (spot) classify(false);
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
  classify(true);
}

async function classify(announce) {
  const [across, up] = spotPlace();
  if (!(across >= 0 && across <= 1 && up >= 0 && up <= 1)) return dropSpot();
  const frame = holder.querySelector(".frame").getBBox();
  const d = "M-13 0h8M5 0h8M0-13v8M0 5v8M-7 0a1 1 0 0 0 14 0a1 1 0 0 0-14 0";
  holder.querySelector(".spot")?.remove();
  holder.firstChild.append(svg("g", { class: "spot", transform: `translate(${frame.x + across * frame.width} ${frame.y + (1 - up) * frame.height})` },
    svg("path", { d }), svg("path", { d })));

  const mine = ++turn;
  const answer = await ask("api/spot", { model: model.name, ...pictureQuestion(), ...spot }).catch((error) => ({ error }));
  if (mine !== turn) return;
  if (answer.gone) return dropSpot();
  fill(byId("answer"), answer.error?.message ?? describe(answer));
  if (announce) fill(byId("announce"), byId("answer").textContent);
}

function describe(answer) {
  const { view, x, y } = model.picture;
  // Enough digits to tell one pixel from the next.
  const read = (axis, value) => figure(value, Math.ceil(Math.log10(Math.abs(value / (axis.max / 2 - axis.min / 2)) + 1e-3) + 2.3));
  if (view === "leads") return [`With a lead of ${read(x, spot.x)}, a point is answered `, html("b", {}, answer.wrong ? "wrongly" : "correctly"), "."];
  const where = { plane: `At (${read(x, spot.x)}, ${read(y, spot.y)})`, strip: `At ${read(x, spot.x)}` }[view] ?? "With these scores";
  if (!answer.label) return [`${where} there is no answer.`];
  const detail = answer.score !== undefined && html("span", { class: "quiet" }, ` probability ${percent(answer.probability)}, score ${figure(answer.score)}`);
  return [`${where}, ${answer.learner} answers `, html("b", {}, answer.label), detail];
}

const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1], Enter: [0, 0], " ": [0, 0] };

// watchPicture calls refresh whenever the picture must be asked for again.
export function watchPicture(refresh) {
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
  byId("exact").addEventListener("change", refresh);
  byId("learner").addEventListener("change", refresh);
  let pendingRefresh;
  addEventListener("resize", () => {
    clearTimeout(pendingRefresh);
    pendingRefresh = setTimeout(refresh, 150);
  });
}
