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

test("the page and a preview tell of a local copy that is outdated", async () => {
  const lake = new Lake({ maxCopyRows: 2 });
  const numbers = (count) => lake.remote("numbers", `SELECT n FROM UNNEST(sequence(1, ${count})) t (n)`);
  numbers(1);
  lake.sql("home", "FROM numbers");
  await lake.run();
  numbers(9);
  await lake.run([], 1);
  const { visit, see, gone } = await openPage(lake);
  for (const view of ["assets/numbers", "assets/numbers/data", "assets/numbers/changes", "query?sql=FROM+numbers"]) {
    await visit("assets/numbers/code");
    await gone(".callout.warn");
    await visit(view);
    await see(".callout.warn", "since it was copied here");
  }

  lake.sql("numbers", "SELECT 1::BIGINT AS n");
  const preview = await lake.croft(["preview", "numbers"]);
  expect([preview.codes, preview.data.assets[0].liveRows]).toEqual([["ORPHAN_TABLE", "COPY_OUTDATED"], 1]);
});
