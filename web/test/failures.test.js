import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { enter, enterOptions, field, shows, textOf, usePage } from "./fixture.js";
import { allSettled, settled } from "./harness.js";

describe("failures", () => {
  const { inTab } = usePage();

  it("locates an error, and keeps the last answer as stale", inTab(async (page) => {
    const source = "kernel void f(global int *x) {\n  /* 🙂 */ *x = missing;\n}";
    await enter(page, "Source", source);
    assert.match(await textOf(page, "#problems"), /undeclared identifier 'missing'/);
    assert.ok(await page.isVisible("#stale"));
    assert.match(await textOf(page, "#listing"), /void matmul/);
    assert.equal(await page.locator("#editor .pce-line").nth(1).getAttribute("data-mark"), "error");
    await page.locator("#problems").getByRole("button").first().click();
    assert.equal(await page.evaluate(() => document.activeElement.selectionStart), source.indexOf("missing"));

    await page.keyboard.type("1;//");
    await settled(page);
    assert.ok(await page.isHidden("#stale"));
    assert.ok(await page.isHidden("#problems"));
  }));

  it("marks the field that is at fault, and gives the reason beside it in the page's words", inTab(async (page) => {
    await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
    const faults = [
      ["Local size", "many", /^many is not a whole number\.$/],
      ["Global size", "1024 * 1024", /^1024\*1024 is not a whole number\.$/],
      ["Global size", "0", /^The global size is zero/],
      ["Scalar arguments", "m=4", /^Unknown argument m; the scalar arguments are n/],
      ["Scalar arguments", "a=4", /under “Bytes copied”/],
      ["Loop trips", "1=4", /no loop that depends on data/],
      ["Build options", '-D "open', /quote/],
    ];
    for (const [label, text, reason] of faults) {
      await enter(page, label, text);
      assert.equal(await page.locator("[aria-invalid=true]").count(), 1, text);
      assert.equal(await field(page, label).getAttribute("aria-describedby"), "field-problem");
      assert.match(await textOf(page, "#field-problem"), reason);
      assert.doesNotMatch(await textOf(page, "body"), /`|query parameter| --[a-z]/);
      await enter(page, label, "");
    }
    assert.equal(await page.locator("[aria-invalid=true], .failure").count(), 0);
  }));

  it("understands sizes as people type them", inTab(async (page) => {
    for (const text of ["1920x1080", "1920 x 1080", "1920×1080", "(1920, 1080)", "{1920; 1080}", "1920, 1080", "0x780 1080"]) {
      await enter(page, "Global size", text);
      assert.match(await textOf(page, "#verdict[data-panel=fresh]"), /global 1920 × 1080/, text);
    }
  }));

  it("opens the build options for a missing macro, and starts its definition", inTab(async (page) => {
    assert.ok(await page.isHidden("#options"));
    await enter(page, "Source", "kernel void f(global int *x) { x[get_global_id(0)] = TILE; }");
    assert.ok(await page.isVisible("#options[aria-invalid=true]"));
    assert.equal(await page.evaluate(() => document.activeElement.id), "source");
    await page.getByRole("button", { name: "Define TILE" }).click();
    await page.keyboard.type("16");
    await settled(page);
    assert.equal(await page.inputValue("#options"), "-DTILE=16");
    assert.ok(await page.isHidden("#problems"));
  }));

  it("takes a missing header, however long, in every panel", inTab(async (page) => {
    await enter(page, "Source", '#include "real.h"\nkernel void f(global real *x) { x[get_global_id(0)] *= SCALE; }');
    assert.match(await textOf(page, "#problems"), /'real.h' file not found; add it under the build options Add real.h/);
    await enterOptions(page, "-DSCALE=2");
    const header = `typedef float real;\n// ${"-".repeat(100_000)}`;
    await page.setInputFiles("#header-files", { name: "real.h", mimeType: "text/plain", buffer: Buffer.from(header) });
    await shows(page, "#rewrite", "typedef float real");
    await allSettled(page);
    assert.equal(await page.locator(".failure").count(), 0);
  }));

  it("offers to add a header that CUDA has skipped", inTab(async (page) => {
    await enter(page, "Source", '#include "real.h"\n__global__ void f(real *x) { x[threadIdx.x] *= 2; }');
    assert.doesNotMatch(await textOf(page, "#problems"), / -I/);
    await page.getByRole("button", { name: "Add real.h" }).click();
    await page.keyboard.type("typedef float real;");
    await shows(page, "#verdict[data-panel=fresh]", "f, grid");
  }));

  it("shows markup in a source or a message as text", inTab(async (page) => {
    const markup = "<img id=smuggled src=x><b>bold</b>";
    await enter(page, "Source", `#warning ${markup}\nkernel void f(global int *x) { printf("${markup}"); x[get_global_id(0)] = 1; }`);
    for (const part of ["#editor", "#problems", "#listing", "#rewrite"]) await shows(page, part, markup);
    await enter(page, "Source", `#error ${markup}`);
    for (const part of ["#problems .failure", "#status"]) await shows(page, part, markup);
    assert.equal(await page.locator("#smuggled").count(), 0);
  }));

  it("offers to try again when the service cannot be reached", inTab(async (page) => {
    await page.route(/\/explain$/, (route) => route.abort(), { times: 1 });
    await enter(page, "Global size", "64,64");
    assert.match(await textOf(page, "#problems"), /cannot be reached/);
    await page.getByRole("button", { name: "Try again" }).click();
    await shows(page, "#verdict", /global 64\s×\s64/);
  }));
});

describe("a service with a token", () => {
  const { inTab } = usePage("--token", "open-sesame");

  it("asks for it, and keeps it in memory only", inTab(async (page) => {
    const submit = async (token) => {
      await page.keyboard.type(token);
      await page.keyboard.press("Enter");
      await settled(page);
    };
    await submit("wrong");
    assert.match(await textOf(page, "#token-note"), /refused/);
    await submit("open-sesame");
    assert.match(await textOf(page, "#verdict"), /Run on the GPU/);
    await shows(page, "#rewrite", "void matmul");
    await shows(page, "#ir", "get_global_id");
    assert.ok(await page.isHidden("#token-form"));
    const kept = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie, location.href]));
    assert.doesNotMatch(kept, /sesame/);
    await page.reload();
    await page.locator("#token").waitFor();
  }));
});
