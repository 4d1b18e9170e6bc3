// All of the user's work: a draft for each source, and the hardware. Every change is saved as it is made.

import { isEdited, toDraft, toHardware, toWork } from "./draft.js";
import { forget, loadAll, save } from "./storage.js";

/** @import { Draft, Hardware, Work } from "./draft.js" */

const OWN = "your source";
const FIRST_EXAMPLE = "matmul.cl";
const LINKED = "from a link";
const DRAFT_KEY = "draft:";

const stored = loadAll();
/** @type {Map<string, Draft>} */
const drafts = new Map([[OWN, toDraft({ name: OWN, kind: "own" })]]);
for (const [key, value] of stored) {
  const draft = key.startsWith(DRAFT_KEY) && toDraft(value);
  if (draft) drafts.set(draft.name, draft);
}
let chosenName = String(stored.get("chosen") ?? FIRST_EXAMPLE);
let hardware = toHardware(stored.get("hardware"));

export const allDrafts = () => [...drafts.values()];
export const chosenDraft = () => /** @type {Draft} */ (drafts.get(chosenName) ?? drafts.get(OWN));
export const chosenWork = () => chosenDraft().work;
export const chosenHardware = () => hardware;

/** @param {string} name */
export const hasDraft = (name) => drafts.has(name);

/** @param {string} name */
export function chooseDraft(name) {
  chosenName = name;
  save("chosen", name);
}

/** @param {(work: Work) => void} change */
export function changeWork(change) {
  const draft = chosenDraft();
  const before = JSON.stringify(draft.work);
  change(draft.work);
  // A tab that only looks must not write over what another one has saved.
  if (JSON.stringify(draft.work) === before) return;
  save(DRAFT_KEY + draft.name, draft);
  chooseDraft(draft.name);
}

/** @param {Partial<Hardware>} changes */
export function changeHardware(changes) {
  hardware = { ...hardware, ...changes };
  save("hardware", hardware);
}

/**
 * An example that was never edited follows the service's text.
 * @param {{name: string, source: string}[]} examples
 */
export function addExamples(examples) {
  for (const { name, source } of examples) {
    const draft = drafts.get(name) ?? toDraft({ name, kind: "example" });
    if (draft.kind !== "example") continue;
    if (!isEdited(draft)) draft.work.source = source;
    draft.original = source;
    drafts.set(name, draft);
  }
}

/**
 * A file that is opened again keeps its launches and options. If it was edited here, those edits stay too.
 * @param {string} fileName
 * @param {string} source
 */
export function openFile(fileName, source) {
  const isReplaceable = (/** @type {Draft} */ draft) => draft.kind === "opened" && !isEdited(draft);
  const name = freeName(fileName, isReplaceable);
  const earlier = drafts.get(name) ?? drafts.get(fileName);
  const settings = earlier?.kind === "opened" ? earlier.work : {};
  addOpened(name, toWork({ ...settings, source }));
}

/**
 * A link never replaces a draft.
 * @param {Work} work
 */
export function openLinked(work) {
  const json = JSON.stringify(work);
  const same = [chosenDraft(), ...drafts.values()].find((draft) => JSON.stringify(toWork(draft.work)) === json);
  if (same) chooseDraft(same.name);
  else addOpened(freeName(LINKED, () => false), work);
}

export function removeChosenDraft() {
  drafts.delete(chosenName);
  forget(DRAFT_KEY + chosenName);
  chooseDraft(OWN);
}

/**
 * @param {string} name
 * @param {Work} work
 */
function addOpened(name, work) {
  const draft = toDraft({ name, kind: "opened", original: work.source, work });
  drafts.set(name, draft);
  save(DRAFT_KEY + name, draft);
  chooseDraft(name);
}

/**
 * @param {string} wanted
 * @param {(draft: Draft) => boolean} isReplaceable
 */
function freeName(wanted, isReplaceable) {
  // Another tab may have taken a name since this one was loaded.
  const savedNow = loadAll();
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted} (${number})`;
    const draft = drafts.get(name);
    if (draft ? isReplaceable(draft) : !savedNow.has(DRAFT_KEY + name)) return name;
  }
}
