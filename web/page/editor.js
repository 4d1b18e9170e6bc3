// The editor: a text area with coloured syntax, and marks beside its lines.

import "./markup-policy.js";
import { byId } from "./dom.js";
import { createEditor, languages } from "./prism-code-editor.js";

/** @typedef {{line: number, kind: "error" | "finding", label: string}} Mark */

/** Each edit colours the whole text again, so typing in a longer one would lag. */
const MAX_COLOURED_CHARACTERS = 100_000;
const CUDA_WORDS = /\b__(?:global|device|host|shared|constant|managed|restrict|forceinline|launch_bounds)__\b/;
const CUDA_VARIABLES = /\b(?:threadIdx|blockIdx|blockDim|gridDim|warpSize)\b/;

const cppKeywords = /** @type {RegExp} */ (languages.cpp.keyword);
languages.cuda = { ...languages.cpp, keyword: [CUDA_WORDS, cppKeywords], constant: CUDA_VARIABLES };

const editor = createEditor(byId("editor", HTMLElement), { tabSize: 4, wordWrap: true });
const area = editor.textarea;
area.id = "source";
area.placeholder = "Paste an OpenCL, CUDA or HIP kernel here";
area.setAttribute("aria-labelledby", "source-title");
let grammar = "opencl";
let frame = 0;
/** @type {HTMLElement[]} */
let markedLines = [];
/** @type {(source: string) => void} */
let editListener = () => {};

/** @param {string} source */
const grammarFor = (source) => (source.length > MAX_COLOURED_CHARACTERS ? "text" : grammar);

function redraw() {
  const language = grammarFor(area.value);
  if (language === editor.options.language) editor.update();
  else editor.setOptions({ language });
}

/**
 * Inserted text can raise an event for each of its lines, so the component hears of them once a frame.
 * @param {Event} event
 */
function followInput(event) {
  event.stopPropagation();
  markLines([]);
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(redraw);
  editListener(area.value);
}

editor.container.addEventListener("input", followInput, { capture: true });

/** @param {string} source */
export function replaceSource(source) {
  markLines([]);
  area.value = source;
  area.setSelectionRange(0, 0);
  redraw();
  editor.container.scrollTo(0, 0);
}

/** @param {(source: string) => void} listener */
export function onEdit(listener) {
  editListener = listener;
}

/** @param {string | undefined} language As the service names it, which is not at all for OpenCL. */
export function colourAs(language) {
  grammar = language ? "cuda" : "opencl";
  editor.setOptions({ language: grammarFor(area.value) });
}

/** @param {Mark[]} marks Of several on one line, the first counts. */
export function markLines(marks) {
  for (const element of markedLines) {
    delete element.dataset.mark;
    delete element.dataset.label;
  }
  markedLines = [];
  for (const { line, kind, label } of marks) {
    const element = editor.lines[line];
    if (line < 1 || !element || element.dataset.mark) continue;
    element.dataset.mark = kind;
    element.dataset.label = label;
    markedLines.push(element);
  }
}

/**
 * @param {number} line From 1.
 * @param {number} column From 1, in characters, where the text area counts UTF-16 units.
 */
export function moveCaret(line, column) {
  const lines = area.value.split("\n");
  const lineStart = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  const offset = lineStart + [...(lines[line - 1] ?? "")].slice(0, Math.max(column - 1, 0)).join("").length;
  area.setSelectionRange(offset, offset);
  area.focus({ preventScroll: true });
  const { container } = editor;
  container.scrollTop = (editor.lines[line]?.offsetTop ?? 0) - container.clientHeight / 2;
  container.scrollIntoView({ block: "nearest" });
}
