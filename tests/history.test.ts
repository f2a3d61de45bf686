// `history: true`, and the table NAME_history.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { changeElsewhere } from "./other_program.ts";
import { confirmed } from "./paid_project.ts";

useHarness();

const KEPT = 'key: "id", history: true';

/** Each version as "id value" with "…" while it is current, in order. No two of a row overlap. */
async function versions(project, table, value = "v") {
  const rows = await project.rows(`
    SELECT concat_ws(' ', id, ${value}, if(_valid_to IS NULL, '…', NULL)),
      _valid_from < coalesce(_valid_to, 'infinity') AND coalesce(_valid_to <= lead(_valid_from) OVER w, _valid_to IS NOT NULL OR lead(id) OVER w IS NULL)
    FROM ${table}_history WINDOW w AS (PARTITION BY id ORDER BY _valid_from) ORDER BY id, _valid_from`);
  expect(rows.filter(([, orderly]) => !orderly)).toEqual([]);
  return rows.map(([text]) => text);
}

test("a history starts from the rows that are there, and follows updates, deletes, undo, rebuild and rename", async () => {
  const project = new Project({ incrementalSql: "always" });
  project.records("s", [
    { id: 1, v: "a" },
    { id: 2, v: "b" },
  ]);
  await project.run();
  project.ingest("s", `file: "files/s.ndjson", ${KEPT}`);
  project.sql("counts", "-- key: id\nSELECT id, count(*) AS n FROM s_history GROUP BY id");
  project.transform(
    "ended",
    'inputs: ["s_history"], key: "v", incremental: true, each: (row) => row._valid_to ? { v: row.v } : []',
  );
  expect((await project.croft(["validate"])).codes).toEqual([]);
  expect((await project.run(["counts"])).built).toEqual(["s", "counts"]);

  project.records(
    "s",
    [
      { id: 1, v: "c" },
      { id: 3, v: "d" },
    ],
    KEPT,
  );
  expect((await project.run(["--dry-run"])).step("counts").reason).toBe("if input s_history changes");
  const changed = await project.run();
  expect(changed.step("counts").computed).toBe("changes");
  expect(await project.rows("SELECT v FROM ended ORDER BY v")).toEqual([["a"], ["b"]]);
  await confirmed(project, ["undo", changed.data.runId]);
  await confirmed(project, ["run", "s", "--rebuild", "--only"]);
  const all = ["1 a", "1 c", "1 a", "1 c …", "2 b", "2 b", "3 d", "3 d …"];
  expect(await versions(project, "s")).toEqual(all);

  const renamed = await project.croft(["rename", "s", "t"]);
  expect(renamed.data.references.map(({ asset }) => asset)).toEqual(["counts", "ended"]);
  expect(await versions(project, "t")).toEqual(all);
  expect((await project.croft(["status"], null)).data.assets.map(({ asset }) => asset).toSorted()).toEqual([
    "counts",
    "ended",
    "t",
  ]);
});

test("a history keeps the columns and values that its table loses, and outlives the table", async () => {
  const project = new Project();
  const load = (columns) => {
    project.sql("s", `-- key: id\n-- history: true\nSELECT 1 AS id, ${columns}`);
    return project.run();
  };
  await load("1 AS v, 'x' AS gone");
  await load("2.5::DOUBLE AS v, true AS added");
  await load("DATE '2026-01-01' AS v");
  await confirmed(project, ["delete", "s"]);
  expect(await versions(project, "s", "v, gone, added")).toEqual(["1 1.0 x", "1 2.5 true", "1 2026-01-01"]);
  await project.run();
  expect((await versions(project, "s")).at(-1)).toBe("1 2026-01-01 …");

  await changeElsewhere(project, "ALTER TABLE s_history DROP COLUMN gone");
  expect((await project.run([], null)).problem("OUT_OF_BAND_CHANGE").message).toContain("s_history");
  expect(await project.value("SELECT count(*) FROM s_history")).toBe(4);
});

test("a history needs a key and its name, and a preview shows its readers one", async () => {
  const project = new Project();
  project.sql("keyless", "-- history: true\nSELECT 1 AS id");
  project.sql("vague", "-- key: id\n-- history: since March\nSELECT 1 AS id");
  project.sql("taken", "-- key: id\n-- history: true\nSELECT 1 AS id");
  project.sql("taken_history", "SELECT 1 AS id");
  project.sql("plain", "-- key: id\nSELECT 1 AS id");
  project.sql("reader", "FROM plain_history");
  const { problems } = await project.croft(["validate"], 2);
  expect(problems.map(({ asset, code }) => `${asset} ${code}`).toSorted()).toEqual([
    "keyless ASSET_INVALID",
    "reader UNKNOWN_TABLE",
    "taken_history NAME_CONFLICT",
    "vague ASSET_INVALID",
  ]);
  expect(problems.find(({ asset }) => asset === "reader").hint).toContain("history: true");

  project.edit("assets/plain.sql", "SELECT", "-- history: true\nSELECT");
  expect((await project.croft(["preview", "plain", "reader"])).data.assets.map(({ rows }) => rows)).toEqual([1, 1]);
});

test("versions do not overlap when a history is switched off and on again, and none can be deleted", async () => {
  const project = new Project();
  const load = (values, options) => {
    project.records(
      "s",
      [...values].map((v, id) => ({ id, v })),
      options,
    );
    return project.run();
  };
  await load("aaa", KEPT);
  await load("baa");
  await load("bc");
  await load("bc", KEPT);
  expect(await versions(project, "s")).toEqual(["0 a", "0 b …", "1 a", "1 c …", "2 a"]);
  const refused = await project.croft(["delete", "s_history", "--where", "id = 0"], 2);
  expect(refused.problem("USAGE_ERROR").message).toContain("for good");
});
