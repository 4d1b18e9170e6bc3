// Starts the real service and a headless Chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY = process.env.KERNCAST_BIN ?? fileURLToPath(new URL("../../target/release/kerncast", import.meta.url));

/** Runs `kerncast serve` on a free loopback port. */
export async function startService(...flags) {
  const env = { ...process.env, KERNCAST_LOG: "info", KERNCAST_TOKEN: undefined };
  const child = spawn(BINARY, ["serve", "--listen", "127.0.0.1:0", ...flags], { env, stdio: ["ignore", "ignore", "pipe"] });
  const address = await new Promise((resolve, reject) => {
    const log = [];
    createInterface({ input: child.stderr }).on("line", (line) => {
      log.push(line);
      if (line.includes('"listening"')) resolve(JSON.parse(line).address);
    });
    child.on("error", reject);
    child.on("close", () => reject(new Error(`kerncast stopped before it listened:\n${log.join("\n")}`)));
  });
  const exited = once(child, "exit");
  return {
    url: `http://${address}/`,
    async stop() {
      child.kill();
      await exited;
    },
  };
}

export function startBrowser() {
  const executablePath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until the page has an answer, or a failure, for what it now holds. */
export const settled = (page) => page.locator("body[data-state]:not([data-waiting])").waitFor();

/** Waits for the panels that make requests of their own, too. */
export const allSettled = (page) => page.locator("body[data-state]:not([data-waiting], :has([data-panel=waiting]))").waitFor();
