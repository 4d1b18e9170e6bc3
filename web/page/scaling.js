// Each device's time against the size of the launch, and the size at which the GPU takes over.

import { byId, checkRadio, dataTable, fill } from "./dom.js";
import { bytes, prefixed, seconds } from "./format.js";
import { logPlot } from "./log-plot.js";
import { extentOf, termsOf } from "./terms.js";

/** @import { Point } from "./log-plot.js" */
/** @import { BreakEven, Device, Kernel } from "./wire.js" */
/** @typedef {"copied" | "resident"} Data */

/** @type {Device[]} */
const DEVICES = ["cpu", "gpu"];
const WHAT_SCALES = "Scalar arguments that give a size grow and shrink with the launch.";

const showPlot = logPlot(byId("scaling-plot", HTMLElement));
const choice = byId("scaling-data", HTMLElement);
/** @type {Data | null} Null follows the launch. */
let chosenData = null;
/** @type {Kernel | null} */
let shown = null;

choice.addEventListener("change", (event) => {
  chosenData = /** @type {Data} */ (/** @type {HTMLInputElement} */ (event.target).value);
  if (shown) showScaling(shown);
});

/** @param {number[]} global */
const workItems = (global) => global.reduce((product, size) => product * size, 1);

/**
 * @param {Kernel} kernel
 * @param {number[]} global
 */
const launchSize = (kernel, global) => `a ${termsOf(kernel).extent.toLowerCase()} of ${extentOf(kernel, global)}`;

/**
 * @param {Kernel} kernel
 * @param {BreakEven} breakEven
 */
function describe(kernel, breakEven) {
  if (breakEven.gpu_wins !== "above") {
    return breakEven.gpu_wins === "always" ? "the GPU wins at every size" : "the GPU does not take over as the launch grows";
  }
  return `the GPU wins from ${launchSize(kernel, breakEven.global)} (${bytes(breakEven.data_bytes)})`;
}

/** @param {Kernel} kernel */
function describeCeiling(kernel) {
  const largest = kernel.break_even.up_to;
  if (!largest) return "";
  const cause = {
    memory: "the data outgrows the GPU's memory",
    grid: "the grid has too many blocks",
    argument: `${largest.argument} overflows`,
    index: "an index overflows",
  }[largest.limit];
  return ` Soon after ${launchSize(kernel, largest.global)}, ${cause}.`;
}

/** @param {Kernel} kernel */
export function showScaling(kernel) {
  if (kernel.launch.resident !== shown?.launch.resident) chosenData = null;
  shown = kernel;
  const data = chosenData ?? (kernel.launch.resident ? "resident" : "copied");
  checkRadio(choice, data);
  const [launches, breakEven] = [kernel.scaling[data], kernel.break_even[data]];
  const devices = DEVICES.filter((device) => launches.some((launch) => launch[device] !== null));

  let note = `With the data ${data}, ${describe(kernel, breakEven)}.${describeCeiling(kernel)} ${WHAT_SCALES}`;
  if (devices.length < 2) {
    const isRuledOut = kernel.mapping.ruled_out.length > 0;
    note = isRuledOut ? "There is no size that both devices can run." : "This platform has no GPU to break even with.";
  }
  byId("scaling-note", HTMLElement).textContent = note;
  const rules = [{ x: workItems(kernel.launch.global), label: "this launch", kind: "launch" }];
  if (breakEven.gpu_wins === "above") rules.push({ x: workItems(breakEven.global), label: "break-even", kind: "break-even" });
  const { items, extent } = termsOf(kernel);
  showPlot({
    description: `Predicted time against ${items}. ${note}`,
    x: { title: items, format: (value) => prefixed(value, "") },
    y: { title: "predicted time", format: seconds },
    series: devices.map((device) => {
      const line = launches.map((launch) => /** @type {Point} */ ([workItems(launch.global), launch[device] ?? 0]));
      return { device, line, marks: line };
    }),
    rules,
    markSize: 2.5,
  });
  const rows = launches.map((launch) => [
    extentOf(kernel, launch.global),
    ...devices.map((device) => (launch[device] === null ? "cannot run" : seconds(launch[device]))),
  ]);
  const headings = [extent, ...devices.map((device) => device.toUpperCase())];
  fill(byId("scaling-table", HTMLElement), [dataTable(headings, rows)]);
}
