// Failures and the compiler's diagnostics, each beside the field that can mend it.

import { addHeader, defineMacro } from "./build-form.js";
import { byId, fill, html, linkButton } from "./dom.js";
import { markLines, moveCaret } from "./editor.js";
import { phrase, sentence } from "./prose.js";

/** @import { Failure } from "./service.js" */
/** @import { Diagnostic } from "./wire.js" */

/** What the service calls the source of a request. */
const MAIN_FILES = ["source.cl", "source.cu", "source.hip"];
const PASSING_FAILURES = ["unreachable", "busy", "unavailable", "timeout", "time_limit"];
/**
 * The service's message for these repeats the first diagnostic.
 * @type {Record<string, string>}
 */
const HEADLINES = { compile_error: "The source does not compile.", cannot_coarsen: "This rewrite is refused." };
/** @type {Record<string, string>} */
const FIELDS_BY_CODE = { bad_options: "options", bad_platform: "platform" };

const underEditor = byId("problems", HTMLElement);
/** It moves to the field that is at fault. */
const besideField = html("div", { id: "field-problem", class: "wide" });

/** @param {Diagnostic} diagnostic */
const missingMacro = ({ message }) => message.match(/ pass -D (\w+)=/)?.[1];
/** @param {Diagnostic} diagnostic */
const missingHeader = ({ message }) => message.match(/^['`](.+)['`] (?:file|was) not found/)?.[1];

/** @param {Diagnostic} diagnostic */
function remedy(diagnostic) {
  const macro = missingMacro(diagnostic);
  if (macro) return linkButton(`Define ${macro}`, () => defineMacro(macro));
  const header = missingHeader(diagnostic);
  return header ? linkButton(`Add ${header}`, () => addHeader(header)) : null;
}

/** @param {Diagnostic} diagnostic */
function diagnosticItem(diagnostic) {
  const { file, line, column, severity, message } = diagnostic;
  const where = MAIN_FILES.includes(file)
    ? linkButton(`${line}:${column}`, () => moveCaret(line, column))
    : html("span", {}, `${file}:${line}:${column}`);
  const label = html("strong", { class: `severity-${severity}` }, severity);
  return html("li", {}, line > 0 && where, html("span", {}, label, " ", ...phrase(message), " ", remedy(diagnostic)));
}

/** @param {Diagnostic[]} diagnostics */
function diagnosticList(diagnostics) {
  return diagnostics.length > 0 && html("ul", { class: "diagnostics" }, ...diagnostics.map(diagnosticItem));
}

/**
 * @param {Failure} failure
 * @param {() => void} retry
 */
export function failureBox({ code, message, diagnostics }, retry) {
  const headline = (diagnostics.length > 0 && HEADLINES[code]) || message;
  const again = PASSING_FAILURES.includes(code) && linkButton("Try again", retry);
  return html("div", { class: "failure" }, html("p", {}, ...sentence(headline), " ", again), diagnosticList(diagnostics));
}

/**
 * @param {HTMLElement} field
 * @param {HTMLElement} explanation
 */
function markField(field, explanation) {
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", explanation.id);
  field.closest("details")?.toggleAttribute("open", true);
  field.closest("label")?.toggleAttribute("hidden", false);
}

/** @param {Diagnostic[]} diagnostics Of a source that compiled. */
export function showWarnings(diagnostics) {
  for (const field of document.querySelectorAll("main [aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
  besideField.remove();
  fill(underEditor, [diagnosticList(diagnostics)]);
}

/**
 * @param {Failure} failure
 * @param {() => void} retry
 */
export function showFailure(failure, retry) {
  showWarnings([]);
  const box = failureBox(failure, retry);
  const field = document.getElementById(failure.field ?? FIELDS_BY_CODE[failure.code] ?? "");
  if (field) {
    markField(field, besideField);
    field.closest(".row")?.append(fill(besideField, [box]));
  } else {
    fill(underEditor, [box]);
  }

  const errors = failure.diagnostics.filter(({ severity }) => severity === "error");
  const inSource = errors.filter(({ file }) => MAIN_FILES.includes(file));
  markLines(inSource.map(({ line }) => ({ line, kind: "error", label: "error" })));
  // A name in small letters is more often a variable that is still being typed.
  if (errors.some((error) => /^[A-Z_]/.test(missingMacro(error) ?? ""))) markField(byId("options", HTMLElement), underEditor);
}
