// The source, coloured by each line's share of the time, with its loops, accesses and findings.

import { byId, checkRadio, fill, html } from "./dom.js";
import { bytes, digits, gain, percent, place, whole } from "./format.js";
import { phrase } from "./prose.js";

/** @import { Access, Device, Finding, Kernel, Place } from "./wire.js" */
/** @typedef {Place & {shares?: Record<Device, number>, notes: Set<string>, findings: Finding[]}} Remarks */

/** Lines this near to one with a remark are shown, and the others are folded. */
const CONTEXT = 6;
const MAX_ROWS = 1000;

const listing = byId("listing", HTMLElement);
const choice = byId("cost-device", HTMLElement);
/** @type {Device | null} Null follows the verdict. */
let chosenDevice = null;
let redraw = () => {};

choice.addEventListener("change", (event) => {
  chosenDevice = /** @type {Device} */ (/** @type {HTMLInputElement} */ (event.target).value);
  redraw();
});

/** @param {Access} access */
function describeAccess({ buffer, pattern, stride_bytes: stride, read_bytes: read, write_bytes: written }) {
  const how = pattern === "strided" && stride ? `strided by ${bytes(Math.abs(stride))}` : pattern;
  const traffic = [read > 0 && `${bytes(read)} read`, written > 0 && `${bytes(written)} written`];
  return [`${buffer ?? "array"}: ${how}`, ...traffic].filter(Boolean).join(", ");
}

/** @param {Kernel} kernel */
function remarksByPlace(kernel) {
  /** @type {Map<string, Remarks>} */
  const remarks = new Map();
  const at = (/** @type {Place} */ where) => {
    const known = remarks.get(place(where)) ?? { file: where.file, line: where.line, notes: new Set(), findings: [] };
    remarks.set(place(where), known);
    return known;
  };
  at(kernel);
  for (const shares of kernel.lines) at(shares).shares = shares;
  for (const loop of kernel.workload.loops) {
    at(loop).notes.add(`${loop.trips < 1000 ? digits(loop.trips) : whole(Math.round(loop.trips))} trips, ${loop.basis}`);
  }
  for (const access of kernel.accesses) at(access).notes.add(describeAccess(access));
  for (const finding of kernel.findings) at(finding).findings.push(finding);
  return remarks;
}

/**
 * The places to list, in order. A `#line` directive can put a remark where the source has no text.
 * @param {Remarks[]} remarks
 * @param {number} lineCount
 * @returns {Place[]}
 */
function placesToList(remarks, lineCount) {
  const inSource = (/** @type {Place} */ { file, line }) => !file && line >= 1 && line <= lineCount;
  /** @type {Set<number>} */
  const near = new Set();
  for (const { line } of remarks.filter(inSource)) {
    for (let other = Math.max(line - CONTEXT, 1); other <= Math.min(line + CONTEXT, lineCount); other++) near.add(other);
  }
  return [...[...near].sort((a, b) => a - b).map((line) => ({ line })), ...remarks.filter((found) => !inSource(found))];
}

/**
 * @param {Place & Partial<Remarks>} remarks
 * @param {string} text
 * @param {Device[]} devices
 * @param {Device} coloured
 */
function lineRow({ file, line, shares, notes, findings = [] }, text, devices, coloured) {
  const tags = [...(notes ?? [])].map((note) => html("li", {}, note));
  for (const { speedup, message } of findings) {
    tags.push(html("li", { class: "finding" }, html("strong", {}, gain(speedup)), " ", ...phrase(message)));
  }
  const row = html(
    "tr",
    {},
    ...devices.map((device) => html("td", { class: "share" }, shares?.[device] ? percent(shares[device]) : "")),
    html("th", { scope: "row" }, file ? `${file}:${line}` : String(line)),
    html("td", {}, html("code", {}, text), tags.length > 0 && fill(html("ul", { class: "tags" }), tags)),
  );
  // The root keeps a line with a tenth of the time visible beside one with the rest.
  row.style.setProperty("--heat", Math.sqrt(shares?.[coloured] ?? 0).toFixed(2));
  return row;
}

/**
 * @param {Kernel} kernel
 * @param {string} source
 */
export function showCosts(kernel, source) {
  redraw = () => showCosts(kernel, source);
  const devices = /** @type {Device[]} */ (["cpu", "gpu"]).filter((device) => kernel[device]);
  const advised = kernel.mapping.device === "gpu" ? "gpu" : "cpu";
  const coloured = devices.length > 1 ? (chosenDevice ?? advised) : advised;
  checkRadio(choice, coloured);
  choice.hidden = devices.length < 2;

  const texts = source.trimEnd().split("\n");
  const remarks = remarksByPlace(kernel);
  const places = placesToList([...remarks.values()], texts.length);
  const fold = (/** @type {string} */ text) => html("tr", { class: "fold" }, html("td", { colspan: devices.length + 2 }, text));
  const rows = places.slice(0, MAX_ROWS).flatMap((where, index) => {
    const skipped = where.file ? 0 : where.line - (places[index - 1]?.line ?? 0) - 1;
    const text = where.file ? "" : (texts[where.line - 1] ?? "");
    const row = lineRow(remarks.get(place(where)) ?? where, text, devices, coloured);
    return skipped > 0 ? [fold(`⋯ ${whole(skipped)} ${skipped === 1 ? "line" : "lines"} with no cost`), row] : [row];
  });
  if (places.length > MAX_ROWS) rows.unshift(fold(`Only the first ${whole(MAX_ROWS)} of ${whole(places.length)} lines are listed.`));

  const headings = [...devices.map((device) => device.toUpperCase()), "Line", "Source"];
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  fill(listing, [html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows))]);
}
