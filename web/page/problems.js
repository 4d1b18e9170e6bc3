// Failures, and the compiler's diagnostics.

import { html, linkButton } from "./dom.js";
import { moveCaret } from "./editor.js";

/** @import { Diagnostic } from "./wire.js" */

/** What the service calls the body of a request. */
const MAIN_FILES = ["source.cl", "source.cu", "source.hip"];
const PASSING_FAILURES = ["unreachable", "busy", "unavailable", "timeout"];

/** @param {Diagnostic} diagnostic */
function diagnosticItem({ file, line, column, severity, message }) {
  const where =
    MAIN_FILES.includes(file)
      ? linkButton(`${line}:${column}`, () => moveCaret(line, column))
      : html("span", {}, `${file}:${line}:${column}`);
  const text = html("span", {}, html("strong", { class: `severity-${severity}` }, severity), " ", message);
  return html("li", {}, line > 0 && where, text);
}

/** @param {Diagnostic[]} diagnostics */
export function diagnosticList(diagnostics) {
  return diagnostics.length > 0 && html("ul", { class: "diagnostics" }, ...diagnostics.map(diagnosticItem));
}

/**
 * @param {import("./service.js").Failure} failure
 * @param {() => void} retry
 */
export function failureBox({ code, message, diagnostics }, retry) {
  // The service's message repeats the first diagnostic.
  /** @type {Record<string, string>} */
  const headlines = { compile_error: "The source does not compile.", cannot_coarsen: "This rewrite is refused." };
  const headline = (diagnostics.length > 0 && headlines[code]) || message.replace(/^./, (first) => first.toUpperCase());
  const again = PASSING_FAILURES.includes(code) && linkButton("Try again", retry);
  return html("div", { class: "failure" }, html("p", {}, headline, " ", again), diagnosticList(diagnostics));
}
