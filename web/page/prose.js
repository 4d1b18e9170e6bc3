// The service's messages, as the page shows them. Some speak of flags, which the page has fields for.

import { html } from "./dom.js";

/** @type {[RegExp, string][]} */
const REWORDINGS = [
  [/^impossible launch: /, ""],
  [/give its folder with -I DIR, or send it in `headers` as ".*"/, "add it under the build options"],
  [/give its folder with -I$/, "add it under the build options"],
  [/pass that source with --prelude FILE, or in a request .*/, "add that source as a header, and include it"],
  [/, or its source with --prelude FILE/, ", or include its source as a header"],
  [/pass -D (\w+=[A-Z]+)/, "add `-D$1` to the build options"],
  [/name an instance, as in --kernel '(.*)'/, "add a launch of one, as in `$1<<<grid, block>>>(…)`"],
  [/the size of what is copied is --data-bytes, .*/, "give the size of what is copied under “Bytes copied”"],
  [/, which `kerncast platforms --filter` lists/, ""],
];

/** @param {string} message */
const reworded = (message) => REWORDINGS.reduce((text, [flags, fields]) => text.replace(flags, fields), message);

/** @param {string} text */
const capitalised = (text) => text.replace(/^[a-z]/, (first) => first.toUpperCase());

/**
 * What stands between backticks becomes code.
 * @param {string} text
 */
const withCode = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));

/** @param {string} message */
export const phrase = (message) => withCode(reworded(message));

/** @param {string} message */
export const sentence = (message) => withCode(capitalised(reworded(message)).replace(/[^.?!]$/, "$&."));

/**
 * For a place that takes no elements.
 * @param {string} message
 */
export const plainPhrase = (message) => html("span", {}, ...phrase(message)).textContent;
