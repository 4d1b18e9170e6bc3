// Turns the user's work into requests. The launch goes as text, so the service alone decides what is valid.

import { chosenLaunch } from "./draft.js";

/** @import { Work } from "./draft.js" */
/** @import { Program, Question } from "./wire.js" */

const SIZE_FIELDS = ["global", "local", "grid", "block"];

/**
 * The service wants commas between the items of a list. People also type spaces and semicolons, and paste sizes in brackets.
 * A star is left for the service to refuse, since `1024*1024` may mean one dimension or two.
 * @param {string} field
 * @param {string} text
 */
function tidied(field, text) {
  const spelled = SIZE_FIELDS.includes(field) ? text.replace(/[()[\]{}]/g, "").replace(/\s*[x×]\s*/gi, "x") : text;
  return spelled.replace(/\s*([=*])\s*/g, "$1").split(/[\s,;]+/).filter(Boolean).join(",");
}

/**
 * @param {Work} work
 * @param {string} platform
 * @returns {Program}
 */
export function programOf({ source, options, language, headers }, platform) {
  const named = headers.map(({ name, text }) => [name.trim(), text]).filter(([name]) => name);
  return { source, options, language: language || null, headers: Object.fromEntries(named), platform };
}

/**
 * @param {Program} program
 * @param {Work} work
 * @param {number} kernelCount
 * @returns {Question}
 */
export function questionOf(program, work, kernelCount) {
  const typed = Object.entries(chosenLaunch(work)).map(([field, text]) => [field, tidied(field, text)]);
  // Without a name, the service answers from the compilation that listed the kernels.
  const kernel = kernelCount > 1 ? work.kernel : null;
  return { ...program, kernel, typed_launch: Object.fromEntries(typed.filter(([, text]) => text)) };
}
