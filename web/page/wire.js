// The parts of the service's answers that the page reads. api/openapi.json describes them all.

/**
 * @typedef {"cpu" | "gpu"} Device
 * @typedef {{file?: string, line: number}} Place `file` is absent in the main source.
 * @typedef {{file: string, line: number, column: number, severity: string, message: string}} Diagnostic
 * @typedef {{name: string, cpu: string, gpu: string | null}} Platform
 * @typedef {{default: string, platforms: Platform[], devices: {id: string, name: string, kind: Device}[]}} Platforms
 * @typedef {{platform: Platform, kernels: Kernel[], diagnostics: Diagnostic[]}} Explanation
 * @typedef {{bottleneck: string, roofline: {peak_flops: number, bandwidth: number, flops: number}}} DeviceTime
 * @typedef {{global: number[], cpu: number | null, gpu: number | null}} ScaledLaunch
 * @typedef {{gpu_wins: "always" | "never"} | {gpu_wins: "above", global: number[], data_bytes: number}} BreakEven
 * @typedef {{global: number[], limit: "memory" | "argument" | "index" | "grid", argument: string | null}} LargestLaunch
 * @typedef {Place & {buffer: string | null, pattern: string, stride_bytes: number | null,
 *   read_bytes: number, write_bytes: number}} Access
 */

/**
 * @typedef {object} Kernel
 * @property {string} name
 * @property {number} line
 * @property {"cuda" | "hip"} [language] Absent for OpenCL.
 * @property {{device: Device | "none", confidence: number, gpu_speedup: number | null, learned_on: string | null,
 *   ruled_out: {device: Device}[]}} mapping
 * @property {{factor: number, dimension: number, learned_on: string | null, speedups: Record<string, number>,
 *   by_hand?: boolean}} coarsening
 * @property {{global: number[], local: number[], grid?: number[], block?: number[], shared_bytes?: number,
 *   data_bytes: number, resident: boolean}} launch
 * @property {Workload} workload
 * @property {string[]} assumptions
 * @property {string[]} warnings
 * @property {number | null} arithmetic_intensity
 * @property {DeviceTime | null} cpu
 * @property {DeviceTime | null} gpu
 * @property {(Place & Record<Device, number>)[]} lines
 * @property {Access[]} accesses
 * @property {{name: string, bytes: number, direction: string}[]} buffers
 * @property {{copied: BreakEven, resident: BreakEven, up_to: LargestLaunch | null}} break_even
 * @property {{copied: ScaledLaunch[], resident: ScaledLaunch[]}} scaling
 */

/**
 * @typedef {object} Workload
 * @property {number} flops
 * @property {number} global_read_bytes
 * @property {number} global_write_bytes
 * @property {(Place & {trips: number, basis: string})[]} loops
 * @property {{cpu: number | null, gpu: number | null, transfer: number, cpu_transfer: number}} seconds
 */

/**
 * @typedef {{source: string, kernel: string, options: string, global: number[] | null, local: number[] | null}} Coarsened
 * @typedef {Place & {id: number, column: number, tokens: string[], channels: Record<string, number>}} GraphNode
 * @typedef {{from: number, to: number, relation: string}} Edge
 * @typedef {{name: string, nodes: GraphNode[], edges: Edge[]}} Graph
 * @typedef {{relations: string[], kernels: Graph[]}} Graphs
 */

/**
 * What is asked: the body, and the query string.
 * @typedef {{source: string, parameters: Record<string, string>}} Question
 */

export {};
