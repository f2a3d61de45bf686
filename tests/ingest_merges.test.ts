// Rows that share a key, and rows that lack a field.
import { expect, test } from "bun:test";
import { feeds, KEYED, mapValues } from "./feeds.ts";
import { Project, useHarness } from "./harness.ts";
import { changeElsewhere } from "./other_program.ts";

useHarness();

const warnedAssets = (result, code) =>
  result.problems
    .filter((problem) => problem.code === code)
    .map((problem) => problem.asset)
    .sort();

test("rows of one file that differ under a key are reported, with a key that would hold them", async () => {
  const project = new Project();
  const items =
    "order_no,qty,item,shop\n7,1,pen,a\n1001,1,mug,a\n1001,1,cap,a\n1001,2,pen,a\n7,1,pen,a\n8,1,x,a\n8,1,y,a\n";
  project.write("files/items.csv", items);
  project.write("files/ids.csv", "id,name\n1.23457E+17,Ada\n1.23457E+17,Bob\n");
  project.ingest("items", 'file: "files/items.csv", key: "Order_No"');
  project.ingest("ids", 'file: "files/ids.csv", key: "id"');
  expect(warnedAssets(await project.croft(["preview", "items"]), "DUPLICATE_KEY")).toEqual(["items"]);

  const result = await project.run();
  expect(result.problemOf("items")).toMatchObject({
    severity: "warning",
    code: "DUPLICATE_KEY",
    file: "files/items.csv",
    message:
      "3 rows of files/items.csv have the key Order_No = 1001, but differ in `qty` and `item`; rows differ under 1 other key too",
    details: { keys: 2, rows: 3, columns: ["qty", "item"] },
  });
  expect(result.problemOf("items").hint).toContain('key: ["Order_No", "item"]');
  expect(result.problemOf("items").hint).not.toContain("spreadsheet");
  expect(result.problems.find((p) => p.asset === "ids" && p.code === "DUPLICATE_KEY").hint).toContain("spreadsheet");
  expect(await project.rows("SELECT order_no, item FROM items ORDER BY 1")).toEqual([
    [7, "pen"],
    [8, "y"],
    [1001, "pen"],
  ]);

  project.write("files/items.csv", `${items}9,1,z,a\n`);
  expect(warnedAssets(await project.run(), "DUPLICATE_KEY")).toEqual(["items"]);
});

test("identical repeats, and rows of different files, are no conflict", async () => {
  const project = new Project();
  const kinds = { replacing: "", changed: "incremental: true", merging: 'write: "merge"' };
  for (const [name, options] of Object.entries(kinds))
    project.ingest(name, `file: "files/*.csv", key: "id", ${options}`);
  project.write("files/a.csv", "id,v\n1,a\n1,a\n2,\n2,\n");
  project.write("files/b.csv", "id,v\n1,b\n");
  expect((await project.run()).codes).toEqual([]);
  project.write("files/c.csv", "id,v\n1,c\n2,c\n2,c\n");
  expect((await project.run()).codes).toEqual([]);
  project.write("files/d.csv", "id,v\n1,d\n3,\n3,d\n");
  const result = await project.run();
  expect(warnedAssets(result, "DUPLICATE_KEY")).toEqual(Object.keys(kinds).sort());
  expect(result.problemOf("merging").message).toBe("2 rows of files/d.csv have the key id = 3, but differ in `v`");
});

test("fetched rows under one key conflict unless a cursor ranks them", async () => {
  const two = (a, b) => [a, b].map((fields) => ({ id: 1, ...fields }));
  const cases = {
    no_cursor: ['key: "id"', two({ v: "a" }, { v: "b" })],
    tied: [KEYED, two({ at: 1, v: "a" }, { at: 1, v: "b" })],
    undated: [KEYED, [...two({ at: null, v: "a" }, { at: null, v: "b" }), { id: 2, at: 1 }]],
    ranked: [KEYED, two({ at: 2, v: "a" }, { at: 1, v: "b" })],
    outranked: [KEYED, [...two({ at: 1, v: "a" }, { at: 1, v: "b" }), { id: 1, at: 2, v: "c" }]],
    reordered: ['key: "id"', two({ v: { a: 1, b: 2 } }, { v: { b: 2, a: 1 } })],
    only_key: ['key: "id"', two({}, {})],
  };
  const feed = feeds(mapValues(cases, ([options]) => options));
  for (const load of ["into an empty table", "into the stored rows"]) {
    const result = await feed.load(mapValues(cases, ([, rows]) => rows));
    expect(warnedAssets(result, "DUPLICATE_KEY"), load).toEqual(["no_cursor", "tied", "undated"]);
    expect(result.problemOf("tied").message).toContain("id = 1 and the same `at`, but differ in `v`");
  }
});

test("a column that nearly all stored rows have is missed when a merge lacks it", async () => {
  const feed = feeds({ renamed: KEYED, rare: KEYED, nulled: KEYED, replaced: 'key: "id"' });
  const { project } = feed;
  project.ingest("exports", 'file: "files/*.csv", key: "id", incremental: true');
  const twenty = (fields) => Array.from({ length: 20 }, (_, id) => ({ id, at: 1, ...fields(id) }));
  const full = twenty((id) => (id ? { plan: "free" } : {}));
  project.write("files/a.csv", "id,plan\n1,free\n");
  await feed.load({ renamed: full, nulled: full, replaced: full, rare: twenty((id) => (id % 2 ? { plan: "x" } : {})) });

  const without = twenty(() => ({ tier: "pro" }));
  project.write("files/b.csv", "id\n1\n");
  feed.served = { renamed: without };
  expect((await project.croft(["preview", "renamed"])).codes).toEqual(["COLUMN_STOPPED_ARRIVING"]);
  const nulled = twenty(() => ({ plan: null }));
  const result = await feed.load({ renamed: without, rare: without, replaced: without, nulled });
  expect(warnedAssets(result, "COLUMN_STOPPED_ARRIVING")).toEqual(["exports", "renamed"]);
  expect(result.problemOf("renamed").message).toContain("`plan`");
  expect(result.problemOf("renamed").hint).toContain("`tier`");
  expect(await project.rows("SELECT count(plan) FROM renamed UNION ALL SELECT count(plan) FROM exports")).toEqual([
    [19],
    [1],
  ]);
  expect((await feed.load({}, ["renamed"])).codes).toEqual([]);
});

test("a row that never had a field raises no warning by coming again", async () => {
  const feed = feeds({ users: KEYED });
  const users = Array.from({ length: 20 }, (_, id) => ({ id, at: id, email: "x", v: 1 }));
  const last = { id: 20, at: 20, v: 1 };
  const warningsFor = async (rows) => (await feed.load({ users: rows })).problems.map((p) => p.details.columns);
  await warningsFor([...users, last]);
  expect(await warningsFor([last])).toEqual([]);
  expect(await warningsFor([{ id: 20, at: 20 }])).toEqual([["v"]]);
  expect(await warningsFor([last, { id: 21, at: 21 }])).toEqual([["email"]]);
});

test("new and stored keys merge in one batch into a table with an embedding", async () => {
  const options = 'key: "id", write: "merge", columns: { v: "FLOAT[2]" }';
  const feed = feeds({ given: options, absent: options });
  const embedded = (ids) => ids.map((id) => ({ id, v: [id, 0.5] }));
  await feed.load({ given: embedded([1, 2]), absent: embedded([1, 2]) });
  const ids = [9, 8, 7, 2, 6, 1, 5];
  feed.served = { given: embedded(ids).with(3, { id: 2, v: [0, 0] }), absent: ids.map((id) => ({ id })) };
  await feed.project.croft(["preview", "given", "absent"]);
  const result = await feed.project.run();
  expect([result.counts("given"), result.counts("absent")]).toEqual([
    [5, 1, 0],
    [5, 0, 0],
  ]);
  expect(await feed.project.rows("SELECT id, v FROM absent WHERE v IS NOT NULL ORDER BY id")).toEqual([
    [1, [1, 0.5]],
    [2, [2, 0.5]],
  ]);

  // Once another program has written the file, each table is held to the digest that the merge has left.
  await changeElsewhere(feed.project, "CREATE TABLE notes (note VARCHAR)");
  expect((await feed.load({})).codes).toEqual([]);
});
