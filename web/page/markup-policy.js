// The page's content policy forbids markup in strings, and the editor component draws its lines with some.
// This lets its few inert tags through, and nothing else. It must be imported before the component.

const EDITOR_TAGS = [
  /<span class="token [\w -]+">/,
  /<\/(?:span|div)>/,
  /<div(?: class=pce-[a-z]+)?(?: aria-hidden=true)?>/,
  /<textarea class=pce-textarea spellcheck=false autocapitalize=off autocomplete=off>/,
];
const OTHER_TAG = new RegExp(`(?=<)(?!${EDITOR_TAGS.map(({ source }) => source).join("|")})`);

/**
 * @param {string} markup
 * @returns {string | null} The browser refuses the markup on null.
 */
const createHTML = (markup) => (OTHER_TAG.test(markup) ? null : markup);

// Not every browser has trusted types, and TypeScript does not know them.
Reflect.get(window, "trustedTypes")?.createPolicy("default", { createHTML });
