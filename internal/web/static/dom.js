// Everything on the page is built here from text nodes, never from markup, so
// a user's label or feature name can only ever be text.

export const byId = (id) => document.getElementById(id);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy forbids a style attribute, but not this.
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== false));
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

const exact = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const whole = (n) => exact.format(n);
export const brief = (n) => (n < 100_000 ? exact.format(Math.round(n)) : compact.format(n));
export const counted = (n, one, many = one + "s") => `${whole(n)} ${n === 1 ? one : many}`;
export const percent = (share) => (100 * share).toFixed(1) + "%";
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

export function figure(x, digits = 3) {
  const rounded = Number(x.toPrecision(Math.min(Math.max(digits, 1), 17)));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 10 ** Math.max(6, digits));
  return (plain ? String(rounded) : rounded.toExponential()).replace("e+", "e").replaceAll("-", "−");
}
