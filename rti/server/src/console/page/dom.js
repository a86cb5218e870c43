// Builds the page from nodes. Nothing is ever parsed as markup, so names from federates stay text.

/** @typedef {Node | string} Child */
/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {{element: Element, refresh: () => Promise<void>}} View */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {string} otherwise What stands in its place if there are no rows.
 * @param {Attributes} attributes
 */
export function table(headings, rows, otherwise, attributes = {}) {
  if (rows.length === 0) return html("p", { class: "faint" }, otherwise);
  const head = html("tr", {}, ...headings.map((it) => html("th", {}, it)));
  return html("table", attributes, head, ...rows.map((row) => html("tr", {}, ...row.map((it) => html("td", {}, it)))));
}

/**
 * What it does is in its attributes, so that it stays right when `show` reuses it.
 * @param {string} text
 * @param {string} act
 * @param {string} subject
 */
export function order(text, act, subject) {
  return html("button", { "data-act": act, "data-subject": subject, "aria-label": `${text} ${subject}` }, text);
}

/**
 * Changes only what differs, so that a click, the focus and a selection outlast a refresh.
 * @param {Node} parent
 * @param {...Node} children
 */
export function show(parent, ...children) {
  for (const [index, child] of children.entries()) {
    const old = parent.childNodes[index];
    if (!old) parent.appendChild(child);
    else if (old.isEqualNode(child)) continue;
    else if (old instanceof Element && old.cloneNode().isEqualNode(child.cloneNode())) show(old, ...child.childNodes);
    else old.replaceWith(child);
  }
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * Keeps the choice if it is still on offer.
 * @param {HTMLSelectElement} select
 * @param {[string, string][]} options Each one's value and text.
 * @param {string} [fallback]
 */
export function offer(select, options, fallback = options[0]?.[0] ?? "") {
  const chosen = options.some(([value]) => value === select.value) ? select.value : fallback;
  show(select, ...options.map(([value, text]) => html("option", { value }, text)));
  select.value = chosen;
}

/** @param {string} path */
export function withoutRoot(path) {
  return path.slice(path.indexOf(".") + 1);
}
