import { expect, test } from "bun:test";
import { openPage, useBrowser } from "../browser.ts";
import { Lake, useCluster } from "../trino.ts";

useCluster();
useBrowser();

test("the page shows a table that stays in the cluster", async () => {
  const lake = new Lake();
  lake.remote("nations", "-- key: name\n-- check: name <> ''\nSELECT name FROM tpch.tiny.nation WHERE nationkey = 7");
  await lake.run();
  const { visit, see, click, texts } = await openPage(lake);
  await visit("assets/nations");
  await see(".title", "sql on lake · 1 row");
  await see(".columns", "name");
  await click("Sample");
  await see("main", "GERMANY");
  await click("Checks");
  await see(".checks", "holds");
  expect(await texts(".page .tabs a")).toEqual(["About", "Sample", "Checks", "History", "Code", "Log"]);
});
