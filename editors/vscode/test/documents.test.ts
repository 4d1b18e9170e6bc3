import assert from "node:assert/strict";
import { test } from "node:test";
import { needsServer } from "../src/documents";

function starts(languageId: string, text: string, scheme = "file"): boolean {
  return needsServer({ languageId, uri: { scheme }, getText: () => text });
}

test("any OpenCL document starts the server", () => {
  assert.ok(starts("opencl", ""));
  assert.ok(starts("opencl", "", "untitled"));
});

test("CUDA and HIP start the server, also in a C++ file", () => {
  for (const language of ["cuda", "cuda-cpp", "hip"]) assert.ok(starts(language, ""));
  assert.ok(starts("cpp", "__global__ void f() {}"));
});

test("a kernel in a host language starts the server", () => {
  assert.ok(starts("python", 'source = """__kernel void f() {}"""'));
  assert.ok(starts("rust", 'const SOURCE: &str = r#"kernel\nvoid f() {}"#;'));
  assert.ok(starts("cpp", 'R"(kernel __attribute__((vec_type_hint(int))) void f() {})"'));
});

test("other kinds of kernel do not", () => {
  assert.ok(!starts("python", "kernel = gaussian(kernel_size=3)"));
  assert.ok(!starts("c", "#include <linux/kernel.h>\n__kernel_size_t size;"));
});

test("documents that the server is never given do not", () => {
  assert.ok(!starts("markdown", "__kernel void f() {}"));
  assert.ok(!starts("opencl", "__kernel void f() {}", "git"));
});
