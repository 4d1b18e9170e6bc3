// The parts of the service's answers that the page reads. api/openapi.json describes them all.

/**
 * @typedef {"cpu" | "gpu"} Device
 * @typedef {{file?: string, line: number}} Place `file` is absent in the main source.
 * @typedef {{file: string, line: number, column: number, severity: string, message: string}} Diagnostic
 * @typedef {{name: string, cpu: string, gpu: string | null}} Platform
 * @typedef {{id: string, name: string, kind: Device, flops_per_second: number, bytes_per_second: number}} Product
 * @typedef {{default: string, platforms: Platform[], devices: Product[]}} Platforms
 * @typedef {{name: string, language?: "cuda" | "hip"}} ListedKernel
 * @typedef {{kernels: ListedKernel[]}} KernelList
 * @typedef {{seconds: number, low: number, high: number, copies: number}} Time
 * @typedef {{kernels: Pick<Kernel, "time">[]}} Prediction
 * @typedef {Place & {code: string, message: string, fix: string, speedup: number}} Finding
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
 * @property {Record<Device, Time | null>} time
 * @property {{registers: number, local_bytes: number, spilled_bytes: number, occupancy: number,
 *   limit: "warps" | "groups" | "registers" | "local_memory"} | null} resources
 * @property {{size: number[], speedup: number, fixed: boolean, device: Device}} work_group
 * @property {Finding[]} findings
 * @property {{device: Device | "none", confidence: number, gpu_speedup: number | null,
 *   ruled_out: {device: Device}[]}} mapping
 * @property {{device: Device, factor: number, dimension: number, learned_on: string | null,
 *   speedups: Record<string, number>, by_hand?: boolean}} coarsening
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
 */

/**
 * @typedef {{source: string, options: string, global: number[] | null, local: number[] | null, factor: number,
 *   dimension: number, divides_local: boolean, diagnostics?: Diagnostic[]}} Coarsened
 * @typedef {Place & {id: number, column: number, tokens: string[], channels: Record<string, number>}} GraphNode
 * @typedef {{from: number, to: number, relation: string}} Edge
 * @typedef {{name: string, nodes: GraphNode[], edges: Edge[]}} Graph
 * @typedef {{relations: string[], kernels: Graph[]}} Graphs
 */

/**
 * The requests. A program is what compiling needs, and a question adds the kernel and its launch.
 * @typedef {{source: string, options: string, language: string | null, headers: Record<string, string>, platform: string}} Program
 * @typedef {Program & {kernel: string | null, typed_launch: Record<string, string>}} Question
 */

export {};
