import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { deflateSync } from "node:zlib";
import { choose, CLIPBOARD, enter, enterOptions, field, openFile, openTab, pickDevice, shows, textOf, TWO_KERNELS, usePage } from "./fixture.js";
import { settled } from "./harness.js";

const OWN = "your source";
const MINE = '#include "step.h"\n// größer 🙂\nkernel void mine(global float *x, int n) { x[get_global_id(0)] *= SCALE + STEP + n; }';

async function doSomeWork(page) {
  await choose(page, "#draft", OWN);
  await enter(page, "Source", MINE);
  await enterOptions(page, "-DSCALE=3");
  await page.getByRole("button", { name: "Add step.h" }).click();
  await page.keyboard.type("#define STEP 2");
  await enter(page, "Global size", "4096");
  await enter(page, "Scalar arguments", "n=7");
  await page.check("#resident");
  await choose(page, "#platform", "tahiti");
  await pickDevice(page, "#device-search", "v100", "V100");
}

async function assertWorkIsShown(page) {
  await settled(page);
  const labels = ["Source", "Build options", "Header's text", "Global size", "Scalar arguments"];
  const values = await Promise.all(labels.map((label) => field(page, label).inputValue()));
  assert.deepEqual(values, [MINE, "-DSCALE=3", "#define STEP 2", "4096", "n=7"]);
  assert.match(await textOf(page, "#verdict"), /V100[^]*i7-3820[^]*mine, global 4096, .* resident/);
}

const withoutFragment = (page) => page.url().split("#")[0];
const linkTo = (page, shared) => `${withoutFragment(page)}#v1=${deflateSync(JSON.stringify(shared)).toString("base64url")}`;

describe("the user's work", () => {
  const { inTab } = usePage();

  for (const direct of [false, true]) {
    it(`lasts through a reload, Back and a new tab, ${direct ? "at the root" : "behind a prefix"}`, inTab(async (page) => {
      await doSomeWork(page);
      await page.reload();
      await assertWorkIsShown(page);
      await page.getByRole("link", { name: "Licences" }).click();
      await shows(page, "body", "MIT License");
      await page.goBack();
      await assertWorkIsShown(page);
      await assertWorkIsShown(await openTab(page.context(), withoutFragment(page)));
    }, { direct }));
  }

  it("keeps what was typed just before a reload", inTab(async (page) => {
    await page.fill("#source", "kernel void half_typed(");
    await page.reload();
    await settled(page);
    assert.equal(await page.inputValue("#source"), "kernel void half_typed(");
  }));

  it("keeps two tabs apart", inTab(async (page) => {
    const other = await openTab(page.context(), withoutFragment(page));
    await enter(page, "Global size", "64,64");
    await enter(other, "Global size", "32,32");
    await page.reload();
    await settled(page);
    assert.equal(await page.inputValue("#global"), "64,64");
  }));

  it("is not written over by an older tab once its own is closed", inTab(async (page) => {
    const kernelNamed = (name) => `kernel void ${name}() {}`;
    await choose(page, "#draft", OWN);
    const other = await openTab(page.context(), withoutFragment(page));
    for (const turn of [1, 2, 3]) {
      await enter(other, "Source", kernelNamed(`newer${turn}`));
      if (turn === 3) await other.close();
      await enter(page, "Source", kernelNamed(`older${turn}`));
    }
    const later = await openTab(page.context(), withoutFragment(page));
    assert.equal(await later.inputValue("#source"), kernelNamed("older3"));
    assert.deepEqual(await later.locator("#draft > option").allTextContents(), [OWN, `${OWN}, from another tab`]);
    await choose(later, "#draft", `${OWN}, from another tab`);
    assert.equal(await later.inputValue("#source"), kernelNamed("newer3"));
  }));

  it("travels in the fragment of a link", inTab(async (page, openAsAnother) => {
    await doSomeWork(page);
    await page.getByRole("link", { name: "Skip to the verdict" }).press("Enter");
    await page.getByRole("button", { name: "Copy link" }).click();
    await shows(page, "#copy-link", "Link copied");
    const link = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(link, /\/tools\/kerncast\/#v1=[\w-]+$/);
    assert.equal(link, page.url());
    await assertWorkIsShown(await openAsAnother(link));
  }, CLIPBOARD));

  it("is not replaced by a link, and Back returns to it", inTab(async (page) => {
    await choose(page, "#draft", OWN);
    await enter(page, "Source", TWO_KERNELS);
    await choose(page, "#platform", "tahiti");
    const link = linkTo(page, { work: { source: "kernel void linked() {}", kernel: "linked" } });
    await page.goto(link);
    await shows(page, "#verdict", "linked,");
    await page.goBack();
    await shows(page, "#verdict", /HD 7970[^]*first,/);
    const again = await openTab(page.context(), link);
    assert.equal(await again.locator("#draft option", { hasText: "from a link" }).count(), 1);
  }));

  it("says when a link cannot be read", inTab(async (page, openAsAnother) => {
    const tooLarge = linkTo(page, { work: { source: " ".repeat(9 << 20) } });
    for (const link of [page.url().slice(0, -20), page.url().replace("#v1=", "#v2="), tooLarge]) {
      const opened = await openAsAnother(link);
      assert.match(await textOf(opened, "#link-notice"), /Nothing was opened/);
      assert.match(await textOf(opened, "#verdict"), /matmul/);
    }
    const odd = await openAsAnother(linkTo(page, { work: { source: 7, headers: [null], launches: {} }, hardware: { gpu: "unheard-of" } }));
    assert.equal(await odd.getAttribute("[aria-invalid=true]", "id"), "platform");
  }));

  it("warns when the browser cannot keep it, and still has it in the address", inTab(async (page) => {
    await page.evaluate(() => {
      Storage.prototype.setItem = () => {
        throw new DOMException("full", "QuotaExceededError");
      };
    });
    await enter(page, "Source", TWO_KERNELS);
    assert.match(await textOf(page, "#storage-notice"), /may lose your work/);
    await page.reload();
    await shows(page, "#verdict", "first,");
  }));

  it("survives looking at an example, and typing in one", inTab(async (page) => {
    await doSomeWork(page);
    await choose(page, "#draft", "saxpy.cl");
    assert.deepEqual([await page.inputValue("#global"), await page.inputValue("#options")], ["", ""]);
    const example = await page.inputValue("#source");
    await page.locator("#source").press("Space");
    await choose(page, "#draft", OWN);
    await assertWorkIsShown(page);

    await choose(page, "#draft", { label: "saxpy.cl (edited)" });
    assert.equal(await page.inputValue("#source"), ` ${example}`);
    page.once("dialog", (dialog) => dialog.accept());
    await page.getByRole("button", { name: "Restore" }).click();
    assert.equal(await page.inputValue("#source"), example);
  }));

  it("is read as HIP where its file is named so", inTab(async (page) => {
    await openFile(page, "clear.hip", "__global__ void clear(float *x) { x[hipThreadIdx_x] = 0; }");
    assert.equal(await page.inputValue("#language"), "hip");
    assert.match(await textOf(page, "#verdict"), /clear, grid/);
  }));

  it("survives opening a file, and the same file again", inTab(async (page) => {
    await choose(page, "#draft", OWN);
    await enter(page, "Source", "kernel void mine() {}");
    await openFile(page, "two.cl", TWO_KERNELS);
    await enter(page, "Global size", "640");
    await openFile(page, "two.cl", `// changed on disk\n${TWO_KERNELS}`);
    await page.locator("#source").press("Space");
    await openFile(page, "two.cl", TWO_KERNELS);
    assert.equal(await page.inputValue("#global"), "640");
    assert.deepEqual(await page.locator("#draft > option").allTextContents(), [OWN, "two.cl (edited)", "two.cl (2)"]);

    page.once("dialog", (dialog) => dialog.accept());
    await page.locator("#remove").click();
    await settled(page);
    await page.reload();
    await shows(page, "#verdict", "mine,");
    assert.deepEqual(await page.locator("#draft > option").allTextContents(), [OWN, "two.cl (edited)"]);
  }));
});
