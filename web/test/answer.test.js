import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { gain, interval, percent, seconds, sizes } from "../page/format.js";
import { choose, enter, plain, shows, textOf, usePage } from "./fixture.js";

const withoutBackticks = (text) => text.replaceAll("`", "");

const centreOf = async (locator) => {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
};

describe("the answer", () => {
  const { inTab, ask } = usePage();
  const explained = async (page, query = "") => (await ask(`explain?${query}`, await page.inputValue("#source"))).kernels[0];

  it("gives the service's verdict for every example", inTab(async (page) => {
    const names = await page.locator("#draft optgroup option").evaluateAll((options) => options.map(({ value }) => value).filter(Boolean));
    assert.ok(names.length >= 2);
    for (const name of names) {
      await choose(page, "#draft", name);
      const { mapping, coarsening, assumptions, warnings } = await explained(page);
      const verdict = await textOf(page, "#verdict");
      const device = [`Run on the ${mapping.device.toUpperCase()}`, `${Math.round(mapping.confidence * 100)}% sure`];
      for (const text of [...device, `Coarsen ×${coarsening.factor}`, ...[...assumptions, ...warnings].map(withoutBackticks)]) {
        assert.ok(verdict.includes(text), `${name}: "${text}" is not in ${verdict}`);
      }
    }
  }));

  it("gives each device's time with its interval, the occupancy and the group size", inTab(async (page) => {
    const { time, resources, work_group: group } = await explained(page);
    for (const device of ["cpu", "gpu"]) {
      const cells = await page.locator(`#times .${device} td`).allTextContents();
      assert.match(cells[1], /^[\d.]+\s\S+ to [\d.]+\s\S+$/);
      assert.deepEqual(cells.slice(0, 3), [seconds(time[device].seconds), interval(time[device]), `+\u00a0${seconds(time[device].copies)}`]);
    }
    assert.ok((await textOf(page, "#verdict dl")).includes(`${percent(resources.occupancy)}, with ${resources.registers} registers`));
    assert.equal(await textOf(page, ".group h2"), plain(`Local size ${sizes(group.size)}`));
  }));

  it("gives a verdict that follows from the times that it shows", inTab(async (page) => {
    await choose(page, "#draft", "saxpy.cl");
    for (const size of [256, 1 << 20, 1 << 26]) {
      await enter(page, "Global size", String(size));
      const { time } = await explained(page, `global=${size}`);
      const [cpu, gpu] = [time.cpu, time.gpu].map((each) => each.seconds + each.copies);
      const [faster, slower] = [Math.min(cpu, gpu), Math.max(cpu, gpu)];
      const verdict = await textOf(page, ".decision >> nth=0");
      assert.ok(verdict.startsWith(`Run on the ${gpu < cpu ? "GPU" : "CPU"}`), verdict);
      assert.ok(verdict.endsWith(plain(`${seconds(faster)} against ${seconds(slower)} with the copies`)), verdict);
      assert.ok(Math.abs(Number(verdict.match(/about ([\d.]+)×/)[1]) / (slower / faster) - 1) < 0.01, verdict);
    }
  }));

  it("puts each finding beside its line", inTab(async (page) => {
    await choose(page, "#draft", "particles.cu");
    const { findings } = await explained(page);
    assert.ok(findings.length > 0);
    const items = page.locator("#finding-list li");
    assert.equal(await items.count(), findings.length);
    for (const [index, { line, message, fix, speedup }] of findings.entries()) {
      const text = (await items.nth(index).innerText()).toLowerCase();
      for (const part of [gain(speedup), `line ${line}`, message, fix]) assert.ok(text.includes(withoutBackticks(part).toLowerCase()), part);
      assert.equal(await page.locator("#editor .pce-line").nth(line - 1).getAttribute("data-mark"), "finding");
      const row = page.locator("#listing tr", { has: page.getByRole("rowheader", { name: String(line), exact: true }) });
      assert.ok((await row.textContent()).includes(withoutBackticks(message)));
    }
    await items.first().getByRole("button").click();
    const caretLine = await page.locator("#source").evaluate((area) => area.value.slice(0, area.selectionStart).split("\n").length);
    assert.equal(caretLine, findings[0].line);
    await page.keyboard.press("Enter");
    assert.equal(await page.locator("#editor [data-mark]").count(), 0);
  }));

  it("follows the launch and the platform", inTab(async (page) => {
    assert.match(await textOf(page, "#verdict"), /Run on the GPU/);
    await enter(page, "Global size", "16 16");
    await enter(page, "Scalar arguments", "n = 16");
    await choose(page, "#platform", "tahiti");
    const { mapping } = await explained(page, "platform=tahiti&global=16,16&arg=n=16");
    const expected = `Run on the ${mapping.device.toUpperCase()}\\s+${percent(mapping.confidence)} sure[^]*Radeon HD 7970[^]*global 16 × 16`;
    assert.match(await textOf(page, "#verdict"), new RegExp(expected));
  }));

  it("gives no time to a device that cannot run the launch", inTab(async (page) => {
    const isSound = async () => assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|Infinity|undefined|null/);
    await enter(page, "Global size", "1024 1024");
    await enter(page, "Local size", "64 32");
    assert.match(await textOf(page, "#verdict"), /Run on the CPU\s+the GPU cannot run this launch[^]*the limit is 1024/);
    assert.equal(await page.locator(".plot .gpu").count(), 0);
    assert.match(await textOf(page, "#speedups"), /on (the|such a) CPU/);
    await isSound();
    await enter(page, "Local size", "256 256");
    assert.match(await textOf(page, "#verdict"), /Runs nowhere\s+no device can run this launch/);
    await isSound();
  }));

  it("speaks of grids and blocks for CUDA, and offers no rewrite", inTab(async (page) => {
    await choose(page, "#draft", "saxpy.cu");
    assert.equal(await page.getAttribute("#grid", "placeholder"), "4096");
    assert.ok(await page.isHidden("#global"));
    await enter(page, "Block size", "128");
    assert.match(await textOf(page, "#verdict"), /grid 4,?096, block 128/);
    assert.match(await textOf(page, "#coarsening"), /by hand/);
    assert.ok(await page.isHidden("#copy"));
    assert.doesNotMatch(await textOf(page, "main"), /work-item|global size/i);
    await choose(page, "#draft", "matmul.cl");
    assert.ok(await page.isHidden("#grid"));
    await shows(page, "#rewrite", "kernel");
  }));

  it("takes the launch from a comment until a field overrides it", inTab(async (page) => {
    await enter(page, "Source", "// kerncast: global=4096 local=32\nkernel void f(global int *x) { x[get_global_id(0)]++; }");
    assert.equal(await page.getAttribute("#global", "placeholder"), "4096");
    await enter(page, "Global size", "8192");
    assert.match(await textOf(page, "#verdict"), /global 8192, local 32/);
  }));

  it("shows that a comment makes the data resident, and lets the user turn that off", inTab(async (page) => {
    await choose(page, "#draft", "transpose.cl");
    await enter(page, "Local size", "8,8");
    assert.ok(await page.isChecked("#resident"));
    assert.equal(await textOf(page, "#resident-note"), "(by the comment)");
    await page.uncheck("#resident");
    await page.reload();
    await shows(page, "#verdict", /local 8\s×\s8, .* copied/);
    assert.ok(!(await page.isChecked("#resident")));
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
    // One long chain of arithmetic is faster on a CPU, and millions of them on a GPU.
    await enter(page, "Source", `kernel void chain(global float *x) {
      float value = x[get_global_id(0)];
      for (int round = 0; round < 100000; round++) value = value * value + 0.5f;
      x[get_global_id(0)] = value;
    }`);
    await enter(page, "Global size", "65536");
    await enter(page, "Local size", "1");
    const { scaling, break_even: { copied } } = await explained(page, "global=65536&local=1");
    assert.equal(copied.gpu_wins, "above");
    const plot = page.getByRole("img", { name: /^Predicted time/ });
    assert.equal(await plot.locator(".gpu rect").count(), scaling.copied.length);
    const index = scaling.copied.findIndex(({ global }) => global.join() === copied.global.join());
    const [rule, point] = [await centreOf(plot.locator(".break-even path")), await centreOf(plot.locator(".cpu circle").nth(index))];
    assert.ok(Math.abs(rule.x - point.x) < 1);
    assert.ok((await textOf(page, "#scaling-note")).includes(copied.global.join(" × ")));
    assert.match(await textOf(page, "#scaling-note"), /arguments that give a size grow and shrink with the launch/);
    await page.locator("#scaling").getByLabel("resident", { exact: true }).check();
    assert.match(await textOf(page, "#scaling-note"), /With the data resident/);
    assert.equal(await page.locator("#scaling-table tbody tr").count(), scaling.resident.length);
  }));
});

describe("a platform with no GPU", () => {
  const { inTab } = usePage("--platform", fileURLToPath(new URL("cpu-only.toml", import.meta.url)));

  it("shows the CPU alone", inTab(async (page) => {
    assert.match(await textOf(page, "#verdict"), /Run on the CPU\s+the only device/);
    assert.match(await textOf(page, "#speedups"), /on (the|such a) CPU/);
    assert.equal(await page.locator(".plot .gpu").count(), 0);
    assert.equal(await page.locator(".plot > svg .cpu polyline").count(), 2);
    assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|Infinity|undefined|null/);
  }));
});
