// What slows the kernel down, each with its line, its gain and what to change.

import { byId, fill, html, linkButton } from "./dom.js";
import { markLines, moveCaret } from "./editor.js";
import { gain, place } from "./format.js";
import { sentence } from "./prose.js";

/** @import { Finding, Kernel } from "./wire.js" */

/**
 * @param {Finding} finding
 * @param {string[]} lines Of the source.
 */
function findingItem(finding, lines) {
  const { file, line, message, fix, speedup } = finding;
  const text = file ? "" : (lines[line - 1] ?? "");
  const column = text.search(/\S/) + 1;
  const where = file ? html("span", {}, place(finding)) : linkButton(place(finding), () => moveCaret(line, column));
  return html(
    "li",
    {},
    html("strong", { class: "gain", title: "How much faster the kernel would be without it" }, gain(speedup)),
    html(
      "div",
      {},
      html("p", { class: "excerpt" }, where, html("code", {}, text.trim())),
      html("p", {}, ...sentence(message)),
      html("p", { class: "fix" }, ...sentence(fix)),
    ),
  );
}

/**
 * @param {Kernel} kernel
 * @param {string} source
 */
export function showFindings({ findings }, source) {
  const lines = source.split("\n");
  const items = findings.map((finding) => findingItem(finding, lines));
  fill(byId("finding-list", HTMLElement), items);
  byId("no-findings", HTMLElement).hidden = findings.length > 0;
  const inSource = findings.filter(({ file }) => !file);
  markLines(inSource.map(({ line, speedup }) => ({ line, kind: "finding", label: gain(speedup) })));
}
