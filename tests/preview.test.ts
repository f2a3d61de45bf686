import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { paidProject } from "./paid_project.ts";

useHarness();

const diffs = (result) =>
  Object.fromEntries(
    result.data.assets.map(({ asset, diff }) => [asset, [diff.added, diff.removed, diff.changed, diff.unchanged]]),
  );

test("a chain is built apart, and compared with the live tables", async () => {
  const project = new Project();
  project.items(5);
  project.sql("parity", "SELECT v % 2 AS odd FROM main.items");
  await project.run();
  const before = await project.rows("FROM items ORDER BY id");

  project.sql("items", "-- key: id\nSELECT id, if(id = 2, 7, id) AS v FROM range(1, 7) AS r(id)");
  const result = await project.croft(["preview", "parity", "items"]);
  expect(diffs(result)).toEqual({ items: [2, 1, 1, 3], parity: [2, 1, 0, 4] });
  expect(result.data.assets[0]).toMatchObject({ rows: 6, liveRows: 5, partial: false });
  expect(result.data.assets[0].samples.changed.rows).toEqual([{ id: 2, v: "2 -> 7" }]);
  expect(await project.rows("SELECT sum(odd)::INT FROM parity", "--preview")).toEqual([[4]]);
  expect(await project.rows("FROM items ORDER BY id")).toEqual(before);

  // Alone, the reader sees the live input again.
  expect(diffs(await project.croft(["preview", "parity"]))).toEqual({ parity: [0, 0, 0, 5] });
});

test("changed columns are named, and checks apply", async () => {
  const project = new Project();
  project.items(2);
  await project.run();
  project.sql("items", "-- key: id\nSELECT id, id::INT AS v, 'x' AS note FROM range(2) AS r(id)");
  const { stdout } = await project.plain(["preview", "items"]);
  expect(stdout).toContain("column v BIGINT -> INTEGER");
  expect(stdout).toContain("column + note VARCHAR");
  expect(stdout).toContain("NULL -> x");
  expect(stdout).toContain("a run makes the table anew");

  project.edit("assets/items.sql", "-- key: id", "-- check: v > 0");
  await project.croft(["preview", "items"], 3);
  expect((await project.croft(["query", "--preview", "FROM items"])).codes).toEqual(["NOT_PREVIEWED"]);
  expect((await project.croft(["status"])).data.assets[0].status).toBe("ok");
});

test("an input that never ran is previewed once, and makes no warehouse", async () => {
  const project = new Project();
  project.records("people", [{ id: 1 }, { id: 2 }]);
  project.sql("total", "SELECT count(*) AS n FROM people");
  expect(Object.keys(diffs(await project.croft(["preview", "total"])))).toEqual(["people", "total"]);
  expect(Object.keys(diffs(await project.croft(["preview", "total"])))).toEqual(["total"]);
  expect(await project.rows("SELECT n FROM total", "--preview")).toEqual([[2]]);
  expect((await project.croft(["query", "--preview", "FROM totl"], 2)).problem("UNKNOWN_TABLE").hint).toContain(
    "`total`",
  );
  expect(project.exists("warehouse.duckdb")).toBe(false);
});

test("what reads a part of a table is partial too", async () => {
  const project = new Project();
  project.records("people", [{ id: 1 }, { id: 2 }, { id: 3 }]);
  project.sql("copy", "-- key: id\n-- check: min_rows(3)\nFROM people");
  await project.run();
  const result = await project.croft(["preview", "people", "copy", "--rebuild", "--rows", "1"]);
  expect(result.data.assets[1]).toMatchObject({ partial: true, diff: { removed: 0, unchanged: 1 } });
});

test("what lies between the named assets is built too, unless it pays", async () => {
  const { project, api } = paidProject(2);
  project.sql("copy", "FROM items");
  project.sql("aside", "FROM items");
  project.sql("total", "SELECT count(*) AS n FROM copy LEFT JOIN labels USING (id)");
  await project.run();
  project.items(3);
  const result = await project.croft(["preview", "items", "total"]);
  expect(diffs(result)).toEqual({ items: [1, 0, 0, 2], copy: [1, 0, 0, 2], total: [1, 1, 0, 0] });
  expect(result.problem("NOT_PREVIEWED")).toMatchObject({ severity: "warning", asset: "labels" });
  expect(api.requests).toHaveLength(2);
});
