// Asks the service whenever the question changes, and hands the answer to each part of the page.

import { showCosts } from "./cost-listing.js";
import { byId, fill } from "./dom.js";
import { onEdit, readSource } from "./editor.js";
import { GraphPanel } from "./graph-panel.js";
import * as launchForm from "./launch-form.js";
import { hasPlatforms, offerPlatforms } from "./platform-picker.js";
import { diagnosticList, failureBox } from "./problems.js";
import { showRewrite } from "./rewrite.js";
import { showRoofline } from "./roofline.js";
import { showScaling } from "./scaling.js";
import { examples, explain, Failure, Newest, platforms, withParameters } from "./service.js";
import { offerExamples, onPick } from "./source-picker.js";
import { showSpeedups } from "./speedups.js";
import { askForToken, closeTokenPrompt, onToken } from "./token-prompt.js";
import { showVerdict, verdictInBrief } from "./verdict.js";

/** @import { Explanation, Question } from "./wire.js" */

const TYPING_PAUSE_MS = 250;

const problems = byId("problems", HTMLElement);
const graphPanels = [new GraphPanel("ast"), new GraphPanel("ir")];
const requests = new Newest();
let timer = 0;
let answered = false;

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 */
async function ask(question, signal) {
  if (!hasPlatforms()) offerPlatforms(await platforms());
  try {
    const answer = await explain(question, signal);
    launchForm.offerKernels(answer.kernels.map(({ name }) => name));
    return answer;
  } catch (failure) {
    // A launch may suit the chosen kernel and be impossible for another one in the same source.
    const kernel = launchForm.chosenKernel();
    if (!(failure instanceof Failure && failure.code === "bad_launch" && kernel)) throw failure;
    return explain(withParameters(question, { kernel }), signal).catch((second) => {
      throw second.code === "unknown_kernel" ? failure : second;
    });
  }
}

/**
 * @param {"fresh" | "failed"} state
 * @param {string} status
 */
function settle(state, status) {
  document.body.dataset.state = state;
  document.body.toggleAttribute("data-waiting", false);
  byId("stale", HTMLElement).hidden = state === "fresh" || !answered;
  byId("status", HTMLElement).textContent = status;
}

/**
 * @param {Explanation} answer
 * @param {Question} question
 */
function showAnswer({ kernels, platform, diagnostics }, question) {
  const kernel = kernels.find(({ name }) => name === launchForm.chosenKernel()) ?? kernels[0];
  answered = true;
  for (const section of document.querySelectorAll(".result")) section.removeAttribute("hidden");
  fill(problems, [diagnosticList(diagnostics)]);
  launchForm.showUsedLaunch(kernel);
  showVerdict(kernel, platform);
  showCosts(kernel, question.source);
  showRoofline(kernel);
  showScaling(kernel);
  showSpeedups(kernel);
  showRewrite(kernel, question);
  for (const panel of graphPanels) panel.show(kernel.name, question);
  settle("fresh", verdictInBrief(kernel));
}

async function update() {
  clearTimeout(timer);
  document.body.toggleAttribute("data-waiting", true);
  const question = { source: readSource(), parameters: launchForm.readParameters() };
  const outcome = await requests.run((signal) => ask(question, signal));
  if (!outcome) return;
  const failed = outcome instanceof Failure;
  if (failed && outcome.code === "unauthorized") {
    askForToken();
    settle("failed", "Waiting for the token");
    return;
  }
  closeTokenPrompt();
  launchForm.markRefusedField(failed ? outcome : null);
  if (failed) {
    fill(problems, [failureBox(outcome, update)]);
    settle("failed", `No answer: ${outcome.message}`);
  } else {
    showAnswer(outcome, question);
  }
}

function updateAfterPause() {
  requests.cancel();
  document.body.toggleAttribute("data-waiting", true);
  clearTimeout(timer);
  timer = setTimeout(update, TYPING_PAUSE_MS);
}

onEdit(updateAfterPause);
launchForm.onLaunchChange(updateAfterPause);
onToken(update);
onPick(() => {
  launchForm.clearLaunch();
  update();
});
// The page is of use without its examples, and `update` reports a service that is down.
offerExamples(await examples().catch(() => []));
update();
