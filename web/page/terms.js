// What each language calls the parts of a launch.

import { sizes } from "./format.js";

/** @import { Kernel } from "./wire.js" */

const OPENCL = {
  items: "work-items",
  extent: "Global size",
  group: "Local size",
  groupMemory: "local memory",
  axes: ["dimension 0", "dimension 1", "dimension 2"],
  /** The fields of the launch form that only this language shows. */
  fields: ["global", "local"],
  sampleComment: "// kerncast: global=1024 n=1024",
};

const CUDA = {
  items: "threads",
  extent: "Grid size",
  group: "Block size",
  groupMemory: "shared memory",
  axes: ["x", "y", "z"],
  fields: ["grid", "block", "shared_bytes"],
  sampleComment: "// kerncast: grid=4 block=256 n=1024",
};

export const LANGUAGE_FIELDS = [...OPENCL.fields, ...CUDA.fields];

/** @param {{language?: string}} kernel */
export const termsOf = (kernel) => (kernel.language ? CUDA : OPENCL);

/**
 * A global size as the kernel's language gives it, which for CUDA and HIP is in blocks.
 * @param {Kernel} kernel
 * @param {number[]} global
 */
export const extentOf = ({ launch: { block } }, global) =>
  sizes(block ? global.map((threads, dimension) => Math.ceil(threads / block[dimension])) : global);
