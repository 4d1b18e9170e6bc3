// What the test files share: one service and one browser for each file, and a fresh profile for each test.
// Every test runs behind a proxy with a path prefix, unless it asks to be `direct`.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { settled, startBrowser, startService } from "./harness.js";
import { startProxy } from "./proxy.js";

export const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

export const TWO_KERNELS = `__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void first(global float *x, int n) { x[get_global_id(0)] *= n; }
kernel void second(global int *y, int m) { y[get_global_id(0)] += m; }`;

/** Call it inside `describe`. `flags` are for `kerncast serve`. */
export function usePage(...flags) {
  let service, proxy, browser;
  before(async () => {
    service = await startService(...flags);
    proxy = await startProxy(service.url);
    browser = await startBrowser();
  });
  after(async () => {
    await browser?.close();
    proxy?.stop();
    await service?.stop();
  });

  return {
    /**
     * A test body. It also fails if the page throws, breaks its policy, or asks for anything outside its own address.
     * The body gets the page, and a function that opens an address as somebody else.
     */
    inTab: (body, { direct = false, ...options } = {}) => async () => {
      const home = direct ? service.url : proxy.url;
      const faults = [];
      const profiles = [];
      async function openInNewProfile(address) {
        const profile = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
        profiles.push(profile);
        profile.on("weberror", (fault) => faults.push(fault.error().message));
        profile.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()));
        profile.on("request", (request) => request.url().startsWith(home) || faults.push(`it asked for ${request.url()}`));
        return openTab(profile, address);
      }
      try {
        await body(await openInNewProfile(home), openInNewProfile);
      } finally {
        await Promise.all(profiles.map((profile) => profile.close()));
        assert.deepEqual(faults, []);
      }
    },

    /** The service's own answer, to hold the page against. */
    async ask(route, source) {
      const response = await fetch(service.url + route, { method: "POST", body: source });
      assert.equal(response.status, 200);
      return response.json();
    },
  };
}

export async function openTab(profile, address) {
  const page = await profile.newPage();
  await page.goto(address);
  await settled(page);
  return page;
}

export const field = (page, label) => page.getByRole("textbox", { name: label, exact: true });

export async function enter(page, label, text) {
  await field(page, label).fill(text);
  await settled(page);
}

export async function enterOptions(page, options) {
  await page.locator("#build").evaluate((details) => (details.open = true));
  await enter(page, "Build options", options);
}

export async function choose(page, selector, value) {
  await page.selectOption(selector, value);
  await settled(page);
}

export async function openFile(page, name, text) {
  await page.setInputFiles("#file", { name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await page.waitForFunction((source) => document.getElementById("source").value === source, text);
  await settled(page);
}

/** Searches for a device, and clicks the first that is found with this name. */
export async function pickDevice(page, selector, words, name) {
  await page.fill(selector, words);
  await page.locator(`${selector}-list`).getByRole("option", { name }).first().click();
  await settled(page);
}

/** Holds back the requests to a route, as a slow service would. The result lets them go. */
export async function holdBack(page, route) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(new RegExp(`/${route}(\\?|$)`), (held) => released.then(() => held.continue()).catch(() => {}));
  return release;
}

/** Waits for an element that holds the text. */
export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

/** With plain spaces for those that do not break. */
export const plain = (text) => text.replaceAll("\u00a0", " ");

export const textOf = async (page, selector) => plain(await page.locator(selector).innerText());
