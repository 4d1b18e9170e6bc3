// All of the user's work: a draft for each source, and the hardware. Every change is saved as it is made.

import { isEdited, toDraft, toHardware, toWork } from "./draft.js";
import { forget, loadAll, loadLasting, save } from "./storage.js";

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
  const sourceBefore = draft.work.source;
  change(draft.work);
  // A tab that only looks must not write over what another one has saved.
  if (JSON.stringify(draft.work) === before) return;
  keepOtherTabsEdits(draft.name, sourceBefore);
  save(DRAFT_KEY + draft.name, draft);
  chooseDraft(draft.name);
}

/**
 * Another tab may have saved its own text under this name, and may be closed by now. That text becomes an entry of its own.
 * @param {string} name
 * @param {string} ownSource As this tab knew it.
 */
function keepOtherTabsEdits(name, ownSource) {
  const other = toDraft(loadLasting(DRAFT_KEY + name));
  const { source } = other.work;
  if (!isEdited(other) || source === ownSource) return;
  // Two tabs that take turns share one entry, since this tab's own earlier text is no loss.
  for (let number = 1; ; number++) {
    const entry = numbered(`${name}, from another tab`, number);
    const kept = loadLasting(DRAFT_KEY + entry);
    if (kept && ![ownSource, source].includes(toDraft(kept).work.source)) continue;
    addOpened(entry, other.work);
    return;
  }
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
  const work = toWork({ ...settings, source });
  // HIP may read just like CUDA, so only its name tells.
  if (/\.hip$/i.test(fileName)) work.language ||= "hip";
  keepOtherTabsEdits(name, drafts.get(name)?.work.source ?? source);
  addOpened(name, work);
  chooseDraft(name);
}

/**
 * A link never replaces a draft.
 * @param {Work} work
 */
export function openLinked(work) {
  const json = JSON.stringify(work);
  const same = [chosenDraft(), ...drafts.values()].find((draft) => JSON.stringify(toWork(draft.work)) === json);
  const name = same?.name ?? freeName(LINKED, () => false);
  if (!same) addOpened(name, work);
  chooseDraft(name);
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
}

/**
 * @param {string} name
 * @param {number} number From 1.
 */
const numbered = (name, number) => (number === 1 ? name : `${name} (${number})`);

/**
 * @param {string} wanted
 * @param {(draft: Draft) => boolean} isReplaceable
 */
function freeName(wanted, isReplaceable) {
  // Another tab may have taken a name since this one was loaded.
  const savedNow = loadAll();
  for (let number = 1; ; number++) {
    const name = numbered(wanted, number);
    const draft = drafts.get(name);
    if (draft ? isReplaceable(draft) : !savedNow.has(DRAFT_KEY + name)) return name;
  }
}
