// The kernel and the launch, as the parameters of a request.

import { byId, fill } from "./dom.js";
import { readPlatform } from "./platform-picker.js";
import { LANGUAGE_FIELDS, termsOf } from "./terms.js";

const form = byId("launch", HTMLFormElement);
const kernelSelect = byId("kernel", HTMLSelectElement);
const language = byId("language", HTMLSelectElement);
const resident = byId("resident", HTMLInputElement);
/** Each is named after its query parameter. */
const fields = Object.fromEntries(
  [...form.querySelectorAll("input")].filter((input) => input.name).map((input) => [input.name, input]),
);

/**
 * The service wants commas, and people also type spaces.
 * @param {string} text
 */
const commaList = (text) => text.replace(/\s*=\s*/g, "=").split(/[\s,×]+/).filter(Boolean).join(",");

/** @returns {Record<string, string>} */
export function readParameters() {
  const typed = Object.values(fields).map(({ name, value }) => [
    name,
    name === "options" ? value.trim() : commaList(value),
  ]);
  const all = [...typed, ["language", language.value], ["platform", readPlatform()], ["resident", resident.checked ? "true" : ""]];
  return Object.fromEntries(all.filter(([, value]) => value));
}

/** A launch belongs to its source. The platform does not, and stays. */
export function clearLaunch() {
  for (const field of Object.values(fields)) field.value = "";
  language.value = "";
  resident.checked = false;
}

export const chosenKernel = () => kernelSelect.value;

/** @param {string[]} names */
export function offerKernels(names) {
  const chosen = chosenKernel();
  fill(kernelSelect, names.map((name) => new Option(name, name, false, name === chosen)));
  byId("kernel-field", HTMLElement).hidden = names.length < 2;
}

/**
 * An empty field shows what the service used for it.
 * @param {import("./wire.js").Kernel} kernel
 */
export function showUsedLaunch(kernel) {
  const { launch } = kernel;
  const terms = termsOf(kernel);
  for (const field of LANGUAGE_FIELDS.map((name) => fields[name])) {
    // A field that holds something is still sent, so it stays in sight.
    field.closest("label")?.toggleAttribute("hidden", !terms.fields.includes(field.name) && !field.value);
  }
  byId("sample-comment", HTMLElement).textContent = terms.sampleComment;
  fields.grid.placeholder = launch.grid?.join(",") ?? "";
  fields.block.placeholder = launch.block?.join(",") ?? "";
  fields.shared_bytes.placeholder = String(launch.shared_bytes ?? 0);
  fields.global.placeholder = launch.global.join(",");
  fields.local.placeholder = launch.local.join(",");
  fields.data_bytes.placeholder = String(launch.data_bytes);
  byId("resident-note", HTMLElement).textContent = launch.resident && !resident.checked ? "(on, by the comment)" : "";
}

/** @param {import("./service.js").Failure | null} failure */
export function markRefusedField(failure) {
  const refused = failure?.code === "bad_options" ? "options" : failure?.message.match(/^query parameter `(\w+)`/)?.[1];
  for (const field of Object.values(fields)) field.setAttribute("aria-invalid", String(field.name === refused));
}

/** @param {() => void} listener */
export function onLaunchChange(listener) {
  form.addEventListener("input", listener);
}
