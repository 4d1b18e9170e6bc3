import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { choose, enter, openFile, shows, usePage } from "./fixture.js";

const tokens = (page, kind) => page.locator(`#editor .token.${kind}`).allTextContents();
const colourOf = (page, selector) => page.locator(selector).first().evaluate((element) => getComputedStyle(element).color);
const drawnText = async (page) => (await page.locator("#editor .pce-line").allTextContents()).join("");

describe("the editor", () => {
  const { inTab } = usePage();

  it("colours OpenCL and CUDA", inTab(async (page) => {
    assert.ok((await tokens(page, "keyword")).includes("__kernel"));
    assert.notEqual(await colourOf(page, "#editor .keyword"), await colourOf(page, "#editor .pce-line"));
    await choose(page, "#draft", "reduce.cu");
    assert.ok((await tokens(page, "keyword")).includes("__shared__"));
    assert.ok((await tokens(page, "constant")).includes("threadIdx"));
  }));

  it("draws what is typed, and undoes it", inTab(async (page) => {
    const source = await page.inputValue("#source");
    await page.locator("#source").pressSequentially("// a < b && c\n//");
    await shows(page, "#editor .comment", "//__kernel");
    assert.equal(await drawnText(page), `// a < b && c\n//${source}\n`);
    await page.keyboard.press("ControlOrMeta+Z");
    await page.locator("#editor .comment", { hasText: "//__kernel" }).waitFor({ state: "detached" });
    assert.equal(await drawnText(page), `${await page.inputValue("#source")}\n`);
  }));

  it("wraps a long line where the text area does", inTab(async (page) => {
    await enter(page, "Source", `kernel void f() { /* ${"a few words, ".repeat(300)}*/ }`);
    const hiddenHeight = await page.locator("#source").evaluate((area) => {
      const drawnHeight = area.offsetHeight;
      area.style.height = "0";
      return area.scrollHeight - drawnHeight;
    });
    assert.equal(hiddenHeight, 0);
  }));

  it("leaves a very long source plain", inTab(async (page) => {
    const source = `kernel void f() {}\n${`// ${"-".repeat(100)}\n`.repeat(1200)}`;
    await openFile(page, "long.cl", source);
    assert.equal(await page.locator("#editor .token").count(), 0);
    assert.equal(await drawnText(page), `${source}\n`);
  }));
});
