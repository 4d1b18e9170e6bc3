// Asks the service whenever the question changes, and hands the answer to each part of the page.

import { onBuildChange, showBuild } from "./build-form.js";
import { onComparedChange, showComparison } from "./comparison.js";
import { showCosts } from "./cost-listing.js";
import { byId } from "./dom.js";
import { followKernels } from "./draft.js";
import { colourAs, onEdit, replaceSource } from "./editor.js";
import { showFindings } from "./findings.js";
import { GraphPanel } from "./graph-panel.js";
import { onKernelChoice, onLaunchEdit, showKernels, showUsedLaunch } from "./launch-form.js";
import { noteChosenDraft, readAddress, readHardware, writeAddress } from "./link.js";
import { markAllPanels, Panel } from "./panel.js";
import { loadPlatforms, onPlatformChoice, platformName, showPlatforms } from "./platform-picker.js";
import { showFailure, showWarnings } from "./problems.js";
import { plainPhrase } from "./prose.js";
import { programOf, questionOf } from "./question.js";
import { showRewrite } from "./rewrite.js";
import { showRoofline } from "./roofline.js";
import { showScaling } from "./scaling.js";
import { examples, explain, Failure, kernels, Newest } from "./service.js";
import { onPick, showDrafts } from "./source-picker.js";
import { showSpeedups } from "./speedups.js";
import { askForToken, closeTokenPrompt, onToken } from "./token-prompt.js";
import { showVerdict, verdictInBrief } from "./verdict.js";
import { addExamples, changeWork, chosenWork } from "./workspace.js";

/** @import { Work } from "./draft.js" */
/** @import { Explanation, ListedKernel, Program, Question } from "./wire.js" */

const TYPING_PAUSE_MS = 250;

/** These show the one answer. The other panels make requests of their own. */
const answerPanels = ["verdict", "findings", "cost", "roofline", "scaling"].map((id) => new Panel(id));
const graphPanels = [new GraphPanel("ast"), new GraphPanel("ir")];
const requests = new Newest();
/**
 * Each draft's kernels when it last compiled, and the program that they were listed for.
 * @type {WeakMap<Work, {asked: string, kernels: ListedKernel[]}>}
 */
const kernelLists = new WeakMap();
let timer = 0;
let answered = false;

/**
 * @param {Work} work
 * @param {Program} program
 * @param {AbortSignal} signal
 */
async function listKernels(work, program, signal) {
  const asked = JSON.stringify(program);
  const earlier = kernelLists.get(work);
  if (earlier?.asked === asked) return earlier.kernels;
  const listed = (await kernels(program, signal)).kernels;
  signal.throwIfAborted();
  kernelLists.set(work, { asked, kernels: listed });
  const namesOf = (/** @type {ListedKernel[]} */ list) => list.map(({ name }) => name);
  changeWork((chosen) => followKernels(chosen, namesOf(earlier?.kernels ?? []), namesOf(listed)));
  return listed;
}

/**
 * The kernels are listed first, so that only the chosen one is explained, and with its own launch.
 * @param {AbortSignal} signal
 */
async function ask(signal) {
  await loadPlatforms(signal);
  const work = chosenWork();
  const program = programOf(work, platformName());
  const listed = await listKernels(work, program, signal);
  showKernels(listed);
  colourAs(listed[0].language);
  const question = questionOf(program, work, listed.length);
  return { question, answer: await explain(question, signal) };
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
function showAnswer(answer, question) {
  const kernel = answer.kernels.find(({ name }) => name === question.kernel) ?? answer.kernels[0];
  answered = true;
  closeTokenPrompt();
  for (const panel of answerPanels) panel.mark("fresh");
  showWarnings(answer.diagnostics);
  showUsedLaunch(kernel);
  showVerdict(kernel, answer.platform);
  showFindings(kernel, question.source);
  showCosts(kernel, question.source);
  showRoofline(kernel);
  showScaling(kernel);
  showSpeedups(kernel);
  showRewrite(kernel, question);
  showComparison(kernel, answer.platform, question);
  for (const panel of graphPanels) panel.show(question);
  settle("fresh", verdictInBrief(kernel));
}

/** @param {Failure} failure */
function showNoAnswer(failure) {
  markAllPanels("stale");
  if (failure.code === "unauthorized") {
    askForToken();
    settle("failed", "Waiting for the token");
  } else {
    closeTokenPrompt();
    showFailure(failure, update);
    settle("failed", `No answer: ${plainPhrase(failure.message)}`);
  }
}

function startWaiting() {
  clearTimeout(timer);
  requests.cancel();
  document.body.toggleAttribute("data-waiting", true);
  markAllPanels("waiting");
}

async function update() {
  startWaiting();
  const outcome = await requests.run(async (signal) => {
    const [asked] = await Promise.all([ask(signal), writeAddress()]);
    // The list of kernels may have changed the choice.
    await writeAddress();
    return asked;
  });
  if (outcome instanceof Failure) showNoAnswer(outcome);
  else if (outcome) showAnswer(outcome.answer, outcome.question);
}

function updateAfterPause() {
  showDrafts();
  startWaiting();
  timer = setTimeout(update, TYPING_PAUSE_MS);
}

function showChosenDraft() {
  const work = chosenWork();
  noteChosenDraft();
  showDrafts();
  replaceSource(work.source);
  showWarnings([]);
  showBuild();
  showKernels([]);
  showPlatforms();
  update();
}

async function followAddress() {
  startWaiting();
  await readAddress();
  showChosenDraft();
}

// The page is of use without its examples, and `update` reports a service that is down.
addExamples(await examples().catch(() => []));
await followAddress();
byId("question", HTMLElement).inert = false;

onEdit((source) => {
  changeWork((work) => (work.source = source));
  updateAfterPause();
});
onBuildChange(updateAfterPause);
onLaunchEdit(updateAfterPause);
onKernelChoice(update);
onPlatformChoice(update);
onComparedChange(writeAddress);
onToken(update);
onPick(showChosenDraft);
addEventListener("hashchange", async () => {
  startWaiting();
  await readHardware();
  await followAddress();
});
