// Chooses a named platform, in which a search can put any other CPU or GPU.

import { DeviceSearch } from "./device-search.js";
import { byId, fill } from "./dom.js";
import { platforms } from "./service.js";
import { changeHardware, chosenHardware } from "./workspace.js";

/** @import { Platforms } from "./wire.js" */

const select = byId("platform", HTMLSelectElement);
/** @type {Platforms | null} */
let known = null;

/** @param {{cpu: string, gpu: string | null}} devices */
const describe = ({ cpu, gpu }) => (gpu ? `${gpu} or ${cpu}` : `${cpu}, no GPU`);

/** @param {string} id */
export const deviceName = (id) => known?.devices.find((device) => device.id === id)?.name ?? id;

const baseName = () => chosenHardware().platform || (known?.default ?? "");

/** As the service takes it: each device after a plus sign replaces the one of its kind. */
export function platformName() {
  const { cpu, gpu } = chosenHardware();
  return [baseName(), cpu, gpu].filter(Boolean).join("+");
}

export function showPlatforms() {
  if (!known) return;
  const { default: defaultName } = known;
  const options = known.platforms.map((platform) => {
    const remark = platform.name === defaultName ? "default" : platform.name;
    return new Option(`${describe(platform)} (${remark})`, platform.name);
  });
  const chosen = platformName();
  if (!options.some(({ value }) => value === chosen)) {
    const base = known.platforms.find(({ name }) => name === baseName());
    const { cpu, gpu } = chosenHardware();
    const label = base ? describe({ cpu: deviceName(cpu) || base.cpu, gpu: deviceName(gpu) || base.gpu }) : chosen;
    options.unshift(new Option(label, chosen));
  }
  fill(select, options).value = chosen;
}

/** @param {AbortSignal} signal */
export async function loadPlatforms(signal) {
  if (known) return;
  known = await platforms(signal);
  showPlatforms();
}

/** @param {() => void} listener */
export function onPlatformChoice(listener) {
  const choose = (/** @type {Partial<import("./draft.js").Hardware>} */ changes) => {
    changeHardware(changes);
    showPlatforms();
    listener();
  };
  select.addEventListener("change", () => {
    choose({ platform: select.value === known?.default ? "" : select.value, cpu: "", gpu: "" });
  });
  new DeviceSearch("device-search", ["cpu", "gpu"], ({ kind, id }) => choose({ [kind]: id }));
}
