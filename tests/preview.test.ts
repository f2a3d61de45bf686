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

  project.records("people", [{ id: 1 }, { id: 2 }, { id: 3 }]);
  await project.croft(["preview", "total"]);
  expect(await project.rows("SELECT n FROM total", "--preview")).toEqual([[3]]);
  expect(project.exists("warehouse.duckdb")).toBe(false);
});

test("a part of an input that never ran is read again if that is free, and else stays a part", async () => {
  const project = new Project();
  project.records("people", [{ id: 1 }, { id: 2 }]);
  project.ingest("fetched", "async *rows() { yield [{ id: 1 }, { id: 2 }]; }");
  project.sql("near", "-- check: min_rows(2)\nFROM people");
  project.sql("far", "-- check: min_rows(2)\nFROM fetched");
  await project.croft(["preview", "people", "fetched", "--rows", "1"]);
  const { data } = await project.croft(["preview", "near", "far"]);
  expect(data.assets.map((a) => `${a.asset} ${a.rows} ${a.partial}`)).toEqual([
    "far 1 true",
    "people 2 false",
    "near 2 false",
  ]);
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

const loop = (input, row) => `async *rows({ newRows }) { for await (const r of newRows("${input}")) yield ${row}; }`;

test("checks and readers see an incremental asset's new rows among the live ones", async () => {
  const project = new Project();
  const thirds = (checks) =>
    project.transform(
      "thirds",
      `inputs: ["items"], key: "id", incremental: true, checks: ${JSON.stringify(checks)}, ${loop("items", "{ id: r.id, z: r.v % 3 }")}`,
    );
  project.items(3);
  thirds(["z IN (SELECT id FROM thirds)", "min_rows(3)"]);
  project.sql("total", "-- check: n >= 3\nSELECT count(*) AS n FROM thirds");
  project.transform(
    "counted",
    'inputs: ["thirds"], async *rows({ query }) { yield await query("SELECT count(*) AS n FROM thirds"); }',
  );
  await project.run();
  project.items(4, "if(id = 1, 4, id)");
  project.transform("later", `inputs: ["thirds"], key: "id", incremental: true, ${loop("thirds", "{ id: r.id }")}`);

  const { data, codes } = await project.croft(["preview", "items", "total", "counted", "later", "--rows", "3"]);
  expect(codes).toEqual([]);
  expect(Object.fromEntries(data.assets.map((a) => [a.asset, [a.rows, a.partial]]))).toEqual({
    items: [4, false],
    thirds: [2, true],
    total: [1, false],
    counted: [1, false],
    later: [3, true],
  });
  const counts = "SELECT total.n, counted.n, (SELECT count(*) FROM thirds) FROM total, counted";
  expect(await project.rows(counts, "--preview")).toEqual([[4, 4, 2]]);

  thirds(["unique(z)", "z < 2"]);
  const { failures } = (await project.croft(["preview", "items", "thirds"], 3)).problem("CHECK_FAILED").details;
  expect(failures.map(({ count }) => count)).toEqual([2, 1]);
});

test("a check that depends on a cut table only warns", async () => {
  const project = new Project();
  project.records("people", [{ id: 1 }, { id: 2 }, { id: 3 }]);
  project.records("pets", [{ id: 3 }], 'checks: ["id IN (SELECT id FROM people)"]');
  project.sql("total", "-- check: n = 3\nSELECT count(*) AS n FROM people");
  const { problems } = await project.croft(["preview", "pets", "total", "--rows", "2"]);
  expect(problems.map((p) => `${p.severity} ${p.asset}`)).toEqual(["warning pets", "warning total"]);
});

test("a preview is no write, and has a log of its own", async () => {
  const project = new Project();
  project.ingest("s", 'key: "id", *rows({ log, preview }) { log(preview ? "tried" : "done"); yield { id: 1 }; }');
  const log = async (...flags) => (await project.croft(["logs", "s", ...flags])).data.lines[0];
  await project.croft(["preview", "s"]);
  expect(await log()).toBe("tried");
  await project.run();
  const before = (await project.croft(["describe", "s"])).data;
  expect(before.recentWrites).toHaveLength(1);

  project.edit("assets/s.ts", "yield", 'if (preview) throw new Error("no"); yield');
  expect((await project.croft(["preview", "s"], 1)).problems[0].hint).toContain("`croft logs s --preview`");
  expect((await project.croft(["describe", "s"])).data.recentWrites).toEqual(before.recentWrites);
  expect([await log(), await log("--preview")]).toEqual(["done", "tried"]);
});

test("after --rebuild, a plain run is offered only where it gives the same", async () => {
  const { project } = paidProject(2);
  await project.run();
  const offered = async (name) => (await project.croft(["preview", name, "--rebuild"])).envelope.next;
  expect(await offered("items")).toContainEqual({ command: "croft run items", reason: "make it real" });
  expect(JSON.stringify(await offered("labels"))).not.toContain("croft run");
});

test("a reader of embeddings gets only the new rows of its previewed input", async () => {
  const project = new Project();
  const vectors = (ids) => ids.map((id) => ({ id, v: [id, 0.5] }));
  const options = 'key: "id", columns: { v: "FLOAT[2]" }';
  project.records("points", vectors([1, 3, 5]), options);
  project.transform("sums", 'inputs: ["points"], key: "id", incremental: true, each: (r) => ({ id: r.id, x: r.v[0] })');
  await project.run();
  project.records("points", vectors([1, 2, 3, 4, 5]), options);
  expect((await project.croft(["preview", "points", "sums"])).data.assets[1]).toMatchObject({ rowsIn: 2 });
});
