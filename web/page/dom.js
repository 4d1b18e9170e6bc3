// Makes elements. A string child always becomes text, so nothing from a source or a message can be markup.

/**
 * @typedef {Node | string | null | false} Child
 * @typedef {Record<string, string | number>} Attributes
 */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * @template {HTMLElement} E
 * @param {string} id
 * @param {new () => E} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`index.html has no ${type.name} #${id}`);
  return element;
}

/**
 * A button that looks like a link.
 * @param {string} text
 * @param {() => void} action
 */
export function linkButton(text, action) {
  const button = html("button", { type: "button", class: "link" }, text);
  button.addEventListener("click", action);
  return button;
}

/**
 * A table whose first row and first column are headings.
 * @param {string[]} headings
 * @param {string[][]} rows
 */
export function dataTable(headings, rows) {
  const row = (/** @type {string[]} */ [first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), ...rest.map((cell) => html("td", {}, cell)));
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", { class: "data" }, html("thead", {}, head), html("tbody", {}, ...rows.map(row)));
}

/**
 * A list of terms, without those that have no value.
 * @param {Record<string, Child>} values
 */
export function definitions(values) {
  const pairs = Object.entries(values).flatMap(([term, value]) => (value ? [html("dt", {}, term), html("dd", {}, value)] : []));
  return html("dl", {}, ...pairs);
}

/**
 * Makes a button stand for a hidden file input.
 * @param {HTMLButtonElement} button
 * @param {HTMLInputElement} input
 * @param {(files: {name: string, text: string}[]) => void} listener
 */
export function onFilesChosen(button, input, listener) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", async () => {
    const files = await Promise.all([...(input.files ?? [])].map(async (file) => ({ name: file.name, text: await file.text() })));
    // Or the same file, changed on disk, could not be opened again.
    input.value = "";
    if (files.length > 0) listener(files);
  });
}

/**
 * @param {HTMLElement} group
 * @param {string} value
 */
export function checkRadio(group, value) {
  for (const radio of group.querySelectorAll("input")) radio.checked = radio.value === value;
}
