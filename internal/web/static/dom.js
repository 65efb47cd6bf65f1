// Everything on the page is built here from text nodes, never from markup, so
// a user's label or feature name can only ever be text.

export const byId = (id) => document.getElementById(id);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy forbids a style attribute, but not this.
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// fill leaves an element alone if its content is the same, which keeps the
// reader's selection and spares a repaint.
export function fill(element, ...children) {
  const fresh = build(element.cloneNode(false), {}, children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

// fillList gives a list an item for each value. An item that stays is kept, and with it the
// reader's place and focus. make builds a new item, and update brings any up to date.
export function fillList(list, values, keyOf, make, update) {
  const keys = new Set(values.map(keyOf));
  const kept = new Map();
  for (const item of [...list.children]) {
    if (keys.has(item.dataset.key)) kept.set(item.dataset.key, item);
    else item.remove();
  }
  values.forEach((value, i) => {
    const item = kept.get(keyOf(value)) ?? html("li", { "data-key": keyOf(value) }, make(value));
    if (list.children[i] !== item) list.insertBefore(item, list.children[i] ?? null);
    update(item, value);
  });
}

// markScrolling says of each box that scrolls sideways whether it hides anything, and whether more is to come.
export function markScrolling() {
  for (const box of document.querySelectorAll(".scrolls")) {
    box.classList.toggle("wide", box.scrollWidth > box.clientWidth + 1);
    box.classList.toggle("goes-on", box.scrollWidth - box.scrollLeft > box.clientWidth + 1);
  }
}

export const quiet = (...children) => html("p", { class: "quiet" }, ...children);
export const notes = (list = []) => list.map((note) => html("p", {}, `Note: ${note}.`));
// named shows a user's text in its own direction, breaks it between its parts, and gives it whole under the pointer.
export const named = ({ full, short = full }) => html("bdi", { title: full }, short.split(/(?<=[=_])/).map((part) => [part, html("wbr")]));

export function table(kind, heads, rows) {
  const row = ([first, ...rest]) => html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell)));
  return html("table", { class: kind }, html("thead", {}, html("tr", {}, heads.map((text) => html("th", { scope: "col" }, text)))), html("tbody", {}, rows.map(row)));
}

const exact = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const whole = (n) => exact.format(n);
export const brief = (n) => (n < 100_000 ? exact.format(Math.round(n)) : compact.format(n));
export const counted = (n, one, many = one + "s") => `${whole(n)} ${n === 1 ? one : many}`;
export const percent = (share) => (100 * share).toFixed(1) + "%";
// A novelty keeps the digits that tell it from 1.
export const novelty = (share) => String(Number(share.toFixed(Math.min(Math.ceil(-Math.log10(1 - share)) + 1, 12))));
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

export function figure(x, digits = 3) {
  const rounded = Number(x.toPrecision(Math.min(Math.max(digits, 1), 17)));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 10 ** Math.max(6, digits));
  return (plain ? String(rounded) : rounded.toExponential()).replace("e+", "e").replaceAll("-", "−");
}
