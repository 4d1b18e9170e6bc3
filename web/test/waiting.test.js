import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { choose, CLIPBOARD, enter, holdBack, shows, textOf, TWO_KERNELS, usePage } from "./fixture.js";
import { allSettled, settled } from "./harness.js";

const panelsThatAre = (page, state) => page.locator(`[data-panel=${state}]`).evaluateAll((all) => all.map(({ id }) => id));

describe("a slow service", () => {
  const { inTab } = usePage();

  it("has every panel marked until the answer comes", inTab(async (page) => {
    await allSettled(page);
    const release = await holdBack(page, "explain");
    await page.fill("#global", "64,64");
    assert.equal((await panelsThatAre(page, "waiting")).length, await page.locator(".result").count());
    const badge = await page.locator("#verdict[aria-busy=true]").evaluate((panel) => getComputedStyle(panel, "::after").content);
    assert.equal(badge, '"Updating…"');
    assert.ok(await page.isDisabled("#copy"));
    release();
    await allSettled(page);
    assert.match(await textOf(page, "#verdict"), /global 64 × 64/);
  }));

  it("never lets Copy give another kernel's source", inTab(async (page) => {
    await enter(page, "Source", TWO_KERNELS);
    await allSettled(page);
    const releases = await Promise.all(["coarsen", "graph", "predict"].map((route) => holdBack(page, route)));
    await choose(page, "#kernel", "second");
    assert.deepEqual(await panelsThatAre(page, "waiting"), ["comparison", "coarsening", "ast", "ir"]);
    assert.ok(await page.isDisabled("#copy"));
    for (const release of releases) release();
    await page.locator("#copy").click();
    await shows(page, "#copy", "Copied");
    assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^\/\/ second:/);
  }, CLIPBOARD));

  it("leaves the panels stale after a failure, whatever is chosen in them", inTab(async (page) => {
    await enter(page, "Source", "kernel void broken(");
    await page.selectOption("#factor", "8");
    await page.locator("#comparison button").first().click();
    assert.equal((await panelsThatAre(page, "stale")).length, await page.locator(".result").count());
    assert.ok(await page.isDisabled("#copy"));
  }));

  for (const [route, place] of [["explain", "#problems"], ["coarsen", "#rewrite-note"], ["predict", "#comparison"], ["graph", "#ast"]]) {
    it(`is given up on when /${route} does not answer`, inTab(async (page) => {
      await page.clock.install();
      const release = await holdBack(page, route);
      const asked = page.waitForRequest(new RegExp(`/${route}`));
      await page.selectOption("#draft", "saxpy.cl");
      await asked;
      await page.clock.fastForward(60_000);
      await shows(page, place, /did not answer within \d+ s/);
      release();
      await page.locator(place).getByRole("button", { name: "Try again" }).click();
      await page.locator(`${place} .failure`).waitFor({ state: "detached" });
    }));
  }

  it("has its reply dropped when a later edit has overtaken it", inTab(async (page) => {
    // The first explanation is held back, and cannot be aborted.
    await page.evaluate(() => {
      const realFetch = window.fetch;
      window.fetch = async (address, request) => {
        if (address !== "explain") return realFetch(address, request);
        window.fetch = realFetch;
        const body = await (await realFetch(address, { ...request, signal: null })).json();
        await new Promise((resolve) => (window.release = resolve));
        return { ok: true, json: async () => body };
      };
    });
    await page.fill("#source", "kernel void older(global int *x) { *x = 1; }");
    await page.waitForFunction(() => "release" in window);
    await enter(page, "Source", "kernel void newer(global int *x) { *x = 1; }");
    await page.evaluate(() => window.release());
    await settled(page);
    assert.match(await textOf(page, "#verdict"), /newer,/);
  }));
});
