// Keeps the address a link to the work that is shown, and opens the links that come from elsewhere.

import { byId } from "./dom.js";
import { holdsWork, pack, unpack } from "./fragment.js";
import { isAllSaved } from "./storage.js";
import * as workspace from "./workspace.js";

const DAMAGED = "This link is cut short or damaged, or comes from a newer kerncast. Nothing was opened.";
const UNSAVED = "The browser's storage is full or turned off, so closing this tab may lose your work.";
const CONFIRMATION_MS = 3000;

const button = byId("copy-link", HTMLButtonElement);
const buttonText = button.textContent;
let writes = 0;

/**
 * @param {string} id
 * @param {string | false} text
 */
function showNotice(id, text) {
  const notice = byId(id, HTMLElement);
  notice.textContent = text || "";
  notice.hidden = !text;
}

/** @returns {Promise<boolean>} Whether the work fits in a link. */
export async function writeAddress() {
  const number = ++writes;
  const addressBefore = location.href;
  showNotice("storage-notice", !isAllSaved() && UNSAVED);
  const fragment = await pack({ work: workspace.chosenWork(), hardware: workspace.chosenHardware() });
  if (number === writes && location.href === addressBefore) {
    // The address lags behind the typing and the storage does not, so a reload goes by the draft's name.
    const state = isAllSaved() ? { draft: workspace.chosenDraft().name } : null;
    history.replaceState(state, "", location.pathname + location.search + (fragment ?? ""));
  }
  return fragment !== null;
}

/** Chooses the work that the address stands for. */
export async function readAddress() {
  showNotice("link-notice", false);
  const ownDraft = history.state?.draft;
  if (workspace.hasDraft(ownDraft)) {
    workspace.chooseDraft(ownDraft);
  } else if (holdsWork(location.hash)) {
    const shared = await unpack(location.hash);
    showNotice("link-notice", !shared && DAMAGED);
    if (!shared) return;
    workspace.openLinked(shared.work);
    workspace.changeHardware(shared.hardware);
  }
}

/** A link sets the platform, so Back must set it too. */
export async function readHardware() {
  const shared = await unpack(location.hash);
  if (shared) workspace.changeHardware(shared.hardware);
}

/** A reload that comes before the next address is written must find the draft that was just chosen. */
export function noteChosenDraft() {
  if (isAllSaved()) history.replaceState({ draft: workspace.chosenDraft().name }, "");
}

async function copyLink() {
  if (!(await writeAddress())) return "Too large for a link";
  try {
    await navigator.clipboard.writeText(location.href);
    return "Link copied";
  } catch {
    // Browsers keep the clipboard from a page that comes over plain HTTP from another machine.
    return "Copy the address bar";
  }
}

button.addEventListener("click", async () => {
  button.textContent = await copyLink();
  setTimeout(() => (button.textContent = buttonText), CONFIRMATION_MS);
});

// Following this anchor would replace the fragment.
byId("skip", HTMLAnchorElement).addEventListener("click", (event) => {
  event.preventDefault();
  byId("verdict", HTMLElement).focus();
});
