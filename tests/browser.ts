// One Chromium for a test file, and pages on a real server.
import { afterAll, expect } from "bun:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { onEnd } from "./harness.ts";
import { serve } from "./server.ts";

let browser: ReturnType<typeof chromium.launch> | undefined;

/** Call once at the top of the test file. */
export function useBrowser() {
  afterAll(async () => (await browser)?.close());
}

/**
 * Serves the project, and opens its page as `croft ui` does. The test fails if the page throws, breaks its policy,
 * or asks any other server.
 */
export async function openPage(project, { viewport = { width: 1280, height: 800 }, ...options } = {}) {
  browser ??= chromium.launch({ executablePath: Bun.which("chromium") ?? "chromium", args: ["--disable-gpu"] });
  const faults = [];
  // Cleanups run in reverse, so a fault is raised only once the server has ended.
  onEnd(() => expect(faults).toEqual([]));
  const server = await serve(project, options);
  const page = await (await browser).newPage({ viewport, reducedMotion: "reduce" });
  const files = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => {
    if (request.url().startsWith("file:")) return;
    if (!request.url().includes(server.url)) faults.push(request.url());
    if (request.resourceType() !== "fetch") files.push(request.url());
  });
  onEnd(() => page.close());
  await page.goto(pathToFileURL(project.path(".croft/open-page.html")).href, { waitUntil: "commit" });
  await page.waitForURL(`${server.url}/#/`);

  return {
    server,
    page,
    /** The addresses of the files that it has loaded. */
    files,
    visit: (path) => page.goto(`${server.url}/#/${path}`),
    click: (name, within = page.locator("body")) =>
      within
        .getByRole("button", { name, exact: true })
        .or(within.getByRole("link", { name, exact: true }))
        .first()
        .click(),
    /** Waits until an element of that selector has the text. */
    see: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: "attached" }),
    gone: (selector) => page.locator(selector).first().waitFor({ state: "detached" }),
    texts: (selector) => page.locator(selector).allTextContents(),
  };
}
