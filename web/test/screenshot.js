// Writes the picture that the README shows.

import { fileURLToPath } from "node:url";
import { allSettled, startBrowser, startService } from "./harness.js";
import { startProxy } from "./proxy.js";

const WIDTH = 1280;

const service = await startService();
const proxy = await startProxy(service.url);
let browser;
try {
  browser = await startBrowser();
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 1000 } });
  await page.goto(proxy.url);
  await allSettled(page);
  await page.selectOption("#draft", "particles.cu");
  await allSettled(page);
  const lowest = await Promise.all(["#comparison", "#launch"].map((id) => page.locator(id).boundingBox()));
  const clip = { x: 0, y: 0, width: WIDTH, height: Math.max(...lowest.map(({ y, height }) => y + height)) + 10 };
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/page.png", import.meta.url)), clip, fullPage: true });
} finally {
  await browser?.close();
  proxy.stop();
  await service.stop();
}
