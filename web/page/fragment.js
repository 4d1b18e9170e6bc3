// Packs work into the fragment of a link, which a browser never sends to the server.

import { toHardware, toWork } from "./draft.js";

/** @typedef {{work: import("./draft.js").Work, hardware: import("./draft.js").Hardware}} Shared */

/** A new format takes a new version. */
const START = "#v1=";
/** Firefox takes an address of about a million characters, and other browsers take more. */
const MAX_CHARACTERS = 1_000_000;
/** A short link could otherwise unpack to gigabytes. */
const MAX_UNPACKED_BYTES = 8 << 20;

/** @param {string} fragment */
export const holdsWork = (fragment) => /^#v\d+=/.test(fragment);

/**
 * @param {Shared} shared
 * @returns {Promise<string | null>} Null where it is too large for a link.
 */
export async function pack(shared) {
  const json = new Blob([JSON.stringify(shared)]);
  if (json.size > MAX_UNPACKED_BYTES) return null;
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const fragment = START + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return fragment.length <= MAX_CHARACTERS ? fragment : null;
}

/**
 * @param {string} fragment
 * @returns {Promise<Shared | null>} Null where it is damaged, or of another version.
 */
export async function unpack(fragment) {
  if (!fragment.startsWith(START)) return null;
  try {
    const base64 = fragment.slice(START.length).replaceAll("-", "+").replaceAll("_", "/");
    const packed = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
    const unpacked = packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(sizeLimit());
    const { work, hardware } = await new Response(unpacked).json();
    return { work: toWork(work), hardware: toHardware(hardware) };
  } catch {
    return null;
  }
}

function sizeLimit() {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, output) {
      bytes += chunk.length;
      if (bytes > MAX_UNPACKED_BYTES) output.error(new RangeError("the link unpacks to too much"));
      else output.enqueue(chunk);
    },
  });
}
