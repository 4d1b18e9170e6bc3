// The choice of a kernel, and that kernel's launch.

import { byId, fill } from "./dom.js";
import { chosenLaunch, LAUNCH_FIELDS, setChosenLaunch } from "./draft.js";
import { LANGUAGE_FIELDS, termsOf } from "./terms.js";
import { changeWork, chosenWork } from "./workspace.js";

/** @import { Kernel, ListedKernel } from "./wire.js" */

const kernelSelect = byId("kernel", HTMLSelectElement);
const fields = Object.fromEntries(LAUNCH_FIELDS.map((name) => [name, byId(name, HTMLInputElement)]));
const { resident, ...textFields } = fields;
/** These show the value that the service used. */
const FILLED_IN_FIELDS = [...LANGUAGE_FIELDS, "data_bytes"];

/** @param {HTMLInputElement} edited */
function readFields(edited) {
  const entries = Object.entries(textFields).map(([name, { value }]) => [name, value]);
  // Until the user clicks the box, it only shows what the comment says.
  entries.push(["resident", edited === resident ? String(resident.checked) : (chosenLaunch(chosenWork()).resident ?? "")]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

function showLaunch() {
  const launch = chosenLaunch(chosenWork());
  for (const [name, field] of Object.entries(textFields)) {
    const value = launch[name] ?? "";
    // Even the same value would move the caret.
    if (field.value === value) continue;
    field.value = value;
    if (value) field.closest("details")?.toggleAttribute("open", true);
  }
  if (launch.resident) resident.checked = launch.resident === "true";
}

function clearUsedLaunch() {
  for (const name of FILLED_IN_FIELDS) fields[name].placeholder = "";
  resident.checked = chosenLaunch(chosenWork()).resident === "true";
  byId("resident-note", HTMLElement).textContent = "";
}

/** @param {ListedKernel[]} kernels None while they are not known. */
export function showKernels(kernels) {
  const chosen = chosenWork().kernel;
  const names = kernels.map(({ name }) => name);
  const offered = [...kernelSelect.options].map(({ value }) => value);
  // A list that is filled again closes under the user's hand.
  if (names.join("\n") !== offered.join("\n")) fill(kernelSelect, names.map((name) => new Option(name, name)));
  kernelSelect.value = chosen;
  byId("kernel-field", HTMLElement).hidden = kernels.length < 2;
  showLaunch();
  if (kernels.length === 0) clearUsedLaunch();

  const terms = termsOf(kernels.find(({ name }) => name === chosen) ?? {});
  for (const name of LANGUAGE_FIELDS) {
    // A field that holds something is still sent, so it stays in sight.
    fields[name].closest("label")?.toggleAttribute("hidden", !terms.fields.includes(name) && !fields[name].value);
  }
  byId("sample-comment", HTMLElement).textContent = terms.sampleComment;
}

/**
 * An empty field shows what the service used for it.
 * @param {Kernel} kernel
 */
export function showUsedLaunch({ launch }) {
  fields.grid.placeholder = launch.grid?.join(",") ?? "";
  fields.block.placeholder = launch.block?.join(",") ?? "";
  fields.shared_bytes.placeholder = String(launch.shared_bytes ?? 0);
  fields.global.placeholder = launch.global.join(",");
  fields.local.placeholder = launch.local.join(",");
  fields.data_bytes.placeholder = String(launch.data_bytes);
  resident.checked = launch.resident;
  const isByComment = launch.resident && !chosenLaunch(chosenWork()).resident;
  byId("resident-note", HTMLElement).textContent = isByComment ? "(by the comment)" : "";
}

/** @param {() => void} listener */
export function onLaunchEdit(listener) {
  for (const field of Object.values(fields)) {
    field.addEventListener("input", () => {
      changeWork((work) => setChosenLaunch(work, readFields(field)));
      listener();
    });
  }
}

/** @param {() => void} listener */
export function onKernelChoice(listener) {
  kernelSelect.addEventListener("change", () => {
    changeWork((work) => (work.kernel = kernelSelect.value));
    showLaunch();
    clearUsedLaunch();
    listener();
  });
}
