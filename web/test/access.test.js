import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { enter, shows, textOf, usePage } from "./fixture.js";
import { settled } from "./harness.js";

async function tabTo(page, selector) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)) return;
  }
  assert.fail(`Tab does not reach ${selector}`);
}

describe("access", () => {
  const { inTab } = usePage();

  it("works by keyboard alone", inTab(async (page) => {
    const { keyboard } = page;
    await tabTo(page, "#source");
    await keyboard.press("ControlOrMeta+A");
    await keyboard.type("kernel void typed(global float *x) { x[get_global_id(0)] *= 2; }");
    await tabTo(page, "#global");
    await keyboard.type("65536");
    await tabTo(page, "#resident");
    await keyboard.press("Space");
    await settled(page);
    assert.match(await textOf(page, "#verdict"), /typed, global 65536, .* resident/);

    await tabTo(page, "#roofline summary");
    await keyboard.press("Enter");
    assert.match(await textOf(page, "#roofline-table"), /Bandwidth/);
    await tabTo(page, "#factor");
    await keyboard.press("End");
    await shows(page, "#rewrite", "typed: each work-item does the work of 32");

    await shows(page, "#ast .canvas", "*=");
    await tabTo(page, "#ast input");
    await keyboard.press("Space");
    assert.equal(await page.locator("#ast [data-relation=child]").count(), 0);
    await tabTo(page, "#ast .canvas");
    await keyboard.press("ArrowDown");
    await keyboard.press("ArrowDown");
    assert.match(await textOf(page, "#ast .selection"), /^type void/);
    await tabTo(page, "#ast .selection button");
    await keyboard.press("Enter");
    assert.equal(await page.evaluate(() => document.activeElement.selectionStart), "kernel ".length);
  }));

  it("fits a window of 360 px", inTab(async (page) => {
    const overflowing = () =>
      page.locator("html, .card").evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id));
    const name = "a_long_name".repeat(12);
    await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
    await enter(page, "Source", `kernel void ${name}(global float *${name}s) { ${name}s[get_global_id(0)] *= 2; }\nkernel void g() {}`);
    await shows(page, "#rewrite", name);
    await shows(page, "#ast .canvas", "*=");
    assert.deepEqual(await overflowing(), []);
    await enter(page, "Source", `${name} x;`);
    assert.deepEqual(await overflowing(), []);
  }, { viewport: { width: 360, height: 740 } }));
});
