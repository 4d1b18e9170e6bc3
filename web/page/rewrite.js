// The coarsened source and its launch, at the advised factor or at one that the user chooses.

import { byId, definitions, fill, html } from "./dom.js";
import { sizes } from "./format.js";
import { Panel } from "./panel.js";
import { failureBox } from "./problems.js";
import { sentence } from "./prose.js";
import { coarsen, Failure } from "./service.js";

/** @import { Coarsened, Kernel, Question } from "./wire.js" */

const BY_HAND = "Only OpenCL is rewritten. To apply a factor by hand, give each thread the work of that many, and launch fewer.";

const panel = new Panel("coarsening");
const factorSelect = byId("factor", HTMLSelectElement);
const dimensionSelect = byId("dimension", HTMLSelectElement);
const copy = byId("copy", HTMLButtonElement);
const note = byId("rewrite-note", HTMLElement);
const output = byId("rewrite", HTMLElement);
/** @type {{kernel: Kernel, question: Question} | null} */
let shown = null;
/** The user's choice stands for as long as the advice does. */
let advice = "";

/**
 * The rule for a size that the user left out, with the assumed size as its example.
 * @param {Coarsened} coarsened
 * @param {number[]} assumed
 */
function divisionRule({ factor, dimension }, assumed) {
  const rule = `yours, divided by ${factor} in dimension ${dimension}`;
  const divided = assumed.map((size, index) => (index === dimension ? size / factor : size));
  return divided.every(Number.isInteger) ? `${rule}: ${sizes(divided)} for the assumed ${sizes(assumed)}` : rule;
}

/**
 * @param {Coarsened} coarsened
 * @param {Kernel} kernel
 */
function newLocalSize(coarsened, kernel) {
  if (coarsened.local) return sizes(coarsened.local);
  if (!coarsened.divides_local) return "any that divides the new global size, or none";
  return `${divisionRule(coarsened, kernel.launch.local)}. Always pass it, or the kernel can write out of bounds`;
}

/**
 * Both sizes are always given, since a kernel that knows its group goes wrong if only one of them changes.
 * @param {Coarsened} coarsened
 * @param {Kernel} kernel
 */
function describe(coarsened, kernel) {
  const { global, options, diagnostics = [] } = coarsened;
  const launch = definitions({
    "New global size": global ? sizes(global) : divisionRule(coarsened, kernel.launch.global),
    "New local size": newLocalSize(coarsened, kernel),
    "Build it with": options && html("code", {}, options),
  });
  const obstacles = diagnostics.filter(({ message }) => message.includes("cannot run the new kernel"));
  return [
    kernel.coarsening.factor === 1 && html("p", { class: "note" }, "The advice is to leave the kernel as it is."),
    launch,
    ...obstacles.map(({ message }) => html("p", { class: "notice" }, ...sentence(message))),
  ];
}

/**
 * @param {import("./dom.js").Child[]} description
 * @param {string} source Empty where there is none.
 */
function show(description, source) {
  fill(note, description);
  output.textContent = source;
  output.hidden = !source;
  copy.disabled = !source;
  copy.textContent = "Copy";
}

function load() {
  if (!shown) return;
  const { kernel, question } = shown;
  const order = { factor: factorSelect.value, dimension: dimensionSelect.value };
  panel.load(
    (signal) => coarsen(question, order, signal),
    (outcome) => (outcome instanceof Failure ? show([failureBox(outcome, reload)], "") : show(describe(outcome, kernel), outcome.source)),
  );
}

/** While the question has no answer, the next one brings the rewrite. */
function reload() {
  if (panel.isForThisQuestion) load();
}

/** @param {Kernel} kernel */
function offerChoices({ name, coarsening, launch }) {
  const newAdvice = [name, coarsening.factor, coarsening.dimension, launch.global.length].join();
  if (newAdvice === advice) return;
  advice = newAdvice;
  const factors = Object.keys(coarsening.speedups).filter((value) => value !== "1");
  fill(factorSelect, factors.map((value) => new Option(`×${value}`, value, false, Number(value) === coarsening.factor)));
  fill(dimensionSelect, launch.global.map((_, index) => new Option(`${index}`, `${index}`, false, index === coarsening.dimension)));
}

/**
 * @param {Kernel} kernel
 * @param {Question} question
 */
export function showRewrite(kernel, question) {
  byId("rewrite-choices", HTMLElement).hidden = Boolean(kernel.coarsening.by_hand);
  if (kernel.coarsening.by_hand) {
    panel.mark("fresh");
    show([html("p", { class: "note" }, BY_HAND)], "");
    return;
  }
  shown = { kernel, question };
  offerChoices(kernel);
  load();
}

for (const select of [factorSelect, dimensionSelect]) {
  select.addEventListener("change", reload);
}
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
