// A search box for the devices of the catalogue. The service does the searching.

import { byId, fill, html } from "./dom.js";
import { prefixed } from "./format.js";
import { Failure, findDevices, Newest } from "./service.js";

/** @import { Device, Product } from "./wire.js" */

export class DeviceSearch {
  #input;
  #list;
  #note = html("p", { class: "note", role: "status" });
  #kinds;
  #onPick;
  #requests = new Newest();
  #search = Promise.resolve();
  /** @type {Product[]} */
  #found = [];
  #active = 0;

  /**
   * @param {string} id Of the input.
   * @param {Device[]} kinds
   * @param {(product: Product) => void} onPick
   */
  constructor(id, kinds, onPick) {
    this.#kinds = kinds;
    this.#onPick = onPick;
    this.#list = html("ul", { id: `${id}-list`, role: "listbox", "aria-label": "Devices", tabindex: -1 });
    this.#input = byId(id, HTMLInputElement);
    this.#input.setAttribute("role", "combobox");
    this.#input.setAttribute("aria-controls", this.#list.id);
    const popup = html("div", { class: "popup" }, this.#list, this.#note);
    this.#input.closest(".search")?.append(popup);
    this.#close();

    this.#input.addEventListener("input", () => (this.#search = this.#find()));
    this.#input.addEventListener("focus", () => (this.#search = this.#find()));
    this.#input.addEventListener("blur", () => this.#close());
    this.#input.addEventListener("keydown", (event) => this.#followKey(event));
    // The input keeps the focus, or the list would close before the click.
    popup.addEventListener("mousedown", (event) => event.preventDefault());
  }

  async #find() {
    const words = this.#input.value.trim();
    if (!words) {
      this.#close();
      return;
    }
    const outcome = await this.#requests.run((signal) => findDevices(words, signal));
    if (outcome instanceof Failure) {
      this.#offer([], `No search: ${outcome.message}.`);
    } else if (outcome) {
      const found = outcome.devices.filter(({ kind }) => this.#kinds.includes(kind));
      this.#offer(found, found.length === 0 ? "No device has such a name." : "");
    }
  }

  #close() {
    this.#requests.cancel();
    this.#offer([], "");
  }

  /**
   * @param {Product[]} found
   * @param {string} note
   */
  #offer(found, note) {
    this.#found = found;
    this.#note.textContent = note;
    this.#input.setAttribute("aria-expanded", String(found.length > 0));
    fill(this.#list, found.map((product, index) => this.#option(product, index)));
    this.#activate(0);
  }

  /**
   * @param {Product} product
   * @param {number} index
   */
  #option(product, index) {
    const rates = `${prefixed(product.flops_per_second, "flop/s")}, ${prefixed(product.bytes_per_second, "B/s")}`;
    const facts = html("span", { class: "note" }, `${product.kind.toUpperCase()}, ${rates}`);
    const option = html("li", { id: `${this.#list.id}-${index}`, role: "option" }, `${product.name} `, facts);
    option.addEventListener("click", () => this.#pick(product));
    return option;
  }

  /** @param {number} index */
  #activate(index) {
    this.#active = Math.max(0, Math.min(index, this.#found.length - 1));
    const options = [...this.#list.children];
    const active = options[this.#active];
    for (const option of options) option.setAttribute("aria-selected", String(option === active));
    this.#input.setAttribute("aria-activedescendant", active?.id ?? "");
    active?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  async #followKey(event) {
    if (!["ArrowDown", "ArrowUp", "Escape", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") {
      this.#close();
    } else if (event.key === "Enter") {
      // The list may still be that of fewer letters.
      await this.#search;
      if (this.#found.length > 0) this.#pick(this.#found[this.#active]);
    } else {
      this.#activate(this.#active + (event.key === "ArrowDown" ? 1 : -1));
    }
  }

  /** @param {Product} product */
  #pick(product) {
    this.#input.value = "";
    this.#close();
    this.#onPick(product);
  }
}
