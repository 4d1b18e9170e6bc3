import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { enter, openFile, shows, textOf, usePage } from "./fixture.js";

describe("the graphs", () => {
  const { inTab, ask } = usePage();

  for (const view of ["ast", "ir"]) {
    it(`has a switch for each relation of the ${view}`, inTab(async (page) => {
      const source = "kernel void f(global int *x, int n) { int a = *x; if (a) x[n] = a; }";
      const { relations, kernels: [{ nodes, edges }] } = await ask(`graph?view=${view}`, source);
      await enter(page, "Source", source);
      await shows(page, `#${view}`, `${nodes.length} nodes and ${edges.length} edges`);
      const drawn = (relation) =>
        page.locator(`#${view} [data-relation=${relation}] .edge`).evaluateAll(([path]) => path?.getAttribute("d").match(/M/g).length ?? 0);
      for (const relation of relations) {
        const count = edges.filter((edge) => edge.relation === relation).length;
        const box = page.locator(`#${view}`).getByRole("checkbox", { name: `${relation} ${count}` });
        await box.check();
        assert.equal(await drawn(relation), count, relation);
        await box.uncheck();
        assert.equal(await drawn(relation), 0, relation);
      }
      await enter(page, "Source", source.replace("= a", "= a * a + n"));
      await page.locator(`#${view}`, { hasNotText: `${nodes.length} nodes` }).waitFor();
      assert.equal(await page.locator(`#${view} input:checked`).count(), 0);
    }));
  }

  it("describes a node, and follows its edges", inTab(async (page) => {
    await page.locator("#ir").getByRole("option", { name: "get_global_id" }).first().click();
    assert.match(await textOf(page, "#ir .selection"), /get_global_id.*line 3/);
    await page.locator("#ir .selection li", { hasText: "data from" }).getByRole("button").click();
    assert.match(await textOf(page, "#ir [aria-selected=true]"), /^constant/);
  }));

  it("reaches every node of a large graph, and draws only those in sight", inTab(async (page) => {
    const statements = Array.from({ length: 1200 }, (_, index) => `  x[i + ${index}] += x[i];`);
    const source = `kernel void large(global float *x) {\n  int i = get_global_id(0);\n${statements.join("\n")}\n}`;
    const [{ nodes }] = (await ask("graph?view=ast", source)).kernels;
    assert.ok(nodes.length > 5000);
    await openFile(page, "large.cl", source);
    await shows(page, "#ast", `${nodes.length.toLocaleString("en")} nodes`);
    await page.locator("#ast .canvas").evaluate((canvas) => canvas.scrollTo(0, canvas.scrollHeight));
    await page.locator(`#ast-node-${nodes.length - 1}`).waitFor();
    assert.ok((await page.locator("#ast .node").count()) < 100);
    assert.match(await textOf(page, "#listing .fold"), /Only the first 1,000 of/);
  }));
});
