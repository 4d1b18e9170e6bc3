// The decisions, the predicted times, and what they rest on.

import { byId, definitions, fill, html } from "./dom.js";
import { bytes, digits, interval, percent, prefixed, seconds, sizes } from "./format.js";
import { phrase } from "./prose.js";
import { termsOf } from "./terms.js";

/** @import { Device, Kernel, Platform, Time } from "./wire.js" */

/** @param {Time} time */
const withCopies = (time) => time.seconds + time.copies;

/** @param {Kernel} kernel */
function deviceReason({ mapping, time: { cpu, gpu } }) {
  if (mapping.device === "none") return "no device can run this launch";
  const [other] = mapping.ruled_out;
  if (other) return `the ${other.device.toUpperCase()} cannot run this launch`;
  if (!cpu || !gpu || mapping.gpu_speedup === null) return "the only device";
  const ratio = mapping.device === "gpu" ? mapping.gpu_speedup : 1 / mapping.gpu_speedup;
  const reason = `${percent(mapping.confidence)} sure, about ${digits(ratio)}× as fast`;
  if (cpu.copies === 0 && gpu.copies === 0) return reason;
  // The times in the table leave the copies out, and so may favour the other device.
  const [faster, slower] = (mapping.device === "gpu" ? [gpu, cpu] : [cpu, gpu]).map(withCopies);
  return `${reason}: ${seconds(faster)} against ${seconds(slower)} with the copies`;
}

/** @param {Kernel} kernel */
function factorReason(kernel) {
  const { device, factor, dimension, speedups, by_hand } = kernel.coarsening;
  if (factor === 1) return "leave the kernel as it is";
  const gain = `about ${speedups[factor].toFixed(2)}× as fast on the ${device.toUpperCase()}`;
  return `along ${termsOf(kernel).axes[dimension]}, ${gain}${by_hand ? "; apply it by hand" : ""}`;
}

/** @param {Kernel["launch"]} launch */
const launchSizes = ({ global, local, grid, block }) =>
  grid && block ? `grid ${sizes(grid)}, block ${sizes(block)}` : `global ${sizes(global)}, local ${sizes(local)}`;

/**
 * @param {string} kind
 * @param {{label: string, value: string, reason: string}} texts
 */
const decision = (kind, { label, value, reason }) =>
  html("div", { class: `decision ${kind}` }, html("h2", {}, `${label} `, html("strong", {}, value)), html("p", {}, reason));

/** @param {Kernel} kernel */
function groupReason({ work_group: group, launch }) {
  if (group.fixed) return "as it is, since the results may depend on it";
  if (group.size.join() === launch.local.join()) return "as it is, since no other is clearly faster";
  return `about ${group.speedup.toFixed(2)}× as fast as ${sizes(launch.local)} on the ${group.device.toUpperCase()}`;
}

/** @param {Kernel} kernel */
function decisions(kernel) {
  const { mapping, coarsening } = kernel;
  const device = decision(mapping.device, {
    label: mapping.device === "none" ? "Runs" : "Run on the",
    value: mapping.device === "none" ? "nowhere" : mapping.device.toUpperCase(),
    reason: deviceReason(kernel),
  });
  const group = decision("group", { label: termsOf(kernel).group, value: sizes(kernel.work_group.size), reason: groupReason(kernel) });
  const factor = decision("factor", { label: "Coarsen", value: `×${coarsening.factor}`, reason: factorReason(kernel) });
  return html("div", { class: "decisions" }, ...(mapping.device === "none" ? [device] : [device, group, factor]));
}

/**
 * @param {Kernel} kernel
 * @param {Device} device
 * @param {string} name
 */
function timeRow(kernel, device, name) {
  const time = kernel.time[device];
  const cells = time
    ? [
        html("td", { class: "time" }, seconds(time.seconds)),
        html("td", {}, interval(time)),
        html("td", {}, time.copies > 0 ? `+\u00a0${seconds(time.copies)}` : "none"),
        html("td", {}, kernel[device]?.bottleneck ?? ""),
      ]
    : [html("td", { colspan: 4 }, "cannot run this launch")];
  return html("tr", { class: device }, html("th", { scope: "row" }, html("strong", {}, device.toUpperCase()), ` ${name}`), ...cells);
}

/**
 * @param {Kernel} kernel
 * @param {Platform} platform
 */
function times(kernel, { cpu, gpu }) {
  const headings = ["Device", "Time", "4 in 5 real times", "Copies", "Limited by"];
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  const body = html("tbody", {}, gpu && timeRow(kernel, "gpu", gpu), timeRow(kernel, "cpu", cpu));
  return html("table", { id: "times" }, html("thead", {}, head), body);
}

/** @param {Kernel} kernel */
function occupancy(kernel) {
  if (!kernel.resources) return null;
  const { occupancy: share, registers, local_bytes: local, spilled_bytes: spilled, limit } = kernel.resources;
  const { groupMemory } = termsOf(kernel);
  const cause = { warps: "", groups: "its small groups", registers: "registers", local_memory: groupMemory }[limit];
  const needs = [
    `${registers} registers`,
    local > 0 && `${bytes(local)} of ${groupMemory}`,
    spilled > 0 && `${bytes(spilled)} spilled`,
  ];
  const meter = html("meter", { value: share, "aria-hidden": "true" });
  return html("span", {}, meter, ` ${percent(share)}, with ${needs.filter(Boolean).join(", ")}`, cause && `; limited by ${cause}`);
}

/** @param {Kernel} kernel */
function facts(kernel) {
  const { name, launch, workload, buffers, assumptions } = kernel;
  const data = `${bytes(launch.data_bytes)} ${launch.resident ? "resident" : "copied"}`;
  const traffic = `${bytes(workload.global_read_bytes)} read, ${bytes(workload.global_write_bytes)} written`;
  const assumed = assumptions.map((text) => html("li", {}, ...phrase(text)));
  return definitions({
    Launch: `${name}, ${launchSizes(launch)}, ${data}`,
    Work: `${prefixed(workload.flops, "flop")}, ${traffic}`,
    Buffers: buffers.map((buffer) => `${buffer.name} ${bytes(buffer.bytes)} ${buffer.direction}`).join(", "),
    Occupancy: occupancy(kernel),
    Assumed: assumed.length > 0 && html("ul", { class: "assumed" }, ...assumed),
  });
}

/**
 * @param {Kernel} kernel
 * @param {Platform} platform
 */
export function showVerdict(kernel, platform) {
  const warnings = kernel.warnings.map((text) => html("p", { class: "notice" }, html("strong", {}, "Warning: "), ...phrase(text)));
  fill(byId("verdict", HTMLElement), [decisions(kernel), times(kernel, platform), ...warnings, facts(kernel)]);
}

/** @param {Kernel} kernel */
export function verdictInBrief({ name, mapping: { device }, time }) {
  const advised = device !== "none" && time[device];
  if (!advised) return `${name}: no device can run this launch`;
  const copies = advised.copies > 0 ? `, and ${seconds(advised.copies)} of copies` : "";
  return `${name}: ${seconds(advised.seconds)} on the ${device.toUpperCase()}${copies}`;
}
