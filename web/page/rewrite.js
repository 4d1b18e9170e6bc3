// The coarsened source, at the advised factor or at one that the user chooses.

import { byId, fill, html } from "./dom.js";
import { sizes } from "./format.js";
import { failureBox } from "./problems.js";
import { coarsen, Failure, Newest, withParameters } from "./service.js";

/** @import { Coarsened, Kernel, Question } from "./wire.js" */

const BY_HAND = "Only OpenCL is rewritten. To apply a factor by hand, give each thread the work of that many, and launch fewer.";

const factor = byId("factor", HTMLSelectElement);
const dimension = byId("dimension", HTMLSelectElement);
const copy = byId("copy", HTMLButtonElement);
const note = byId("rewrite-note", HTMLElement);
const output = byId("rewrite", HTMLElement);
const requests = new Newest();
/** @type {{kernel: Kernel, question: Question} | null} */
let shown = null;
/** The user's choice stands for as long as the advice does. */
let advice = "";

/**
 * @param {Coarsened} coarsened
 * @param {Kernel} kernel
 */
function describe({ global, local, options }, kernel) {
  const sentences = [
    kernel.coarsening.factor === 1 && "The advice is to leave the kernel as it is.",
    global
      ? `Launch this with global ${sizes(global)}${local ? ` and local ${sizes(local)}` : ""}.`
      : "The first lines say how to change the launch.",
    options && `Build it with ${options}.`,
  ];
  return html("p", { class: "note" }, sentences.filter(Boolean).join(" "));
}

async function load() {
  if (!shown) return;
  const { kernel, question } = shown;
  const asked = withParameters(question, { kernel: kernel.name, factor: factor.value, dimension: dimension.value });
  output.setAttribute("aria-busy", "true");
  const outcome = await requests.run((signal) => coarsen(asked, signal));
  if (!outcome) return;
  const refused = outcome instanceof Failure;
  fill(note, [refused ? failureBox(outcome, load) : describe(outcome, kernel)]);
  output.textContent = refused ? "" : outcome.source;
  output.hidden = copy.disabled = refused;
  output.setAttribute("aria-busy", "false");
  copy.textContent = "Copy";
}

/**
 * @param {Kernel} kernel
 * @param {Question} question
 */
export function showRewrite(kernel, question) {
  const { coarsening, launch } = kernel;
  byId("rewrite-choices", HTMLElement).hidden = Boolean(coarsening.by_hand);
  if (coarsening.by_hand) {
    requests.cancel();
    output.hidden = true;
    fill(note, [html("p", { class: "note" }, BY_HAND)]);
    return;
  }
  shown = { kernel, question };
  const newAdvice = [kernel.name, coarsening.factor, coarsening.dimension, launch.global.length].join();
  if (newAdvice !== advice) {
    advice = newAdvice;
    const factors = Object.keys(coarsening.speedups).filter((value) => value !== "1");
    fill(factor, factors.map((value) => new Option(`×${value}`, value, false, Number(value) === coarsening.factor)));
    fill(dimension, launch.global.map((_, index) => new Option(`${index}`, `${index}`, false, index === coarsening.dimension)));
  }
  load();
}

factor.addEventListener("change", load);
dimension.addEventListener("change", load);
copy.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(output.textContent ?? "");
    copy.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from a page that comes over plain HTTP from another machine.
    getSelection()?.selectAllChildren(output);
    copy.textContent = "Selected: press Ctrl+C";
  }
});
