// The two decisions, and what they rest on.

import { byId, fill, html } from "./dom.js";
import { bytes, digits, percent, prefixed, seconds, sizes } from "./format.js";
import { termsOf } from "./terms.js";

/** @import { Kernel, Platform } from "./wire.js" */

/** @param {Kernel} kernel */
function deviceReason({ gpu, mapping }) {
  if (mapping.device === "none") return "no device can run this launch";
  const [other] = mapping.ruled_out;
  if (other) return `the ${other.device.toUpperCase()} cannot run this launch`;
  if (!gpu || mapping.gpu_speedup === null) return "the only device";
  const ratio = mapping.device === "gpu" ? mapping.gpu_speedup : 1 / mapping.gpu_speedup;
  return `${percent(mapping.confidence)} sure, about ${digits(ratio)}× as fast`;
}

/** @param {Kernel} kernel */
function factorReason(kernel) {
  const { factor, dimension, speedups, by_hand } = kernel.coarsening;
  if (factor === 1) return "leave the kernel as it is";
  const gain = `about ${speedups[factor].toFixed(2)}× as fast on the ${kernel.gpu ? "GPU" : "CPU"}`;
  return `along ${termsOf(kernel).axes[dimension]}, ${gain}${by_hand ? "; apply it by hand" : ""}`;
}

/** @param {Kernel["launch"]} launch */
const launchSizes = ({ global, local, grid, block }) =>
  grid && block ? `grid ${sizes(grid)}, block ${sizes(block)}` : `global ${sizes(global)}, local ${sizes(local)}`;

/** @param {string | null} platform */
const basis = (platform) => (platform ? `Learned from measurements on ${platform}` : "From the estimate alone");

/**
 * @param {string} kind
 * @param {{label: string, value: string, reason: string, note: string}} texts
 */
const decision = (kind, { label, value, reason, note }) =>
  html(
    "div",
    { class: `decision ${kind}` },
    html("h2", {}, `${label} `, html("strong", {}, value)),
    html("p", {}, reason),
    html("p", { class: "note" }, note),
  );

/**
 * @param {Kernel} kernel
 * @param {Platform} platform
 */
function facts({ name, launch, workload, buffers, cpu, gpu, assumptions }, platform) {
  const { transfer, cpu_transfer } = workload.seconds;
  const copies = (/** @type {number} */ time) => (time > 0 ? ` + ${seconds(time)} of copies` : "");
  const cannotRun = (/** @type {string | null} */ device) => device && `${device} cannot run this launch`;
  const data = `${bytes(launch.data_bytes)} ${launch.resident ? "resident" : "copied"}`;
  const traffic = `${bytes(workload.global_read_bytes)} read, ${bytes(workload.global_write_bytes)} written`;
  const rows = {
    Launch: `${name}, ${launchSizes(launch)}, ${data}`,
    Work: `${prefixed(workload.flops, "flop")}, ${traffic}`,
    Buffers: buffers.map((buffer) => `${buffer.name} ${bytes(buffer.bytes)} ${buffer.direction}`).join(", "),
    "CPU estimate": cpu
      ? `${seconds(workload.seconds.cpu ?? 0)}${copies(cpu_transfer)} on ${platform.cpu}, limited by ${cpu.bottleneck}`
      : cannotRun(platform.cpu),
    "GPU estimate": gpu
      ? `${seconds(workload.seconds.gpu ?? 0)}${copies(transfer)} on ${platform.gpu}, limited by ${gpu.bottleneck}`
      : cannotRun(platform.gpu),
    Assumed: assumptions.length > 0 && html("ul", { class: "assumed" }, ...assumptions.map((text) => html("li", {}, text))),
  };
  const pairs = Object.entries(rows).flatMap(([term, value]) => (value ? [html("dt", {}, term), html("dd", {}, value)] : []));
  return html("dl", {}, ...pairs);
}

/**
 * @param {Kernel} kernel
 * @param {Platform} platform
 */
export function showVerdict(kernel, platform) {
  const { mapping, coarsening } = kernel;
  const device = decision(mapping.device, {
    label: mapping.device === "none" ? "Runs" : "Run on the",
    value: mapping.device === "none" ? "nowhere" : mapping.device.toUpperCase(),
    reason: deviceReason(kernel),
    note: kernel.cpu && kernel.gpu ? basis(mapping.learned_on) : "",
  });
  const factor = decision("factor", {
    label: "Coarsen",
    value: `×${coarsening.factor}`,
    reason: factorReason(kernel),
    note: basis(coarsening.learned_on),
  });
  fill(byId("verdict", HTMLElement), [
    html("div", { class: "decisions" }, device, factor),
    ...kernel.warnings.map((text) => html("p", { class: "notice" }, html("strong", {}, "Warning: "), text)),
    facts(kernel, platform),
  ]);
}

/** @param {Kernel} kernel */
export const verdictInBrief = ({ name, mapping, coarsening }) =>
  mapping.device === "none"
    ? `${name}: no device can run this launch`
    : `${name}: ${mapping.device.toUpperCase()}, coarsen ×${coarsening.factor}`;
