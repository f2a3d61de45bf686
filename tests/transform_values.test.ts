// What code gets from rows(), newRows() and query(), and what it may read.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";

useHarness();

/** [SQL, the value in code] */
const VALUES = [
  ["true", true],
  ["(-128)::TINYINT", -128],
  ["9007199254740992", 9007199254740992],
  ["-9007199254740993", -9007199254740993n],
  ["18446744073709551615::UBIGINT", 18446744073709551615n],
  ["7::HUGEINT", 7n],
  ["0.1::DOUBLE + 0.2", 0.1 + 0.2],
  ["0.1::FLOAT", Math.fround(0.1)],
  ["-0.0::DOUBLE", -0],
  ["'nan'::DOUBLE", Number.NaN],
  ["'-inf'::FLOAT", Number.NEGATIVE_INFINITY],
  ["999999999999.999::DECIMAL(15,3)", 999999999999.999],
  ["12345678901234567890.10::DECIMAL(22,2)", "12345678901234567890.10"],
  ["-0.5::DECIMAL(16,16)", "-0.5000000000000000"],
  ["'a\"\\' || chr(10) || chr(0) || 'é😀,'", 'a"\\\n\0é😀,'],
  ["''", ""],
  ["DATE '2024-02-29'", "2024-02-29"],
  ["TIMESTAMP '1969-12-31 23:59:59.000001'", "1969-12-31T23:59:59.000001"],
  ["TIMESTAMPTZ '2026-07-01 12:00:00.25+02'", "2026-07-01T10:00:00.250000Z"],
  ["'2026-07-01 12:00:00.123456789'::TIMESTAMP_NS", "2026-07-01T12:00:00.123456789"],
  ["'infinity'::TIMESTAMPTZ", "infinity"],
  ["TIME '01:02:03.5'", "01:02:03.5"],
  ["INTERVAL 3 DAY", "3 days"],
  ["'00000000-0000-4000-8000-00000000000a'::UUID", "00000000-0000-4000-8000-00000000000a"],
  ["'\\x00\\xFFa'::BLOB", new Uint8Array([0, 255, 97])],
  [`'{"n": [12345678901234567890123, 1.5],\n "s": "x"}'::JSON`, { n: [12345678901234567890123n, 1.5], s: "x" }],
  [`'["nan,]", NaN, -Infinity,]'::JSON`, ["nan,]", Number.NaN, Number.NEGATIVE_INFINITY]],
  ["[1, NULL, 9007199254740993]", [1, null, 9007199254740993n]],
  ["[[], NULL, ['a']]", [[], null, ["a"]]],
  ["[[[[[[[[9007199254740993]]]]]]]]", [[[[[[[[9007199254740993n]]]]]]]]],
  ["[0.5, 'inf'::FLOAT]::FLOAT[2]", [0.5, Number.POSITIVE_INFINITY]],
  [
    "{'a \"b\"': [1::HUGEINT], t: TIMESTAMP '2026-01-01', z: NULL::INT}",
    { 'a "b"': [1n], t: "2026-01-01T00:00:00.000000", z: null },
  ],
  ["NULL::STRUCT(a INT)", null],
  ["MAP {1: 9007199254740993, 2: NULL}", { 1: 9007199254740993n, 2: null }],
  ["union_value(big := 5::HUGEINT)::UNION(word VARCHAR, big HUGEINT)", { big: 5n }],
];

test("every type arrives in its documented form by each way of reading, and loads back unchanged", async () => {
  const project = new Project({ timezone: "Asia/Kolkata" });
  const cells = VALUES.map(([sql], i) => `${sql} AS v${i}`).join(",\n");
  project.sql("typed", `-- key: id\nSELECT 1 AS id, ${cells} UNION ALL BY NAME SELECT 2 AS id`);
  const show =
    "(row) => Object.entries(row).map(([name, v]) => ({ id: row.id, name, seen: Bun.inspect(v, { depth: 9 }) }))";
  const reading = (source) => `key: ["id", "name"], inputs: ["typed"],
    async *rows(c) { for await (const row of ${source}) yield (${show})(row); }`;
  project.transform("by_rows", reading('c.rows("typed")'));
  project.transform("by_new_rows", `incremental: true, ${reading('c.newRows("typed")')}`);
  project.transform("by_query", reading('await c.query("FROM typed")'));
  const exact = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 14, 15, 16, 17, 18, 24].map((i) => `v${i}`).join(", ");
  project.sql("scalars", `SELECT ${exact} FROM typed`);
  project.transform(
    "copy",
    'inputs: ["scalars"], async *rows({ rows }) { for await (const row of rows("scalars")) yield row; }',
  );
  await project.run();

  const ways = ["by_rows", "by_new_rows", "by_query"].map((way) => `SELECT id, name, seen FROM ${way}`).join(" UNION ");
  const seen = await project.rows(`FROM (${ways}) WHERE name <> 'id' ORDER BY id, name[2:]::INT`);
  expect(seen).toEqual([
    ...VALUES.map(([, value], i) => [1, `v${i}`, Bun.inspect(value, { depth: 9 })]),
    ...VALUES.map((_, i) => [2, `v${i}`, "null"]),
  ]);
  expect(await project.types("copy")).toEqual(await project.types("scalars"));
  expect(await project.rows(`SELECT ${exact} FROM scalars EXCEPT ALL SELECT ${exact} FROM copy`)).toEqual([]);
});

test("query() takes parameters of every kind, keeps its order, and its errors can be caught", async () => {
  const project = new Project();
  project.items(3000);
  project.transform(
    "asked",
    `inputs: ["items"], async *rows({ query }) {
      const values = ["it's", "a\\0b", 2n ** 70n, 1e21, -0.5, Number.NaN, true, null, new Uint8Array([1]), [1, 2]];
      for (const value of values) {
        const [{ back }] = await query("SELECT $1 AS back; -- as it came", value);
        yield { name: Bun.inspect(value), good: Bun.deepEquals(back, value) };
      }
      const [{ at }] = await query("SELECT $1 AS at", new Date(0));
      yield { name: "date", good: at === "1970-01-01T00:00:00.000000Z" };
      const ids = await query("SELECT id, id FROM main.items WHERE id IN $1 OR id > $2 ORDER BY -id", [4, 7], 2997);
      yield { name: "order", good: ids.map((row) => row.id).join() === "2999,2998,7,4" };
      yield { name: "caught", good: await query("SELECT nope FROM items").catch((e) => e.code === "UNKNOWN_COLUMN") };
      yield { name: "after", good: (await query("FROM items WHERE false")).length === 0 };
    }`,
  );
  await project.run();
  expect(await project.rows("SELECT count(*), list(name) FILTER (NOT good) FROM asked")).toEqual([[14, null]]);
});

test("rows are guarded, croft's own columns are readable but not copied, and only inputs can be read", async () => {
  const project = new Project();
  project.records("people", [{ id: 1, surname: "x".repeat(600_000) }]);
  project.sql(
    "odd",
    `-- key: rowid\nSELECT 2 - range AS rowid, range AS c0, 'p' AS "__proto__", 1 AS "a b" FROM range(2)`,
  );
  const over = (input, body) => `inputs: ["${input}"], async *rows(c) {\n${body} }`;
  const loop = (output) => over("people", `for await (const row of c.rows("people"))\nyield ${output};`);
  project.transform(
    "own",
    loop("{ copied: Object.keys({ ...row }).join(), file: row._file, at: row._loaded_at, size: row.surname.length }"),
  );
  project.transform(
    "odd_names",
    'inputs: ["odd"], key: "n", incremental: true, each: (row) => ({ n: row.rowid, row: JSON.stringify(row) })',
  );
  project.transform("slip", loop("{ name: row.surnme }"));
  project.transform("slip_in_query", over("people", 'yield { a: (await c.query("SELECT 1 AS total"))[0].totl };'));
  project.transform("other_rows", over("people", 'for await (const row of c.rows("peple")) yield row;'));
  project.transform(
    "other_query",
    over("people", 'yield await c.query("FROM people WHERE id IN (SELECT c0 FROM odd)");'),
  );
  project.transform("itself", over("people", 'yield await c.query("FROM itself");'));
  project.transform("writes", over("people", 'yield await c.query("DELETE FROM people");'));
  project.transform("bad_value", over("people", 'yield await c.query("SELECT $1", new Map());'));
  const run = await project.run([], 1);

  const failures = Object.fromEntries(run.problems.map((p) => [p.asset, [p.code, p.line]]));
  expect(failures).toEqual({
    slip: ["UNKNOWN_INPUT_COLUMN", 4],
    slip_in_query: ["UNKNOWN_INPUT_COLUMN", 3],
    other_rows: ["UNDECLARED_INPUT", 3],
    other_query: ["UNDECLARED_INPUT", 3],
    itself: ["UNDECLARED_INPUT", 3],
    writes: ["QUERY_NOT_SELECT", 3],
    bad_value: ["UNSERIALIZABLE_VALUE", 3],
  });
  const hintOf = (asset) => run.problems.find((p) => p.asset === asset).hint;
  expect([hintOf("slip"), hintOf("other_rows")]).toEqual([
    expect.stringContaining("surname"),
    expect.stringContaining("people"),
  ]);
  expect(await project.rows("SELECT copied, file, own.at = people._loaded_at, size FROM own, people")).toEqual([
    ["id,surname", "files/people.ndjson", true, 600_000],
  ]);
  expect(await project.value("SELECT row FROM odd_names WHERE n = 1")).toBe(
    '{"rowid":1,"c0":1,"__proto__":"p","a b":1}',
  );
});

test("a step sees its inputs as they were when it began, while another run changes them", async () => {
  const project = new Project();
  const pause = gate();
  const api = mockApi(() => pause.opened.then(() => ({})));
  project.items(2);
  project.transform(
    "seen",
    `inputs: ["items"], async *rows({ http, rows, query }) {
      await http.get("${api.url}");
      yield { streamed: (await Array.fromAsync(rows("items"))).length, queried: (await query("FROM items")).length };
    }`,
  );
  const slow = project.run();
  await until(() => api.requests.length);
  project.items(5);
  await project.run(["items", "--only"]);
  pause.open();
  await slow;
  expect(await project.rows("SELECT streamed, queried FROM seen")).toEqual([[2, 2]]);
  expect((await project.run()).counts("seen")).toEqual([1, 0, 1]);
});

test("a whole-table transform is replaced as a diff, and follows its code's columns", async () => {
  const project = new Project();
  project.items(30_000);
  project.transform(
    "doubled",
    'inputs: ["items"], key: "id", async *rows({ newRows }) { for await (const r of newRows("items")) yield { id: r.id, twice: r.v * 2 }; }',
  );
  await project.run();
  project.items(29_999, "if(id = 5, 0, id)");
  const second = await project.run();
  expect([second.counts("doubled"), second.step("doubled").rows.in]).toEqual([[0, 1, 1], 29_999]);
  project.edit("assets/doubled.ts", "twice: r.v * 2", 'word: "w" + r.v');
  await project.run();
  expect(await project.types("doubled")).toEqual({ id: "BIGINT", word: "VARCHAR" });
});
