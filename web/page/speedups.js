// The speed-up of each coarsening factor, as a table that is also a bar chart.

import { byId, fill, html } from "./dom.js";
import { termsOf } from "./terms.js";

/** @param {import("./wire.js").Kernel} kernel */
export function showSpeedups(kernel) {
  const { gpu, mapping, coarsening } = kernel;
  if (mapping.device === "none" || mapping.ruled_out.some(({ device }) => device === "gpu")) {
    fill(byId("speedups", HTMLElement), [html("p", { class: "note" }, "No factor is compared, since the device that it is for cannot run this launch.")]);
    return;
  }
  const largest = Math.max(...Object.values(coarsening.speedups));
  const rows = Object.entries(coarsening.speedups).map(([factor, speedup]) => {
    const advised = Number(factor) === coarsening.factor;
    const bar = html("div", { class: "bar" });
    bar.style.setProperty("--length", `${(100 * speedup) / largest}%`);
    bar.style.setProperty("--baseline", `${100 / largest}%`);
    return html(
      "tr",
      { class: advised ? "advised" : "" },
      html("th", { scope: "row" }, `×${factor}`),
      html("td", { class: "track", "aria-hidden": "true" }, bar),
      html("td", {}, `${speedup.toFixed(2)}×${advised ? " advised" : ""}`),
    );
  });
  const axis = termsOf(kernel).axes[coarsening.dimension];
  const caption = `Speed-up on the ${gpu ? "GPU" : "CPU"} for each factor, along ${axis}. The line marks no gain.`;
  fill(byId("speedups", HTMLElement), [html("table", {}, html("caption", { class: "note" }, caption), html("tbody", {}, ...rows))]);
}
