// The user's work as plain data. What comes back from storage or from a link is checked here.

/**
 * @typedef {Record<string, string>} TypedLaunch The launch form's fields, by the service's names for them.
 * @typedef {{name: string, text: string}} Header
 */

/**
 * A source, and all that was typed for it.
 * @typedef {object} Work
 * @property {string} source
 * @property {string} options
 * @property {string} language Empty where it follows from the source.
 * @property {Header[]} headers
 * @property {string} kernel The chosen one. Empty until the source has compiled.
 * @property {{kernel: string, fields: TypedLaunch}[]} launches
 */

/**
 * An entry in the list of sources.
 * @typedef {object} Draft
 * @property {string} name
 * @property {"own" | "example" | "opened"} kind An opened draft came from a file or a link.
 * @property {string} original The source before any edit.
 * @property {Work} work
 */

/**
 * @typedef {object} Hardware
 * @property {string} platform Empty for the service's default.
 * @property {string} cpu The id of a device that replaces the platform's, or empty.
 * @property {string} gpu
 * @property {string[]} compared The ids of the GPUs to compare.
 */

export const LAUNCH_FIELDS = ["global", "local", "grid", "block", "shared_bytes", "arg", "resident", "data_bytes", "trips", "shares"];
export const MAX_COMPARED = 12;
const FIRST_COMPARED = ["gtx-1080-ti", "rtx-3080", "a100", "h100", "radeon-pro-w7800", "radeon-mi250x"];

/** @param {unknown} value */
const text = (value) => (typeof value === "string" ? value : "");
/** @param {unknown} value */
const list = (value) => (Array.isArray(value) ? value : []);

/**
 * @param {any} value
 * @returns {TypedLaunch}
 */
function toLaunch(value) {
  const entries = LAUNCH_FIELDS.map((name) => [name, text(value?.[name])]);
  return Object.fromEntries(entries.filter(([, typed]) => typed));
}

/**
 * Whatever is missing, or has the wrong type, is left empty.
 * @param {any} value
 * @returns {Work}
 */
export const toWork = (value) => ({
  // A text area knows only this line ending.
  source: text(value?.source).replace(/\r\n?/g, "\n"),
  options: text(value?.options),
  language: text(value?.language),
  headers: list(value?.headers).map((header) => ({ name: text(header?.name), text: text(header?.text) })),
  kernel: text(value?.kernel),
  launches: list(value?.launches).map((launch) => ({ kernel: text(launch?.kernel), fields: toLaunch(launch?.fields) })),
});

/**
 * @param {any} value
 * @returns {Draft}
 */
export const toDraft = (value) => ({
  name: text(value?.name),
  kind: ["own", "example"].includes(value?.kind) ? value.kind : "opened",
  original: text(value?.original),
  work: toWork(value?.work),
});

/**
 * @param {any} value
 * @returns {Hardware}
 */
export const toHardware = (value) => ({
  platform: text(value?.platform),
  cpu: text(value?.cpu),
  gpu: text(value?.gpu),
  compared: list(value?.compared ?? FIRST_COMPARED).map(text).slice(0, MAX_COMPARED),
});

/** @param {Draft} draft */
export const isEdited = ({ original, work }) => work.source !== original;

/** @param {Work} work */
export const chosenLaunch = ({ kernel, launches }) => launches.find((launch) => launch.kernel === kernel)?.fields ?? {};

/**
 * @param {Work} work
 * @param {TypedLaunch} fields
 */
export function setChosenLaunch(work, fields) {
  work.launches = work.launches.filter(({ kernel }) => kernel !== work.kernel);
  if (Object.keys(fields).length > 0) work.launches.push({ kernel: work.kernel, fields });
}

/**
 * Keeps the choice among the kernels that the source now has. A kernel that was renamed keeps its launch.
 * @param {Work} work
 * @param {string[]} earlier The kernels when the source last compiled.
 * @param {string[]} names
 */
export function followKernels(work, earlier, names) {
  const gone = earlier.filter((name) => !names.includes(name));
  const added = names.filter((name) => !earlier.includes(name));
  if (gone.length === 1 && added.length === 1) renameKernel(work, gone[0], added[0]);
  // A launch may have been typed before the source first compiled.
  if (work.kernel === "") renameKernel(work, "", names[0]);
  if (!names.includes(work.kernel)) work.kernel = names[0];
}

/**
 * @param {Work} work
 * @param {string} from
 * @param {string} to
 */
function renameKernel(work, from, to) {
  if (work.kernel === from) work.kernel = to;
  const launch = work.launches.find(({ kernel }) => kernel === from);
  if (launch && !work.launches.some(({ kernel }) => kernel === to)) launch.kernel = to;
}
