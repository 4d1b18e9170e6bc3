// Talks to the service. Addresses are relative, so the page works behind a proxy's prefix.

/** @import { Coarsened, Diagnostic, Explanation, Graphs, KernelList, Platforms, Prediction, Program, Question } from "./wire.js" */

/** This is longer than the service's own default deadline, whose message says more. */
const TIMEOUT_SECONDS = 35;

/** In memory only: it is gone with the tab. */
let token = "";

/** @param {string} value */
export function setToken(value) {
  token = value;
}

export class Failure extends Error {
  /**
   * @param {{code: string, message: string, field?: string}} cause The code is the service's own, or `unreachable`.
   * @param {Diagnostic[]} diagnostics
   */
  constructor({ code, message, field }, diagnostics = []) {
    super(message);
    this.code = code;
    this.field = field;
    this.diagnostics = diagnostics;
  }
}

/**
 * Gives a failure as a value. Any other error is a fault of the page's, and goes on.
 * @param {unknown} error
 */
export function asFailure(error) {
  if (error instanceof Failure) return error;
  throw error;
}

/**
 * @param {string} address
 * @param {AbortSignal | null} signal
 * @param {object} [request] It is posted as JSON.
 */
async function call(address, signal, request) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_SECONDS * 1000);
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  if (request) headers.set("Content-Type", "application/json");
  const response = await fetch(address, {
    method: request ? "POST" : "GET",
    headers,
    body: request && JSON.stringify(request),
    signal: signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal,
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  clearTimeout(timer);

  if (response?.ok && body) return body;
  if (body?.error?.code) throw new Failure(body.error, body.diagnostics);
  if (timeout.signal.aborted) throw new Failure({ code: "timeout", message: `the service did not answer within ${TIMEOUT_SECONDS} s` });
  const message = response ? `the service sent no answer (HTTP ${response.status})` : "the service cannot be reached";
  throw new Failure({ code: "unreachable", message });
}

/** @type {(program: Program, signal: AbortSignal) => Promise<KernelList>} */
export const kernels = (program, signal) => call("kernels", signal, program);
/** @type {(question: Question, signal: AbortSignal) => Promise<Prediction>} */
export const predict = (question, signal) => call("predict", signal, question);
/** @type {(question: Question, signal: AbortSignal) => Promise<Explanation>} */
export const explain = (question, signal) => call("explain", signal, question);
/** @type {(question: Question, order: {factor: string, dimension: string}, signal: AbortSignal) => Promise<Coarsened>} */
export const coarsen = (question, order, signal) => call(`coarsen?${new URLSearchParams(order)}`, signal, question);
/** @type {(question: Question, view: string, signal: AbortSignal) => Promise<Graphs>} */
export const graphs = (question, view, signal) => call(`graph?view=${view}`, signal, question);
/** @type {(signal: AbortSignal) => Promise<Platforms>} */
export const platforms = (signal) => call("platforms", signal);
/** @type {(filter: string, signal: AbortSignal) => Promise<Platforms>} */
export const findDevices = (filter, signal) => call(`platforms?${new URLSearchParams({ filter })}`, signal);
/** @type {() => Promise<{name: string, source: string}[]>} */
export const examples = () => call("page/examples.json", null);

/** A series of requests of which only the newest counts. */
export class Newest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  /**
   * @template T
   * @param {(signal: AbortSignal) => Promise<T>} request
   * @returns {Promise<T | Failure | null>} Null when it was cancelled or overtaken.
   */
  async run(request) {
    this.cancel();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    const outcome = await request(signal).catch((error) => (signal.aborted ? null : asFailure(error)));
    return signal.aborted ? null : outcome;
  }
}
