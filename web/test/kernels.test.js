import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { choose, enter, openFile, shows, textOf, TWO_KERNELS, usePage } from "./fixture.js";
import { settled } from "./harness.js";

describe("a source with several kernels", () => {
  const { inTab } = usePage();

  it("keeps a launch for each", inTab(async (page) => {
    assert.ok(await page.isHidden("#kernel"));
    await enter(page, "Source", TWO_KERNELS);
    await enter(page, "Scalar arguments", "n=5");
    await choose(page, "#kernel", "second");
    assert.equal(await page.inputValue("#arg"), "");
    await enter(page, "Scalar arguments", "m=9");
    await enter(page, "Local size", "32");
    await shows(page, "#rewrite", "// second:");
    assert.match(await textOf(page, "#verdict"), /second, .* local 32/);

    await choose(page, "#kernel", "first");
    await page.reload();
    await shows(page, "#rewrite", "// first:");
    assert.deepEqual([await page.inputValue("#arg"), await page.inputValue("#local")], ["n=5", ""]);
  }));

  it("lists them all when the launch does not suit one", inTab(async (page) => {
    await enter(page, "Local size", "32");
    await enter(page, "Source", "kernel void first() {}");
    await enter(page, "Source", TWO_KERNELS);
    assert.match(await textOf(page, "#field-problem"), /first requires the local size 64/);
    await page.reload();
    await settled(page);
    await choose(page, "#kernel", "second");
    assert.match(await textOf(page, "#verdict"), /second,/);
  }));

  it("keeps the launch of a kernel that is renamed, or cut and pasted back", inTab(async (page) => {
    await enter(page, "Source", TWO_KERNELS);
    await choose(page, "#kernel", "second");
    await enter(page, "Global size", "2048");
    const renamed = TWO_KERNELS.replace("second", "constructor");
    await enter(page, "Source", renamed);
    assert.match(await textOf(page, "#verdict"), /constructor, global 2048/);
    await enter(page, "Source", renamed.split("\n").slice(0, 2).join("\n"));
    assert.equal(await page.inputValue("#global"), "");
    await enter(page, "Source", renamed);
    await choose(page, "#kernel", "constructor");
    assert.equal(await page.inputValue("#global"), "2048");
  }));

  it("answers for each instance and each overload in C++", inTab(async (page) => {
    await enter(page, "Source", `template <class T> __global__ void twice(T *x) { x[threadIdx.x] *= 2; }
      __global__ void clear(int *x) { x[threadIdx.x] = 0; }
      __global__ void clear(float *x) { x[threadIdx.x] = 0; }
      void host(float *f, double *d) { twice<float><<<1, 32>>>(f); twice<double><<<1, 32>>>(d); }`);
    const names = await page.locator("#kernel option").allTextContents();
    assert.equal(names.length, 4);
    for (const name of names) {
      await choose(page, "#kernel", name);
      assert.equal(await page.getAttribute("body", "data-state"), "fresh", name);
      assert.ok((await textOf(page, "#status")).startsWith(name.split("(")[0]), name);
    }
  }));

  it("asks only about the chosen one of 300", inTab(async (page) => {
    const kernels = Array.from({ length: 300 }, (_, index) => `kernel void k${index}(global int *x) { *x = ${index}; }`);
    await openFile(page, "many.cl", kernels.join("\n"));
    const askedFor = new Set();
    page.on("request", (request) => request.method() === "POST" && askedFor.add(request.postDataJSON().kernel));
    await choose(page, "#kernel", "k299");
    await shows(page, "#rewrite", "// k299:");
    assert.deepEqual([...askedFor], ["k299"]);
  }));
});
