// The speed-up of each coarsening factor, as a table that is also a bar chart.

import { byId, fill, html } from "./dom.js";
import { termsOf } from "./terms.js";

/** @param {string} reason */
function showNone(reason) {
  fill(byId("speedups", HTMLElement), [html("p", { class: "note" }, `No factor is compared, since ${reason}.`)]);
}

/** @param {import("./wire.js").Kernel} kernel */
export function showSpeedups(kernel) {
  const { mapping, coarsening } = kernel;
  const device = coarsening.device.toUpperCase();
  if (mapping.device === "none") return showNone("no device can run this launch");
  if (coarsening.learned_on === null) return showNone(`the model has no measurements of coarsening on such a ${device}`);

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
  const isGainIgnored = coarsening.factor === 1 && largest > 1;
  const remark = isGainIgnored ? " Gains this small are within the model's error." : "";
  const caption = `Speed-up on the ${device} for each factor, along ${axis}. The line marks no gain.${remark}`;
  fill(byId("speedups", HTMLElement), [html("table", {}, html("caption", { class: "note" }, caption), html("tbody", {}, ...rows))]);
}
