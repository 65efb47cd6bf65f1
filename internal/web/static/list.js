// The list of models, and its search.
import { brief, byId, counted, fill, fillList, html, percent, whole } from "./dom.js";

const [list, search] = [byId("models"), byId("search")];
const links = () => [...list.querySelectorAll("a")];
let listed = ""; // the search that the list answers
let openFirst = false; // Enter was pressed, and the list is yet to answer

// The list is one stop for Tab, and the arrow keys move within it.
function makeTabStop(stop) {
  for (const link of links()) link.tabIndex = link === stop ? 0 : -1;
}

export function showModels({ models, matches, status }, open, searched) {
  const make = (m) => html("a", { href: "#" + m.model }, html("b", {}, m.model), html("span"), html("small"));
  fillList(list, models, (m) => m.model, make, ({ firstChild: link }, m) => {
    link.ariaCurrent = m.model === open ? "page" : null;
    fill(link.children[1], m.scored ? percent(m.recent_accuracy) : "–");
    fill(link.children[2], `${brief(m.seen)} ${m.seen === 1 ? "point" : "points"} · ${m.members ? counted(m.members, "model") : m.champion || "novelty"}`);
  });
  search.hidden = status.models <= 8 && !models.some((m) => m.members) && !search.value;
  fill(byId("model-count"), whole(status.models));
  fill(byId("unlisted"), matches > models.length ? `${whole(matches - models.length)} more; search to find them.` : matches ? "" : "None matches.");

  const current = list.querySelector("[aria-current]");
  if (searched !== listed) list.scrollTo(0, 0);
  else if (current && list.dataset.current !== current.hash) reveal(current);
  [listed, list.dataset.current] = [searched, current?.hash];
  if (!list.contains(document.activeElement)) makeTabStop(current ?? links()[0]);
  if (openFirst) {
    openFirst = false;
    links()[0]?.click();
  }
}

// reveal scrolls the list to a link, and leaves the page where it is.
function reveal(link) {
  const [box, item] = [list.getBoundingClientRect(), link.getBoundingClientRect()];
  const beyond = (start, end) => Math.min(item[start] - box[start], 0) + Math.max(item[end] - box[end], 0);
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

const steps = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity };

// watchList calls refresh whenever the list must be asked for again.
export function watchList(refresh) {
  search.addEventListener("input", () => {
    openFirst = false;
    refresh();
  });
  search.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    openFirst = true;
    refresh();
  });
  list.addEventListener("focusin", (event) => makeTabStop(event.target));
  list.addEventListener("keydown", (event) => {
    if (!steps[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    const all = links();
    all[Math.min(Math.max(all.indexOf(event.target) + steps[event.key], 0), all.length - 1)].focus();
  });
}
