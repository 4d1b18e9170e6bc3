import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { choose, enter, shows, textOf, usePage } from "./fixture.js";
import { settled } from "./harness.js";

const TWO_KERNELS = `__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void first(global float *x) { x[get_global_id(0)] *= 2; }
kernel void second(global int *y) { y[get_global_id(0)] += 1; }`;

const centreOf = async (locator) => {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
};

describe("the answer", () => {
  const { inTab, ask } = usePage();
  const explained = async (page, query = "") => (await ask(`explain?${query}`, await page.inputValue("#source"))).kernels[0];

  it("gives the service's verdict for every example", inTab(async (page) => {
    const names = await page.locator("#example option").evaluateAll((options) => options.map(({ value }) => value).filter(Boolean));
    assert.ok(names.length >= 2);
    for (const name of names) {
      await choose(page, "#example", name);
      const { mapping, coarsening, assumptions, warnings } = await explained(page);
      const verdict = await textOf(page, "#verdict");
      const device = [`Run on the ${mapping.device.toUpperCase()}`, `${Math.round(mapping.confidence * 100)}% sure`];
      for (const text of [...device, `Coarsen ×${coarsening.factor}`, ...assumptions, ...warnings]) {
        assert.ok(verdict.includes(text), `${name}: "${text}" is not in ${verdict}`);
      }
    }
  }));

  it("follows the launch and the platform", inTab(async (page) => {
    assert.match(await textOf(page, "#verdict"), /Run on the GPU/);
    await enter(page, "Global size", "16 16");
    await enter(page, "Scalar arguments", "n = 16");
    await choose(page, "#platform", "tahiti");
    assert.match(await textOf(page, "#verdict"), /Run on the CPU[^]*global 16 × 16[^]*Radeon HD 7970/);
    await choose(page, "#platform", "+");
    await choose(page, "#cpu", "ryzen-7-3700x");
    await choose(page, "#gpu", "v100");
    assert.match(await textOf(page, "#verdict"), /Ryzen 7 3700X[^]*V100/);
  }));

  it("gives no time to a device that cannot run the launch", inTab(async (page) => {
    const isSound = async () => assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|Infinity|undefined|null/);
    await enter(page, "Global size", "1024 1024");
    await enter(page, "Local size", "64 32");
    assert.match(await textOf(page, "#verdict"), /Run on the CPU\s+the GPU cannot run this launch[^]*the limit is 1024/);
    assert.equal(await page.locator(".plot .gpu").count(), 0);
    await isSound();
    await enter(page, "Local size", "256 256");
    assert.match(await textOf(page, "#verdict"), /Runs nowhere\s+no device can run this launch/);
    await isSound();
  }));

  it("speaks of grids and blocks for CUDA, and offers no rewrite", inTab(async (page) => {
    await choose(page, "#example", "saxpy.cu");
    assert.equal(await page.getAttribute("[name=grid]", "placeholder"), "4096");
    assert.ok(await page.isHidden("[name=global]"));
    await enter(page, "Block size", "128");
    assert.match(await textOf(page, "#verdict"), /grid 4,?096, block 128/);
    assert.match(await textOf(page, "#coarsening"), /by hand/);
    assert.ok(await page.isHidden("#copy"));
    assert.doesNotMatch(await textOf(page, "main"), /work-item|global size/i);
    await choose(page, "#example", "matmul.cl");
    assert.ok(await page.isHidden("[name=grid]"));
    await shows(page, "#rewrite", "kernel");
  }));

  it("takes the launch from a comment until a field overrides it", inTab(async (page) => {
    await enter(page, "Source", "// kerncast: global=4096 local=32\nkernel void f(global int *x) { x[get_global_id(0)]++; }");
    assert.equal(await page.getAttribute("[name=global]", "placeholder"), "4096");
    await enter(page, "Global size", "8192");
    assert.match(await textOf(page, "#verdict"), /global 8192, local 32/);
  }));

  it("colours the dearest line most, and gives its share in figures", inTab(async (page) => {
    const { lines } = await explained(page);
    const dearest = lines.reduce((a, b) => (a.gpu > b.gpu ? a : b));
    const rows = page.locator("#listing tbody tr");
    const opacities = () =>
      rows.evaluateAll((all) => all.map((row) => parseFloat(getComputedStyle(row).backgroundColor.split(",")[3])));
    const onGpu = await opacities();
    assert.equal(onGpu.indexOf(Math.max(...onGpu)) + 1, dearest.line);
    assert.match(await rows.nth(dearest.line - 1).innerText(), new RegExp(`${Math.round(dearest.gpu * 100)}%[^]*b: coalesced`));
    await page.locator("#cost").getByLabel("CPU").check();
    assert.notDeepEqual(await opacities(), onGpu);
  }));

  it("puts each device on the roofline", inTab(async (page) => {
    const kernel = await explained(page);
    const plot = page.getByRole("img", { name: /^Roofline.*flop for each byte/ });
    const [cpu, gpu] = [await centreOf(plot.locator(".cpu circle")), await centreOf(plot.locator(".gpu rect"))];
    assert.ok(Math.abs(cpu.x - gpu.x) < 1);
    assert.equal(gpu.y < cpu.y, kernel.gpu.roofline.flops > kernel.cpu.roofline.flops);
    await enter(page, "Source", "kernel void nothing() {}");
    assert.match(await textOf(page, "#roofline-note"), /no point on this plot/);
    assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|Infinity|undefined/);
  }));

  it("plots time against size, with the break-even point", inTab(async (page) => {
    await choose(page, "#platform", "tahiti");
    const { scaling, break_even: { copied } } = await explained(page, "platform=tahiti");
    assert.equal(copied.gpu_wins, "above");
    const plot = page.getByRole("img", { name: /^Predicted time/ });
    assert.equal(await plot.locator(".gpu rect").count(), scaling.copied.length);
    const index = scaling.copied.findIndex(({ global }) => global.join() === copied.global.join());
    const [rule, point] = [await centreOf(plot.locator(".break-even path")), await centreOf(plot.locator(".cpu circle").nth(index))];
    assert.ok(Math.abs(rule.x - point.x) < 1);
    assert.ok((await textOf(page, "#scaling-note")).includes(copied.global.join(" × ")));
    await page.locator("#scaling").getByLabel("resident", { exact: true }).check();
    assert.match(await textOf(page, "#scaling-note"), /With the data resident/);
    assert.equal(await page.locator("#scaling-table tbody tr").count(), scaling.resident.length);
  }));

  it("gives each factor's speed-up, and the source for the chosen one", inTab(async (page) => {
    const { coarsening } = await explained(page);
    const rows = await page.locator("#speedups tr").allTextContents();
    const expected = Object.entries(coarsening.speedups).map(
      ([factor, speedup]) => `×${factor}${speedup.toFixed(2)}×${Number(factor) === coarsening.factor ? " advised" : ""}`,
    );
    assert.deepEqual(rows, expected);

    await enter(page, "Global size", "1024,1024");
    await page.selectOption("#factor", "8");
    await page.selectOption("#dimension", "0");
    await shows(page, "#rewrite-note", /global 128\s×\s1024/);
    const { source } = await ask("coarsen?factor=8&dimension=0&global=1024,1024", await page.inputValue("#source"));
    assert.equal(await page.textContent("#rewrite"), source);
    await page.getByRole("button", { name: "Copy" }).click();
    await shows(page, "#copy", "Copied");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), source);
  }, { permissions: ["clipboard-read", "clipboard-write"] }));

  it("says why a rewrite is refused", inTab(async (page) => {
    await enter(page, "Source", "kernel void f(global int *x) {\n  goto end;\n  end: x[get_global_id(0)] = 1;\n}");
    await shows(page, "#rewrite-note", /refused[^]*goto/);
    assert.ok(await page.isHidden("#rewrite"));
  }));

  it("lets the user choose a kernel, whatever launch the others need", inTab(async (page) => {
    assert.ok(await page.isHidden("#kernel"));
    await enter(page, "Source", TWO_KERNELS);
    await choose(page, "#kernel", "second");
    await shows(page, "#rewrite", "// second:");
    await enter(page, "Local size", "32");
    assert.match(await textOf(page, "#verdict"), /second, .* local 32/);
    await choose(page, "#kernel", "first");
    assert.ok(await page.isVisible("#problems .failure"));
  }));

  it("opens a file, and keeps it while an example is shown", inTab(async (page) => {
    await page.setInputFiles("#file", { name: "two.cl", mimeType: "text/plain", buffer: Buffer.from(TWO_KERNELS) });
    await shows(page, "#verdict", "first,");
    await choose(page, "#example", "saxpy.cl");
    await choose(page, "#example", "");
    assert.equal(await page.inputValue("#source"), TWO_KERNELS);
  }));

  it("drops a reply that a later edit has overtaken", inTab(async (page) => {
    // The first reply is held back, and cannot be aborted.
    await page.evaluate(() => {
      const realFetch = window.fetch;
      window.fetch = async (address, request) => {
        window.fetch = realFetch;
        const body = await (await realFetch(address, { ...request, signal: null })).json();
        await new Promise((resolve) => (window.release = resolve));
        return { ok: true, json: async () => body };
      };
    });
    await page.fill("#source", "kernel void older(global int *x) { *x = 1; }");
    while (!(await page.evaluate(() => "release" in window))) await page.waitForTimeout(20);
    await enter(page, "Source", "kernel void newer(global int *x) { *x = 1; }");
    await page.evaluate(() => window.release());
    await settled(page);
    assert.match(await textOf(page, "#verdict"), /newer,/);
  }));
});

describe("a platform with no GPU", () => {
  const { inTab } = usePage("--platform", fileURLToPath(new URL("cpu-only.toml", import.meta.url)));

  it("shows the CPU alone", inTab(async (page) => {
    assert.match(await textOf(page, "#verdict"), /Run on the CPU\s+the only device/);
    assert.match(await textOf(page, "#speedups"), /on the CPU/);
    assert.equal(await page.locator(".plot .gpu").count(), 0);
    assert.equal(await page.locator(".plot > svg .cpu polyline").count(), 2);
    assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|Infinity|undefined|null/);
  }));
});
