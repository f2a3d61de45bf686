// How soon a person sees the project on the page.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import type { Case, Trial } from "./case.ts";
import type { Project } from "./project.ts";
import { serve } from "./server.ts";
import { writeTree } from "./tables.ts";

/** Runs in the page. `shown` settles to the milliseconds from navigation until the list of assets has been painted. */
const WATCH = `globalThis.shown = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!document.querySelector(".assets tbody tr")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  observer.observe(document, { childList: true, subtree: true });
})`;

/** Throws unless the page then finds that asset, and says that it is fresh. */
async function visit(browser: Browser, project: Project, asset: string): Promise<Trial> {
  await using server = await serve(project);
  await using page = await browser.newPage();
  await page.addInitScript(WATCH);
  await page.goto(`${server.url}/#token=${readFileSync(join(project.root, ".croft/acting-token"), "utf8")}`);
  await page.locator(".assets").waitFor();
  const seconds = (await page.evaluate<number>("shown")) / 1000;
  await page.getByLabel("Search assets").fill(asset);
  await page.locator(".assets tr", { hasText: `${asset}fresh` }).waitFor();
  return { croft: { seconds, peakBytes: server.residentBytes() } };
}

export const firstView: Case["trials"] = async function* (project, size) {
  const last = `t${size - 1}`;
  writeTree(project, size);
  await project.build(last, { added: 1000 });
  await using browser = await chromium.launch({
    executablePath: Bun.which("chromium") ?? "chromium",
    args: ["--disable-gpu"],
  });
  // The browser is still starting during its first visit.
  await visit(browser, project, last);
  for (;;) yield await visit(browser, project, last);
};
