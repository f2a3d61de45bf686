import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { openPage, useBrowser } from "./browser.ts";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { ENDLESS, serve } from "./server.ts";
import { freePort } from "./servers.ts";
import { SpendingProject, USAGE } from "./spending_project.ts";

useHarness();
useBrowser();

const MARKUP = '<img src=x onerror="throw 1">';
const EXACT = [
  "9007199254740993",
  "12345678901234567890.10",
  "2026-03-01T08:30:00.123456+01:00",
  '{"n":12345678901234567890.10}',
];

/** orders → totals → capped, whose check has stopped its second write; and `exact`, apart from them. */
async function shop() {
  const project = new Project({ timezone: "Europe/Berlin" });
  const orders = (first) =>
    project.sql(
      "orders",
      `-- description: All orders ${MARKUP}\n-- key: id\n-- warn: amount < 598\n-- check: not_null(amount)
      SELECT id, if(id = 0, ${first}, id) AS amount, if(id % 4 = 0, NULL, ['north', 'south'][id % 2 + 1]) AS region FROM range(600) r(id)`,
    );
  orders(0);
  project.sql("totals", "SELECT region, sum(amount) AS total FROM orders GROUP BY region");
  project.sql("capped", "-- check: total >= 0\nSELECT region, total FROM totals");
  project.sql(
    "exact",
    `SELECT ${EXACT[0]} AS big, ${EXACT[1]} AS money, TIMESTAMPTZ '2026-03-01 07:30:00.123456Z' AS moment,
      '${EXACT[3]}'::JSON AS doc, '${MARKUP}' AS "<b>""text", '=1+1' AS formula`,
  );
  await project.run();
  orders(-99999);
  await project.run([], 3);
  return project;
}

test("the overview, an asset's views and past runs", async () => {
  const { page, files, visit, click, see, gone, texts } = await openPage(await shop());
  await see("h1", "1 thing needs attention");
  expect(page.url()).toEndWith("/#/");
  const sizes = await Promise.all(files.map(async (url) => (await (await fetch(url)).bytes()).length));
  expect(sizes.reduce((a, b) => a + b)).toBeLessThan(150_000);
  expect((await texts(".attention li"))[0]).toMatch(
    /capped.*total >= 0 fails for 1 row.*Correct the data.*CHECK_FAILED/s,
  );

  await page.getByLabel("Search assets").fill("all ord");
  await page.reload();
  await see(".assets", "orders");
  expect(await texts(".assets tbody td")).toEqual([
    "orders",
    "fresh",
    `All orders ${MARKUP}`,
    "600",
    expect.stringMatching(/just now|min ago/),
    "–",
  ]);
  await click("assets/capped.sql:1");
  await see(".source li[aria-current=true]", "-- check: total >= 0");
  await click("Checks");
  await see(".checks li", "stopped the last write");
  await click("Log");
  await see(".log", "CHECK_FAILED");

  await page.keyboard.press("/");
  await page.keyboard.type("ord");
  await page.keyboard.press("Enter");
  await see(".columns", "south");
  expect(await texts(".columns tbody tr:nth-child(3) td")).toEqual([
    "region",
    "VARCHAR",
    "25%",
    "2",
    "northsouth",
    "south50%north25%",
  ]);
  expect(await page.locator(".histogram").first().getAttribute("aria-label")).toEndWith(Array(20).fill(30).join(", "));
  await click("Checks");
  await see(".checks li", "2 rows");
  expect(await texts(".checks .grid tbody td:nth-child(2)")).toEqual(["598", "599"]);
  await click("Changes");
  await see(".values", "updated");
  expect([await texts("del"), await texts("ins")]).toEqual([["0"], ["-99999"]]);
  await click("History");
  await page.getByRole("img", { name: "line chart of Rows" }).locator("canvas").waitFor();
  expect(await texts("[aria-label=Steps] .counts")).toEqual(["~1", "+600"]);

  const firstRow = ".grid tr[aria-rowindex='2']";
  await click("Data");
  await click("Next");
  await see("[role=status]", "501–600 of 600 rows");
  for (const [column, typed, rows] of [
    ["region", "NOR", "150 rows"],
    ["id", "> 589.5", "3 rows"],
  ]) {
    await page.getByLabel(`Filter ${column}`).fill(typed);
    await page.keyboard.press("Enter");
    await see("[role=status]", new RegExp(`^${rows}`));
  }
  await click("Sort by amount");
  await see(".grid .up", "amount");
  await click("Sort by amount");
  await see(firstRow, "598");
  await page.goBack();
  await see(firstRow, "590");
  await page.getByLabel("Filter amount").fill("= many");
  await page.keyboard.press("Enter");
  await see("[role=alert]", "Change the filter");

  await visit("assets/exact/data");
  await see(firstRow, EXACT[0]);
  expect((await texts(`${firstRow} td`)).slice(0, 5)).toEqual([...EXACT, MARKUP]);
  await click("About");
  await see(".range", EXACT[2]);
  expect(await page.locator("main img, main td b").count()).toBe(0);

  await page.keyboard.type("gr");
  await see(".runs", "2 built, 1 failed");
  await click("#2");
  await see("section[aria-label=capped]", "fails for 1 row");
  expect(await texts(".timeline > a > :first-child")).toEqual(["orders", "totals", "capped"]);
  await visit("runs/1?step=orders");
  await see("section", "Run 2 has replaced its log");
  await visit("runs/9");
  await see("[role=alert]", "There is no run 9");
  await visit("assets/none");
  await see(".empty", "There is no asset none");

  const nodes = async () => (await texts(".node > text:first-of-type")).sort().join(" ");
  await visit("graph");
  await click("totals, fresh");
  await see(".panel .log", "done");
  expect(await page.locator(".node.bad").getAttribute("aria-label")).toBe("capped, failed");
  await click("Focus");
  await click("Upstream");
  await gone(".node.bad");
  expect(await nodes()).toBe("orders totals");
  await click("total");
  await see(".note.lit", "amount");
  expect(await texts(".note")).toEqual(["amount", "total", "total"]);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await click("Switch theme");
  await page.setViewportSize({ width: 360, height: 700 });
  await page.reload();
  for (const [path, shown] of [
    ["", ".assets"],
    ["assets/orders", ".histogram"],
    ["runs/2", ".timeline"],
    ["graph?select=orders", ".panel"],
  ]) {
    await visit(path);
    await page.locator(shown).first().waitFor();
    expect(
      await page.evaluate(() =>
        [document.documentElement, document.querySelector("main")].map((box) => box.scrollWidth),
      ),
      path,
    ).toEqual([360, 360]);
  }
  await visit("assets/orders");
  for (const part of [page.locator(".histogram").first(), page.getByRole("link", { name: "Log" })]) {
    const { x, width } = await part.boundingBox();
    expect(x + width).toBeLessThan(360);
  }
  expect(await background()).not.toBe(light);
});

test("the editor completes, marks errors, and gives a grid, charts and downloads", async () => {
  const { page, visit, click, see, texts } = await openPage(await shop());
  await visit("query");
  await see(".tables", "orders");
  for (const [typed, offered] of [
    ["FROM tot", "totals"],
    [" SELECT reg", "region"],
  ]) {
    await page.keyboard.type(typed);
    // The offers for an earlier key stay on show, disabled, until the new ones come.
    await see(".cm-tooltip:not(.cm-tooltip-autocomplete-disabled) [aria-selected]", offered);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.insertText(", '🐑' AS a, totl");
  await page.keyboard.press("Control+Enter");
  await see("[role=alert]", "Did you mean total?");
  expect(await texts(".cm-lintRange-error")).toEqual(["totl"]);

  const run = async (sql) => {
    await page.getByLabel("SQL").press("Control+a");
    await page.keyboard.press("Backspace");
    await page.keyboard.insertText(sql);
    await click("Run query");
  };
  await run("SELECT range AS n, range % 7 AS m FROM range(20000);");
  await see("[role=status]", "The first 10,000 rows");
  await page.getByLabel("Result").press("End");
  await see(".grid-value", "9999");
  expect(await page.locator(".grid tr").count()).toBeLessThan(60);
  await click("Line");
  await page.getByRole("img", { name: "line chart of m by n" }).locator("canvas").waitFor();
  await click("Bar");
  await page.getByRole("img", { name: "bar chart of m by n" }).waitFor();
  await page.getByRole("combobox").last().selectOption("m");
  await page.reload();
  await page.getByRole("img", { name: "bar chart of n by m" }).locator("canvas").waitFor();

  await click("Table");
  await run("SELECT * EXCLUDE _loaded_at, NULL AS nothing FROM exact");
  await see(".grid", EXACT[1]);
  const saved = async (format) => {
    const [download] = await Promise.all([page.waitForEvent("download"), click(format)]);
    return readFileSync(await download.path(), "utf8");
  };
  expect(await saved("CSV")).toEndWith(
    `\n${EXACT.slice(0, 3)},"{""n"":${EXACT[1]}}","<img src=x onerror=""throw 1"">",'=1+1,\n`,
  );
  expect(await saved("NDJSON")).toContain(`"doc":${EXACT[3]}`);

  await run(ENDLESS);
  await click("Stop query");
  await see(".empty", "The query was stopped");
});

test("a person runs, confirms, follows, stops and previews", async () => {
  const project = new SpendingProject(6, undefined);
  project.define(`confirmAbove: 3, concurrency: 1, price: { request: 0.5 }, maxFailures: 5, async each(r, { http }) {
    console.log('<b>row</b>', r.id);
    return { id: r.id, label: (await http.post("${project.api.url}", { id: r.id }, { retries: 0 })).json().label }; }`);
  let held = gate();
  project.answer = async ({ body: { id } }) => {
    if (id % 6 === 2) await held.opened;
    return id === 4 ? new Response("no", { status: 400 }) : { label: "a", usage: USAGE };
  };
  const { page, visit, click, see, gone, texts } = await openPage(project);

  await click("Run all");
  await see("dialog", "Rows6");
  await page.keyboard.press("Escape");
  await see(".assets tr", "twaiting");
  await visit("assets/t");
  await click("Review");
  await click("Decline");
  await gone(".question");
  expect(project.sent()).toEqual([]);
  await visit("graph?select=t");
  await click("Run");
  await click("Confirm");
  await see(".node.busy", "running");
  await see(".panel .log", "<b>row</b> 2");
  held.open();
  await see(".activity", "Built 1 asset");
  await see(".node.warn", "failed rows · 5 rows");
  await visit("assets/t/calls?only=failed");
  await see("[aria-label='Failed rows']", "HTTP_ERROR");
  await see("[aria-label=Requests]", "400");
  expect(await texts("[aria-label=Requests] tbody th")).toEqual(["1"]);
  await click("History");
  await see(".figure", "In all$3.00");

  // From a terminal.
  held = gate();
  project.items(9);
  project.edit("assets/t.ts", "confirmAbove: 3", "confirmAbove: 9");
  const elsewhere = project.start(["run"]);
  await page.locator(".activity a", { hasText: /^Run \d/ }).click();
  await see(".timeline .busy", "2 of 3 rows");
  await see("section .log", "<b>row</b> 8");
  await click("Stop");
  await see("h1", "stopped");
  expect((await elsewhere.done).exit).toBe(130);

  // A preview that waits for another has no run to stop.
  project.sent();
  const other = project.start(["preview", "t"]);
  await until(() => project.sent().includes(8));
  await visit("assets/items");
  await click("Preview");
  await click("Cancel");
  await see("[role=alert]", "INTERRUPTED");
  held.open();
  await other.done;

  project.items(9, "if(id = 1, 100, id)");
  await visit("assets/items");
  await click("Preview");
  await see("section", "1 -> 100");
  await page.reload();
  await see("section", "8 unchanged");
  expect(await project.value("SELECT max(v) FROM items")).toBe(8);
  await click("items");
  await page.getByLabel("Other ways to run").click();
  await page.getByText("Run only this").click();
  await click("See the run");
  await see("main code", "croft run items --only");
  await visit("assets/t");
  await page.getByLabel("Other ways to run").press("Enter");
  await page.getByText("Rebuild").click();
  await see("dialog", "Asked bycroft run t --rebuild");
  await click("Decline");
  await gone("dialog");

  // Asked of a script.
  await project.croft(["delete", "t", "--where", "id < 2"], 5);
  await visit("");
  await click("Review", page.locator(".attention li", { hasText: "id < 2" }));
  await see("dialog", "Whereid < 2");
  await click("Confirm");
  await see(".activity", "Done");
  expect(await project.value("SELECT min(id) FROM t")).toBe(2);
});

test("a held asset shows as such until a person runs it, here as an input of another", async () => {
  const project = new Project();
  let fetched = 0;
  const api = mockApi(() => [{ id: ++fetched }]);
  project.ingest(
    "feed",
    `schedule: "every hour", async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`,
  );
  project.sql("newest", "SELECT max(id) AS id FROM feed");
  await project.run();
  await project.croft(["schedule", "on", "--no-os-job"]);
  await project.croft(["schedule", "pause"]);
  project.edit("assets/feed.ts", "every hour", "every 2 hours");
  expect((await project.croft(["status", "feed"])).data.assets).toMatchObject([{ held: true, stale: false }]);
  const { page, visit, click, see } = await openPage(project);
  await see(".attention li", "edited since a person last ran it");
  await see(".assets tr", "feedheld");
  await visit("assets/newest");
  await click("Run");
  await see(".activity", "Everything was up to date");
  await page.getByLabel("Other ways to run").click();
  await page.getByText("Run with its inputs").click();
  await see(".activity", "Built 2 assets");
  expect(await project.value("SELECT id FROM newest")).toBe(2);
  await visit("");
  await see("h1", "Everything is fresh");
});

test("an empty project, bad settings, a server that has gone, and the reading token", async () => {
  const [project, port] = [new Project(), `${freePort()}`];
  const { page, server, click, see, gone } = await openPage(project, { port });
  await see(".empty", "No assets yet");
  project.items(1);
  await see(".assets", "never run");
  project.write("croft.json", "{");
  await see("[role=alert]", "CONFIG_INVALID");
  project.write("croft.json", "{}");
  await see(".assets", "items");

  await server.stop();
  await see(".banner", "The server has gone away");
  const runAll = page.getByRole("button", { name: "Run all" });
  expect(await runAll.isDisabled()).toBe(true);
  const { token } = await serve(project, { port });
  await see(".empty", "The server does not know this token");
  await gone(".banner");
  await page.getByLabel("Token").fill(token);
  await click("Open");
  await see(".top", "read only");
  expect(await runAll.isDisabled()).toBe(true);
});

test("a graph of 2,000 assets is drawn whole from afar, and only in part from near", async () => {
  const project = new Project();
  for (let n = 0; n < 2000; n++)
    project.sql(`a${n}`, n ? `SELECT x FROM a${n >> 2}, a${n >> 3} b(y)` : "SELECT 1 AS x");
  const { page, visit, see, gone } = await openPage(project);
  await see(".none", "and 1,960 more");
  await page.locator(".none").scrollIntoViewIfNeeded();
  await page.locator(".assets tbody tr").nth(79).waitFor();

  await visit("graph");
  const corners = (await page.locator(".blocks").getAttribute("d")).match(/M[\d.]+ [\d.]+/g);
  expect(new Set(corners).size).toBe(2000);

  await visit("graph?select=a1500");
  await see(".node[aria-current=true]", "a1500");
  expect(await page.locator(".node").count()).toBeLessThan(150);
  const left = async () => (await page.locator(".node[aria-current=true]").boundingBox()).x;
  const before = await left();
  await page.mouse.move(300, 300);
  await page.mouse.down();
  await page.mouse.move(400, 300);
  await page.mouse.up();
  await page.getByRole("application", { name: "Graph" }).press("ArrowRight");
  await until(async () => Math.round((await left()) - before) === 100 - 80);
  await page.mouse.wheel(0, 2000);
  await gone(".node");
});
