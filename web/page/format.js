// Numbers as people read them.

const PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} value */
export function digits(value) {
  const extreme = value !== 0 && (Math.abs(value) >= 1e9 || Math.abs(value) < 1e-4);
  return extreme ? value.toExponential(1).replace(/\.0|\+/g, "") : threeDigits.format(value);
}

/**
 * @param {number} value
 * @param {string} unit
 */
export function prefixed(value, unit) {
  // Rounding comes first, or 999,999 would read "1,000 k".
  const rounded = Number(value.toPrecision(3));
  const step = Math.max(0, Math.min(Math.floor(Math.log10(rounded) / 3), PREFIXES.length - 1));
  return `${digits(rounded / 1000 ** step)}${unit && "\u00a0"}${PREFIXES[step]}${unit}`;
}

/** @param {number} value */
export const bytes = (value) => prefixed(value, "B");

/** @param {number} value */
export function seconds(value) {
  const rounded = Number(value.toPrecision(3));
  if (rounded >= 1e5) return `${rounded.toExponential().replace("+", "")}\u00a0s`;
  const step = rounded > 0 ? Math.max(0, Math.min(-Math.floor(Math.log10(rounded) / 3), 3)) : 0;
  return `${digits(rounded * 1000 ** step)}\u00a0${["s", "ms", "µs", "ns"][step]}`;
}

/** @param {import("./wire.js").Time} time */
export const interval = ({ low, high }) => `${seconds(low)} to ${seconds(high)}`;

/** @param {number} speedup */
export const gain = (speedup) => `${speedup < 10 ? speedup.toFixed(speedup < 1.1 ? 2 : 1) : digits(Math.round(speedup))}×`;

/** @param {number} share From 0 to 1. */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number[]} dimensions */
export const sizes = (dimensions) => dimensions.join("\u00a0×\u00a0");

/** @param {number} value */
export const whole = (value) => value.toLocaleString("en");

/** @param {import("./wire.js").Place} place */
export const place = ({ file, line }) => (file ? `${file}:${line}` : `line ${line}`);
