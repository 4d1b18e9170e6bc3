// VS Code calls CUDA `cuda-cpp`, and some extensions call it `cuda`.
const KERNEL_LANGUAGES = ["opencl", "cuda", "cuda-cpp", "hip"];
// The others can hold kernels in strings. C and C++ are also here for the headers that kernels include.
const LANGUAGES = [...KERNEL_LANGUAGES, "c", "cpp", "rust", "python"];
const SCHEMES = ["file", "untitled"];

// The bare word "kernel" is common in code that has nothing to do with OpenCL.
const KERNEL = /\b__kernel\b|\b__global__\b|\bkernel\s+(?:void|__attribute__)\b/;

/** The documents that the server is given. */
export const DOCUMENT_SELECTOR = LANGUAGES.flatMap((language) => SCHEMES.map((scheme) => ({ language, scheme })));

/** The part of VS Code's `TextDocument` that is needed here. */
export interface Document {
  languageId: string;
  uri: { scheme: string };
  getText(): string;
}

/** Whether a document is a reason to start the server, or to complain that it is missing. */
export function needsServer(document: Document): boolean {
  if (!SCHEMES.includes(document.uri.scheme) || !LANGUAGES.includes(document.languageId)) return false;
  return KERNEL_LANGUAGES.includes(document.languageId) || KERNEL.test(document.getText());
}
