// The types of the copied component are those of its package.

export { createEditor } from "prism-code-editor";
export { languages } from "prism-code-editor/prism";
