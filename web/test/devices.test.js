import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { interval, seconds } from "../page/format.js";
import { choose, enter, pickDevice, shows, textOf, usePage } from "./fixture.js";
import { allSettled, settled } from "./harness.js";

describe("devices", () => {
  const { inTab, ask } = usePage();

  it("are found by a part of their name, and replace the one of their kind", inTab(async (page) => {
    await pickDevice(page, "#device-search", "4090", "RTX 4090");
    await pickDevice(page, "#device-search", "3700x", "Ryzen 7 3700X");
    assert.match(await textOf(page, "#times"), /RTX 4090[^]*Ryzen 7 3700X/);
    assert.match(await page.locator("#platform option:checked").textContent(), /RTX 4090 or .*3700X/);
    await choose(page, "#platform", "tahiti");
    assert.match(await textOf(page, "#times"), /HD 7970[^]*i7-3820/);
  }));

  it("are searched by keyboard", inTab(async (page) => {
    await page.fill("#device-search", "no such card");
    await shows(page, "#launch .popup", "No device has such a name");
    await page.fill("#device-search", "radeon pro");
    await shows(page, "#device-search-list", "Radeon Pro");
    await page.keyboard.press("ArrowDown");
    const second = await page.locator("#device-search-list li").nth(1).evaluate((option) => option.firstChild.textContent.trim());
    await page.keyboard.press("Enter");
    await shows(page, "#times", second);
    assert.ok(await page.isHidden("#device-search-list"));
  }));

  it("are compared on the same kernel and launch, the fastest first", inTab(async (page) => {
    await enter(page, "Global size", "512,512");
    await pickDevice(page, "#comparison-search", "4090", "RTX 4090");
    await page.getByRole("button", { name: /Remove .*A100/ }).click();
    await page.reload();
    await allSettled(page);

    const source = await page.inputValue("#source");
    const ids = ["gtx-1080-ti", "rtx-3080", "h100", "radeon-pro-w7800", "radeon-mi250x", "rtx-4090"];
    const answers = await Promise.all(ids.map((id) => ask(`predict?global=512,512&platform=${id}`, source)));
    const expected = answers.map(({ platform, kernels }) => ({ name: platform.gpu, time: kernels[0].time.gpu }));
    const rows = await page.locator("#comparison tr").evaluateAll((all) => all.map((row) => [0, 2, 3].map((cell) => row.cells[cell].textContent)));
    assert.deepEqual([...rows].sort(), expected.map(({ name, time }) => [name, seconds(time.seconds), interval(time)]).sort());
    const times = rows.map(([shown]) => expected.find(({ name }) => name === shown).time.seconds);
    assert.deepEqual(times, [...times].sort((a, b) => a - b));
  }));

  it("have no time in the comparison where they cannot run the launch", inTab(async (page) => {
    await enter(page, "Local size", "32,32");
    await pickDevice(page, "#comparison-search", "7970", "HD 7970");
    await settled(page);
    await shows(page, "#comparison tr:last-child", /HD 7970.*cannot run this launch/);
  }));
});
