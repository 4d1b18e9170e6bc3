// The list of sources: the user's own, opened files and links, and the examples.

import { byId, fill, html, onFilesChosen } from "./dom.js";
import { isEdited } from "./draft.js";
import * as workspace from "./workspace.js";

/** @import { Draft } from "./draft.js" */

const select = byId("draft", HTMLSelectElement);
const restore = byId("restore", HTMLButtonElement);
const remove = byId("remove", HTMLButtonElement);

/** @param {Draft} draft */
const optionFor = (draft) => new Option(draft.kind !== "own" && isEdited(draft) ? `${draft.name} (edited)` : draft.name, draft.name);

export function showDrafts() {
  const drafts = workspace.allDrafts();
  const own = drafts.filter(({ kind }) => kind !== "example");
  const examples = drafts.filter(({ kind }) => kind === "example").sort((a, b) => a.name.localeCompare(b.name));
  const chosen = workspace.chosenDraft();
  fill(select, [...own.map(optionFor), html("optgroup", { label: "Examples" }, ...examples.map(optionFor))]);
  select.value = chosen.name;
  restore.hidden = chosen.kind !== "example" || !isEdited(chosen);
  remove.hidden = chosen.kind !== "opened";
}

/** @param {() => void} listener */
export function onPick(listener) {
  select.addEventListener("change", () => {
    workspace.chooseDraft(select.value);
    listener();
  });
  onFilesChosen(byId("open", HTMLButtonElement), byId("file", HTMLInputElement), ([{ name, text }]) => {
    workspace.openFile(name, text);
    listener();
  });
  restore.addEventListener("click", () => {
    const { name, original } = workspace.chosenDraft();
    if (!confirm(`Drop your edits to ${name}?`)) return;
    workspace.changeWork((work) => (work.source = original));
    listener();
  });
  remove.addEventListener("click", () => {
    if (!confirm(`Remove "${workspace.chosenDraft().name}", with its edits and launches?`)) return;
    workspace.removeChosenDraft();
    listener();
  });
}
