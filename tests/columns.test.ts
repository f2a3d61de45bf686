// Columns: their descriptions, their lineage, and croft.columns.json.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { confirmed } from "./paid_project.ts";

useHarness();

function shop() {
  const project = new Project();
  project.records("orders", [{ id: 1, buyer: 1, cents: 150, note: "x", tags: ["a"], day: "2026-03-01" }]);
  project.records("buyers", [{ buyer: 1, name: "Ada", cents: 5 }], 'key: "buyer"');
  return project;
}

const columnsOf = async (project, asset) =>
  Object.fromEntries((await project.croft(["describe", asset])).data.columns.map((column) => [column.name, column]));

/** A SELECT, and its columns' sources, in which o. is orders and b. buyers. A ~ marks those that are not exact. */
const LINEAGE = [
  [
    "WITH a(x, y) AS (SELECT id, cents / 100 FROM orders), c AS (SELECT * EXCLUDE (x) FROM a) SELECT sum(y) AS s, count(*) FROM c",
    "o.cents|",
  ],
  [
    "SELECT * EXCLUDE (tags, day, note, cents) REPLACE (id + o.cents AS id) RENAME (name AS who) FROM orders o JOIN buyers USING (buyer)",
    "o.cents o.id|o.buyer|b.name",
  ],
  [
    "SELECT buyer, b.cents, O.CENTS + 1 FROM Orders o FULL JOIN buyers b USING (buyer)",
    "b.buyer o.buyer|b.cents|o.cents",
  ],
  ["SELECT id, note FROM orders UNION ALL SELECT buyer, name FROM buyers", "b.buyer o.id|b.name o.note"],
  ["SELECT id, cents FROM orders UNION BY NAME SELECT name, cents FROM buyers", "o.id|b.cents o.cents|b.name"],
  ["SELECT id FROM orders EXCEPT SELECT buyer FROM buyers", "o.id"],
  [
    "SELECT sum(cents) OVER w AS s, s * 2 AS twice FROM orders WINDOW w AS (PARTITION BY buyer ORDER BY day)",
    "o.buyer o.cents o.day|o.buyer o.cents o.day",
  ],
  [
    "SELECT (SELECT max(cents) FROM buyers b WHERE b.buyer = id) AS m, EXISTS (FROM buyers WHERE name = note) AS e FROM orders",
    "b.buyer b.cents o.id|b.name o.note",
  ],
  ["SELECT list_transform([id], lambda note: note + cents) AS l, tags->0 AS t FROM orders", "o.cents o.id|o.tags"],
  ["SELECT max(COLUMNS('^(id|day)$')) FROM orders", "o.id|o.day"],
  ["SELECT s.*, n FROM (SELECT {'a': id} AS s, cents FROM orders), range(cents) r(n)", "o.id|o.cents"],
  [
    "WITH RECURSIVE r(a, b, n) AS (SELECT id, cents, 0 FROM orders UNION ALL SELECT b, a, n + 1 FROM r WHERE n < 2) FROM r",
    "o.cents o.id|o.cents o.id|",
  ],
  ["SELECT euros(cents) AS e, top(buyer) AS t FROM paid()", "o.cents|b.buyer b.cents o.buyer"],
  [
    "FROM (SELECT id, note, cents FROM orders) PIVOT (sum(cents) FOR note IN ('x') GROUP BY id)",
    "o.id|~o.cents o.note",
  ],
  ["SELECT cents.abs() AS a, o.note.upper().lower() AS b FROM orders o", "o.cents|o.note"],
  ['SELECT "(cents + 1)" AS a FROM (SELECT cents + 1, id FROM orders)', "~o.cents"],
  ["SELECT greatest(*COLUMNS('^(id|cents)$')) AS a FROM orders", "o.cents o.id"],
  ["SELECT cents_1 FROM (FROM orders, buyers)", "b.cents"],
];

test("lineage goes through CTEs, joins, stars, set operations, windows, subqueries and macros", async () => {
  const project = shop();
  project.write(
    "lib/m.sql",
    `CREATE MACRO euros(c) AS c / 100; CREATE MACRO paid() AS TABLE FROM orders WHERE id > 0;
     CREATE MACRO top(who) AS (SELECT max(cents) FROM buyers b WHERE b.buyer = who);`,
  );
  for (const [i, [sql]] of LINEAGE.entries()) project.sql(`a${i}`, sql);
  await project.run();
  for (const [i, [sql, expected]] of LINEAGE.entries()) {
    const columns = Object.values(await columnsOf(project, `a${i}`)).filter(({ name }) => name !== "_loaded_at");
    const found = columns.map(
      ({ from, fromExact }) => (fromExact ? "" : "~") + from.join(" ").replace(/(\w)\w+\./g, "$1."),
    );
    expect([sql, found.join("|")]).toEqual([sql, expected]);
  }
});

test("graph, validate and preview name what a column reaches, and say where that cannot be known", async () => {
  const project = shop();
  project.sql(
    "daily",
    "-- key: day\nSELECT day, sum(cents) AS revenue, count(*) AS n, max(note) AS note FROM orders GROUP BY 1",
  );
  project.sql("best", "SELECT max(revenue) AS top FROM daily");
  project.sql("busy", "SELECT day FROM daily WHERE n > 0");
  project.transform("all_of", 'inputs: ["best"], async *rows({ rows }) { yield* rows("best") }');
  project.transform("notes", 'inputs: ["daily"], key: "day", incremental: true, watch: ["note"], each: (row) => row');
  project.publish("sent", 'input: "best", file: "out/best.csv"');
  await project.run();
  const reach = async (column) => (await project.croft(["graph", "--column", column])).data;
  expect(await reach("orders.CENTS")).toEqual({
    column: "orders.cents",
    columns: ["daily.revenue", "best.top"],
    filters: [],
    publishes: ["sent"],
    unknown: ["all_of"],
  });
  expect(await reach("orders.day")).toMatchObject({
    columns: ["daily.day", "busy.day"],
    filters: ["daily"],
    unknown: ["notes"],
  });
  expect((await project.croft(["graph", "--column", "orders.cent"], 2)).problem("UNKNOWN_COLUMN").hint).toContain(
    "`cents`",
  );
  expect((await columnsOf(project, "all_of")).top.from).toBeNull();

  project.edit("assets/daily.sql", "sum(cents) AS revenue, count(*) AS n", "sum(cents * 2) AS revenue");
  const edits = [
    { column: "daily.revenue", change: "edited", columns: ["best.top"] },
    { column: "daily.n", change: "removed", filters: ["busy"] },
  ];
  expect((await project.croft(["validate"], 2)).data.edits).toMatchObject(edits);
  expect((await project.croft(["preview", "daily"])).data.edits).toMatchObject(edits);
  expect((await project.plain(["validate", "daily"])).stdout).toMatch(
    /daily.n is removed, and\n +decides the rows of +busy/,
  );
});

test("descriptions become comments, and editing one computes nothing again", async () => {
  const project = shop();
  const code = (columns) =>
    project.transform("t", `inputs: ["orders"], ${columns} async *rows() { yield { a: 1, "B c": 2 } }`);
  const comments = () =>
    project.rows(
      "SELECT table_name || '.' || column_name, comment FROM duckdb_columns() WHERE comment IS NOT NULL ORDER BY 1",
    );
  code('columns: { a: { type: "DOUBLE" } },');
  project.sql(
    "s",
    `-- column: ID: It's the order: one\n-- column: id: of many\n-- column: "a:b": odd\nSELECT id, 1 AS "a:b" FROM orders`,
  );
  await project.run();
  expect(await comments()).toEqual([
    ["s.a:b", "odd"],
    ["s.id", "It's the order: one of many"],
  ]);

  code('columns: { "B c": { description: "two" }, a: { description: "one", type: "DOUBLE" } },');
  project.edit("assets/s.sql", '"a:b": odd', "gone: odd");
  const run = await project.run();
  expect(["s", "t"].map((name) => run.step(name).reason)).toEqual(["descriptions changed", "descriptions changed"]);
  expect((await project.croft(["validate"])).problem("UNKNOWN_COLUMN")).toMatchObject({ severity: "warning", line: 3 });
  expect((await columnsOf(project, "t")).a.description).toBe("one");
  project.edit("assets/s.sql", "SELECT id,", "SELECT id, 2 AS gone,");
  await project.run();
  expect((await comments()).map(([name]) => name)).toEqual(["s.gone", "s.id", "t.B_c", "t.a"]);
  expect((await project.run()).built).toEqual([]);

  const described = await comments();
  await confirmed(project, ["delete", "s"]);
  await project.croft(["restore", "s"]);
  expect([await comments(), (await project.run()).built]).toEqual([described, []]);

  const options = 'key: "buyer", columns: { name: { description: "who" } }';
  for (const extra of [{}, { added: 1 }]) {
    project.records("buyers", [{ buyer: 1, name: "Ada", cents: 5, ...extra }], options);
    await project.run(["buyers"]);
  }
  const [{ runId }] = (await project.croft(["logs", "--runs"])).data.runs;
  await confirmed(project, ["undo", String(runId)]);
  expect([Object.keys(await project.types("buyers")), (await comments())[0]]).toEqual([
    ["buyer", "name", "cents"],
    ["buyers.name", "who"],
  ]);
});

test("croft.columns.json lets a fresh clone be checked, and runs keep it current", async () => {
  const project = shop();
  project.sql("daily", "SELECT day, sum(cents) AS revenue FROM orders GROUP BY 1");
  project.ingest("remote", 'secrets: ["TOKEN"], async *rows() {}');
  const strict = (exit) => project.croft(["validate", "--strict"], exit);
  expect((await strict(2)).problem("INPUT_NOT_BUILT").hint).toContain("validate --save");
  await project.run(["--exclude", "remote"]);
  expect(project.exists("croft.columns.json")).toBe(false);
  expect((await project.croft(["validate", "--save"])).data.unsaved).toEqual(["remote"]);
  project.records("buyers", [{ buyer: 1, 'od"d': true }], 'key: "buyer"');
  await project.run(["buyers"]);
  const saved = project.read("croft.columns.json");
  expect(saved).toStartWith('{\n  "buyers": {\n    "buyer": "BIGINT",\n');
  expect(saved).toContain('"BOOLEAN"');
  await project.croft(["rename", "buyers", "people"]);
  expect(Object.keys(JSON.parse(project.read("croft.columns.json")))).toEqual(["orders", "people"]);
  await project.croft(["rename", "people", "buyers"]);

  for (const path of [".croft", "warehouse.duckdb"]) project.remove(path);
  await strict(0);
  await project.croft(["validate", "--save"]);
  expect(project.read("croft.columns.json")).toBe(saved);
  project.write("croft.columns.json", saved.replace(/"cents"/g, '"pence"'));
  expect((await strict(2)).problem("UNKNOWN_COLUMN").hint).toContain("croft.columns.json");
  project.write("croft.columns.json", saved.replace('"DATE"', '"DAET"'));
  expect((await strict(2)).problem("SQL_INVALID").hint).toContain("croft.columns.json");
  project.write("croft.columns.json", saved);
  project.sql("daily", "SELECT note FROM orders\nJOIN buyers USING (note)");
  expect((await strict(2)).problem("UNKNOWN_COLUMN").line).toBe(2);
  project.sql("daily", "SELECT now() AS at_time FROM orders");
  await project.croft(["validate"]);
  expect((await strict(2)).problem("VOLATILE_SQL").severity).toBe("error");
  for (const text of [`<<<<<<< HEAD\n${saved}`, '{"orders": {"id": "INT); SELECT (1"}}']) {
    project.write("croft.columns.json", text);
    expect((await project.croft(["validate", "--save"], 2)).problem("CONFIG_INVALID").file).toBe("croft.columns.json");
    expect(project.read("croft.columns.json")).toBe(text);
  }
});
