import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { CLIPBOARD, enter, shows, textOf, usePage } from "./fixture.js";
import { allSettled } from "./harness.js";

const WITH_BARRIER = `kernel void mirror(global float *x, local float *tile) {
  int own = get_local_id(0);
  tile[own] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tile[get_local_size(0) - 1 - own];
}`;

describe("coarsening", () => {
  const { inTab, ask } = usePage();

  it("gives each factor's speed-up, and the source for the chosen one", inTab(async (page) => {
    const matmul = await page.inputValue("#source");
    const [{ coarsening }] = (await ask("explain", matmul)).kernels;
    const expected = Object.entries(coarsening.speedups).map(
      ([factor, speedup]) => `×${factor}${speedup.toFixed(2)}×${Number(factor) === coarsening.factor ? " advised" : ""}`,
    );
    assert.deepEqual(await page.locator("#speedups tr").allTextContents(), expected);

    await enter(page, "Global size", "1024,1024");
    await page.selectOption("#factor", "8");
    await page.selectOption("#dimension", "0");
    await allSettled(page);
    assert.match(await textOf(page, "#rewrite-note"), /global size\s128 × 1024\sNew local size\sany that divides/);
    const { source } = await ask("coarsen?factor=8&dimension=0&global=1024,1024", matmul);
    assert.equal(await page.textContent("#rewrite"), source);
    await page.locator("#copy").click();
    await shows(page, "#copy", "Copied");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), source);
  }, CLIPBOARD));

  it("always gives both sizes for a kernel with barriers", inTab(async (page) => {
    async function noteAtFactorTwo() {
      await page.selectOption("#factor", "2");
      await allSettled(page);
      return textOf(page, "#rewrite-note");
    }
    await enter(page, "Source", WITH_BARRIER);
    assert.match(await noteAtFactorTwo(), /global size\syours, divided by 2[^]*local size\syours, divided by 2/);
    await enter(page, "Global size", "1048576");
    const assumed = await page.getAttribute("#local", "placeholder");
    const halved = `yours, divided by 2 in dimension 0: ${assumed / 2} for the assumed ${assumed}. Always pass it`;
    assert.match(await noteAtFactorTwo(), new RegExp(`global size\\s524288\\sNew local size\\s${halved}`));
    await enter(page, "Local size", "64");
    assert.match(await noteAtFactorTwo(), /global size\s524288\sNew local size\s32$/);
  }));

  it("says why a rewrite is refused", inTab(async (page) => {
    await enter(page, "Source", "kernel void f(global int *x) {\n  goto end;\n  end: x[get_global_id(0)] = 1;\n}");
    await shows(page, "#rewrite-note", /refused[^]*goto/);
    assert.ok(await page.isHidden("#rewrite"));
    assert.ok(await page.isDisabled("#copy"));
  }));
});
