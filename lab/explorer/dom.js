// Building the page. Text only ever enters it as text nodes, so no name can become markup.

export const $ = (id) => document.getElementById(id);

function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const h = (tag, attributes = {}, ...children) =>
  dress(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const whole = (number) => number.toLocaleString("en-US");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const note = (...children) => h("p", { class: "note" }, children);

export function brief(value, digits = 4) {
  if (typeof value !== "number") return String(value ?? "");
  return Math.abs(value) >= 10 ** (digits - 1) ? whole(Math.round(value)) : String(Number(value.toPrecision(digits)));
}

/** A number is rounded to be read, and is exact under the pointer. */
export const cell = (value, text = brief(value)) =>
  h("td", typeof value === "number" ? { class: "number", title: value } : {}, text);

/** `numeric` says which headings stand over numbers. */
export const table = (columns, rows, numeric = () => false) =>
  h("table", {},
    h("thead", {}, h("tr", {}, columns.map((name, at) => h("th", { class: numeric(at) && "number" }, name)))),
    h("tbody", {}, rows));

export const numbersIn = (rows) => (at) => rows.some((row) => typeof row[at] === "number");

export function pager(page, pages, turn) {
  const button = (text, to, label) =>
    h("button", { disabled: to < 1 || to > pages, "aria-label": label, onclick: () => turn(to) }, text);
  return pages > 1 && h("span", { class: "pager" },
    button("‹", page - 1, "Previous page"), `${whole(page)} of ${whole(pages)}`, button("›", page + 1, "Next page"));
}

/** A word keeps its colour everywhere, so that agreement can be seen. */
export function colourOf(word) {
  let hash = 2166136261;
  for (const letter of word) hash = Math.imul(hash ^ letter.codePointAt(0), 16777619) >>> 0;
  return `hsl(${(hash >>> 8) % 360} 70% ${78 + 5 * (hash % 3)}%)`;
}
