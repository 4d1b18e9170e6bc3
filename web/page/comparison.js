// The same kernel and launch on several GPUs, as a table that is also a bar chart.

import { DeviceSearch } from "./device-search.js";
import { byId, fill, html } from "./dom.js";
import { MAX_COMPARED } from "./draft.js";
import { interval, seconds } from "./format.js";
import { Panel } from "./panel.js";
import { deviceName } from "./platform-picker.js";
import { failureBox } from "./problems.js";
import { plainPhrase } from "./prose.js";
import { asFailure, Failure, predict } from "./service.js";
import { changeHardware, chosenHardware } from "./workspace.js";

/** @import { Kernel, Platform, Question, Time } from "./wire.js" */
/** @typedef {{id: string | null, name: string, time: Time | null, remark: string}} Row The platform's own GPU has no id. */

/** These are about one GPU. Any other failure is about them all. */
const FAILURES_OF_ONE = ["bad_platform", "bad_launch", "compile_error", "no_kernel", "unknown_kernel"];
const CANNOT_RUN = "cannot run this launch";

const panel = new Panel("comparison");
const chart = byId("comparison-chart", HTMLElement);
/** @type {{kernel: Kernel, platform: Platform, question: Question} | null} */
let shown = null;
let changeListener = () => {};

/**
 * @param {string} id
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<Row>}
 */
async function askFor(id, question, signal) {
  const name = deviceName(id);
  const outcome = await predict({ ...question, platform: `${question.platform}+${id}` }, signal).catch(asFailure);
  if (!(outcome instanceof Failure)) return { id, name, time: outcome.kernels[0].time.gpu, remark: CANNOT_RUN };
  if (!FAILURES_OF_ONE.includes(outcome.code)) throw outcome;
  return { id, name, time: null, remark: plainPhrase(outcome.message) };
}

/**
 * @param {Time} time
 * @param {number} longest In seconds: the whole width.
 */
function bar(time, longest) {
  const share = (/** @type {number} */ value) => `${(100 * value) / longest}%`;
  const element = html("div", { class: "time-bar" });
  element.style.setProperty("--length", share(time.seconds));
  element.style.setProperty("--low", share(time.low));
  element.style.setProperty("--high", share(time.high));
  return element;
}

/**
 * @param {string} id
 * @param {string} name
 */
function removeButton(id, name) {
  const button = html("button", { type: "button", class: "quiet", "aria-label": `Remove ${name}` }, "×");
  button.addEventListener("click", () => compare(chosenHardware().compared.filter((other) => other !== id)));
  return button;
}

/**
 * @param {Row} row
 * @param {number} longest
 */
function tableRow({ id, name, time, remark }, longest) {
  const figures = time
    ? [
        html("td", { class: "track", "aria-hidden": "true" }, bar(time, longest)),
        html("td", { class: "time" }, seconds(time.seconds)),
        html("td", { class: "note interval" }, interval(time)),
      ]
    : [html("td", { class: "note remark", colspan: 3 }, remark)];
  const removal = html("td", {}, id !== null && removeButton(id, name));
  return html("tr", { class: id === null ? "chosen" : "" }, html("th", { scope: "row" }, name), ...figures, removal);
}

/** @param {Row[]} rows */
function table(rows) {
  const sortKey = (/** @type {Row} */ { time }) => time?.seconds ?? Number.MAX_VALUE;
  const longest = Math.max(...rows.map(({ time }) => time?.high ?? 0));
  const sorted = [...rows].sort((a, b) => sortKey(a) - sortKey(b));
  return html("table", {}, html("tbody", {}, ...sorted.map((row) => tableRow(row, longest))));
}

function load() {
  if (!shown) return;
  const { kernel, platform, question } = shown;
  const own = platform.gpu ? [{ id: null, name: platform.gpu, time: kernel.time.gpu, remark: CANNOT_RUN }] : [];
  const others = chosenHardware().compared.filter((id) => deviceName(id) !== platform.gpu);
  panel.load(
    (signal) => Promise.all(others.map((id) => askFor(id, question, signal))),
    (outcome) => fill(chart, [outcome instanceof Failure ? failureBox(outcome, reload) : table([...own, ...outcome])]),
  );
}

/** While the question has no answer, the next one brings the rows. */
function reload() {
  if (panel.isForThisQuestion) load();
}

/** @param {string[]} ids */
function compare(ids) {
  changeHardware({ compared: [...new Set(ids)].slice(-MAX_COMPARED) });
  changeListener();
  reload();
}

/**
 * @param {Kernel} kernel
 * @param {Platform} platform
 * @param {Question} question
 */
export function showComparison(kernel, platform, question) {
  shown = { kernel, platform, question };
  load();
}

/** @param {() => void} listener */
export function onComparedChange(listener) {
  changeListener = listener;
}

new DeviceSearch("comparison-search", ["gpu"], ({ id }) => compare([...chosenHardware().compared, id]));
