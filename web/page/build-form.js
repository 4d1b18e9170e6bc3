// How the source is built: its options, its language and its headers.

import { byId, fill, html, onFilesChosen } from "./dom.js";
import { changeWork, chosenWork } from "./workspace.js";

/** @import { Header } from "./draft.js" */

const section = byId("build", HTMLDetailsElement);
const options = byId("options", HTMLInputElement);
const language = byId("language", HTMLSelectElement);
const headerList = byId("headers", HTMLElement);
let changeListener = () => {};

/** @param {(work: import("./draft.js").Work) => void} edit */
function change(edit) {
  changeWork(edit);
  changeListener();
}

/** @param {Header} header */
function headerFields(header) {
  const name = html("input", { "aria-label": "Header's name", placeholder: "common.h", autocapitalize: "off" });
  name.value = header.name;
  name.addEventListener("input", () => change(() => (header.name = name.value)));
  const text = html("textarea", { "aria-label": "Header's text", placeholder: "Paste its text here", rows: 4, wrap: "off" });
  text.value = header.text;
  text.addEventListener("input", () => change(() => (header.text = text.value)));
  const remove = html("button", { type: "button" }, "Remove");
  remove.addEventListener("click", () => {
    if (header.text && !confirm(`Remove the header ${header.name}?`)) return;
    change((work) => (work.headers = work.headers.filter((other) => other !== header)));
    showHeaders();
  });
  return html("li", {}, name, remove, text);
}

function showHeaders() {
  fill(headerList, chosenWork().headers.map(headerFields));
}

export function showBuild() {
  const work = chosenWork();
  options.value = work.options;
  language.value = work.language;
  showHeaders();
  // What changes the answer stays in sight.
  section.open ||= Boolean(work.options || work.language || work.headers.length > 0);
}

/**
 * Starts a definition, and leaves the caret where its value goes.
 * @param {string} name
 */
export function defineMacro(name) {
  change((work) => (work.options = `${work.options.trim()} -D${name}=`.trim()));
  showBuild();
  options.focus();
}

/**
 * Adds an empty header, and leaves the caret where the user goes on.
 * @param {string} name
 */
export function addHeader(name) {
  change((work) => work.headers.push({ name, text: "" }));
  showBuild();
  const fields = headerList.lastElementChild;
  fields?.querySelector(name ? "textarea" : "input")?.focus();
}

/** @param {Header[]} files */
function addHeaderFiles(files) {
  const isReplaced = (/** @type {Header} */ header) => files.some(({ name }) => name === header.name);
  change((work) => (work.headers = [...work.headers.filter((header) => !isReplaced(header)), ...files]));
  showHeaders();
}

/** @param {() => void} listener */
export function onBuildChange(listener) {
  changeListener = listener;
}

options.addEventListener("input", () => change((work) => (work.options = options.value)));
language.addEventListener("change", () => change((work) => (work.language = language.value)));
byId("add-header", HTMLButtonElement).addEventListener("click", () => addHeader(""));
onFilesChosen(byId("open-headers", HTMLButtonElement), byId("header-files", HTMLInputElement), addHeaderFiles);
