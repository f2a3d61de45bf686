// `missing: "keep"`: sources that send only the fields that changed.
import { expect, test } from "bun:test";
import { feeds, KEYED } from "./feeds.ts";
import { chance, Project, useHarness } from "./harness.ts";

useHarness();

const KEEP = 'missing: "keep"';
const ndjson = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

test("a field that a row lacks keeps its value, a null clears it, and a preview shows the same", async () => {
  const feed = feeds({ users: `${KEYED}, ${KEEP}, columns: { vector: "FLOAT[2]" }` });
  const { project } = feed;
  const full = { at: 1, plan: "free", seats: 3, tags: { a: 1 }, vector: [1, 2] };
  await feed.load({ users: [1, 2, 3].map((id) => ({ id, ...full })) });
  feed.served = {
    users: [
      { id: 1, at: 2, seats: 4.5 },
      { id: 2, at: 2, plan: null, tags: { b: 2 }, note: "new" },
      { id: 3, at: 1 },
      { id: 4, at: 2, plan: "pro", vector: [3, 4] },
    ],
  };
  const select = "SELECT id, plan, seats, tags, vector, note FROM users ORDER BY id";
  const expected = [
    [1, "free", 4.5, { a: 1 }, [1, 2], null],
    [2, null, 3, { b: 2 }, [1, 2], "new"],
    [3, "free", 3, { a: 1 }, [1, 2], null],
    [4, "pro", null, null, [3, 4], null],
  ];
  const { data } = await project.croft(["preview", "users"]);
  expect(data.assets[0].diff).toMatchObject({ added: 1 });
  expect(await project.rows(select, "--preview")).toEqual(expected);
  expect((await project.run()).counts("users")).toEqual([1, 2, 0]);
  expect(await project.rows(select)).toEqual(expected);

  expect((await feed.load({ users: [{ id: 1, at: 3 }] })).codes).toEqual([]);
  expect((await project.plain(["describe", "users"])).stdout).toMatch(/a\s+null\s+clears\s+it/);

  const asked = await feed.load(
    {
      users: [
        { id: 1, at: 4 },
        { id: 2, at: 4, plan: "x" },
      ],
    },
    ["users", "--rebuild"],
    5,
  );
  await project.croft(["confirm", asked.token]);
  expect(await project.rows("SELECT plan FROM users ORDER BY id")).toEqual([[null], ["x"]]);
});

test("rows of one key apply by cursor, and conflict only on a field that both give", async () => {
  const feed = feeds({ ranked: `${KEYED}, ${KEEP}`, unranked: `key: "id", write: "merge", ${KEEP}` });
  const quiet = await feed.load({
    ranked: [
      { id: 1, at: 9, a: "late" },
      { id: 1, at: 8, a: "early", b: "early" },
    ],
    unranked: [
      { id: 1, a: "x" },
      { id: 1, b: "y" },
    ],
  });
  expect(quiet.codes).toEqual([]);
  const loud = await feed.load({
    ranked: [
      { id: 1, at: 7, b: "dated" },
      { id: 1, b: "undated" },
    ],
    unranked: [
      { id: 1, a: "z", b: "y" },
      { id: 1, a: null },
    ],
  });
  expect(loud.problems).toMatchObject([{ asset: "unranked", code: "DUPLICATE_KEY", details: { columns: ["a"] } }]);
  expect(await feed.project.rows("SELECT a, b FROM ranked UNION ALL SELECT a, b FROM unranked")).toEqual([
    ["late", "dated"],
    [null, "y"],
  ]);
});

test("a kept value takes the type that a new pin gives its column", async () => {
  const feed = feeds({ days: `${KEYED}, ${KEEP}` });
  await feed.load({ days: [{ id: 1, at: 1, day: "31.01.2025" }] });
  feed.project.edit("assets/days.ts", KEEP, `${KEEP}, columns: { day: { type: "DATE", format: "%d.%m.%Y" } }`);
  await feed.load({ days: [{ id: 1, at: 2 }] });
  expect(await feed.project.rows("SELECT day FROM days")).toEqual([["2025-01-31"]]);
});

test("the table does not depend on how the rows fall into loads", async () => {
  const { below, pick } = chance(3);
  const fields = () =>
    Object.fromEntries(["a", "b"].filter(() => below(2)).map((name) => [name, pick([1, 2, 3, null])]));
  const batches = [0, 1, 2].map((n) =>
    Array.from({ length: 12 }, (_, i) => ({ id: below(8), at: 12 * n + i, ...fields() })),
  );
  const model = new Map();
  for (const row of batches.flat()) model.set(row.id, { a: null, b: null, ...model.get(row.id), ...row });
  const expected = [...model.values()].sort((x, y) => x.id - y.id).map(({ id, a, b }) => [id, a, b]);

  const feed = feeds({ fetches: `${KEYED}, ${KEEP}`, one_fetch: `${KEYED}, ${KEEP}` });
  const { project } = feed;
  const folders = {
    in_order: "incremental: true",
    backwards: 'write: "merge"',
    mapped: "incremental: true, map: (row) => ({ ...row, seen: true })",
  };
  for (const [name, options] of Object.entries(folders))
    project.ingest(name, `file: "files/${name}/*.ndjson", key: "id", ${KEEP}, ${options}`);
  for (const [n, rows] of batches.entries()) {
    project.write(`files/in_order/${n}.ndjson`, ndjson(rows));
    project.write(`files/mapped/${n}.ndjson`, ndjson(rows));
    project.write(`files/backwards/${2 - n}.ndjson`, ndjson(batches[2 - n]));
    await feed.load({ fetches: rows, one_fetch: n ? [] : batches.flat().reverse() });
  }
  for (const name of ["fetches", "one_fetch", ...Object.keys(folders)])
    expect(await project.rows(`SELECT id, a, b FROM ${name} ORDER BY id`), name).toEqual(expected);
});

test("a row of a CSV or Parquet file has its file's columns, unless map leaves one out", async () => {
  const project = new Project();
  const options = `file: "files/*", key: "id", incremental: true, ${KEEP}`;
  project.ingest("plain", options);
  project.ingest("mapped", `${options}, map: (row) => ({ ...row, a: row.a ?? undefined })`);
  project.write("files/1.csv", "id,a,b\n1,a1,b1\n2,a2,b2\n3,a3,b3\n");
  await project.run();
  project.write("files/2.csv", "id,a\n1,\n");
  project.write("files/3.csv", "id,b\n2,new\n");
  await project.croft(["query", "SELECT 3::BIGINT AS id, NULL::VARCHAR AS b", "--output", "files/4.parquet"]);
  expect((await project.run()).codes).toEqual([]);
  const others = [
    ["a2", "new"],
    ["a3", null],
  ];
  expect(await project.rows("SELECT a, b FROM plain ORDER BY id")).toEqual([[null, "b1"], ...others]);
  expect(await project.rows("SELECT a, b FROM mapped ORDER BY id")).toEqual([["a1", "b1"], ...others]);
});
