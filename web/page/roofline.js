// Each device's roof, and where the launch stands beneath it.

import { byId, dataTable, fill } from "./dom.js";
import { digits, prefixed } from "./format.js";
import { logPlot } from "./log-plot.js";

/** @import { Point, Series } from "./log-plot.js" */

const showPlot = logPlot(byId("roofline-plot", HTMLElement));

/** @param {import("./wire.js").Kernel} kernel */
export function showRoofline(kernel) {
  const intensity = kernel.arithmetic_intensity;
  const roofs = /** @type {const} */ (["cpu", "gpu"]).flatMap((device) => {
    const roof = kernel[device]?.roofline;
    return roof ? [{ device, name: device.toUpperCase(), ridge: roof.peak_flops / roof.bandwidth, ...roof }] : [];
  });
  const landmarks = [...roofs.map(({ ridge }) => ridge), intensity || 1].filter((value) => value > 0);
  const from = 10 ** Math.floor(Math.log10(Math.min(...landmarks) / 2));
  const to = 10 ** Math.ceil(Math.log10(Math.max(...landmarks) * 2)) * 0.85;
  /** @type {Series[]} */
  const series = roofs.map(({ device, ridge, bandwidth, peak_flops: peak, flops }) => ({
    device,
    line: [[from, from * bandwidth], [ridge, peak], [to, peak]],
    marks: intensity ? [/** @type {Point} */ ([intensity, flops])] : [],
  }));

  let note = `The kernel ${kernel.workload.flops > 0 ? "moves no global memory" : "does no flops"}, so it has no point on this plot.`;
  if (roofs.length === 0) {
    note = "No device can run this launch, so it has no point on this plot.";
  } else if (intensity) {
    const reached = roofs.map(({ name, flops }) => `${prefixed(flops, "flop/s")} on the ${name}`).join(" and ");
    note = `At ${digits(intensity)} flop for each byte, the estimate before the model's correction reaches ${reached}.`;
    if (roofs.some(({ flops, bandwidth }) => flops > 1.05 * intensity * bandwidth)) note += " Caches can lift a point above its roof.";
  }
  byId("roofline-note", HTMLElement).textContent = note;
  showPlot({
    description: `Roofline. ${note}`,
    x: { title: "flop for each byte", format: (value) => (value < 1000 ? digits(value) : prefixed(value, "")) },
    y: { title: "flop/s", format: (value) => prefixed(value, "") },
    series,
    rules: intensity ? [{ x: intensity, label: "this launch", kind: "launch" }] : [],
    markSize: 5,
  });
  const rows = [
    ["Peak", ...roofs.map((roof) => prefixed(roof.peak_flops, "flop/s"))],
    ["Bandwidth", ...roofs.map((roof) => prefixed(roof.bandwidth, "B/s"))],
    ["Reached", ...roofs.map((roof) => prefixed(roof.flops, "flop/s"))],
  ];
  fill(byId("roofline-table", HTMLElement), [dataTable(["Rate", ...roofs.map(({ name }) => name)], rows)]);
}
