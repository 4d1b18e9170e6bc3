// A panel of the answer. It always tells whether what it shows is for the question as it now stands.

import { byId } from "./dom.js";
import { Newest } from "./service.js";

/** @typedef {"fresh" | "waiting" | "stale"} State */

/** @type {Panel[]} */
const panels = [];

export class Panel {
  #element;
  #requests = new Newest();
  /** The question as it stands has an answer, so the panel may ask for more about it. */
  isForThisQuestion = false;

  /** @param {string} id */
  constructor(id) {
    this.#element = byId(id, HTMLElement);
    panels.push(this);
  }

  /**
   * Any request that the panel was waiting for no longer counts.
   * @param {State} state
   */
  mark(state) {
    this.#requests.cancel();
    this.isForThisQuestion = state === "fresh";
    this.#show(state);
  }

  /**
   * Makes a request of the panel's own, and shows its outcome unless the question has changed by then.
   * @template T
   * @param {(signal: AbortSignal) => Promise<T>} request
   * @param {(outcome: T | import("./service.js").Failure) => void} show
   */
  async load(request, show) {
    this.isForThisQuestion = true;
    this.#show("waiting");
    const outcome = await this.#requests.run(request);
    if (!outcome) return;
    this.#show("fresh");
    show(outcome);
  }

  /** @param {State} state */
  #show(state) {
    this.#element.dataset.panel = state;
    this.#element.setAttribute("aria-busy", String(state === "waiting"));
    if (this.isForThisQuestion) this.#element.hidden = false;
    for (const button of this.#element.querySelectorAll(".needs-fresh-panel")) {
      button.toggleAttribute("disabled", state !== "fresh");
    }
  }
}

/** @param {"waiting" | "stale"} state */
export function markAllPanels(state) {
  for (const panel of panels) panel.mark(state);
}
