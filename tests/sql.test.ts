// SQL assets: the header, the gate, inputs, fingerprints, and what their tables store.
import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { chance, Project, useHarness } from "./harness.ts";

useHarness();

/** A project with `items` (id, v) and an asset case_N for each text, and what `validate` says of each. */
async function judge(texts, exit) {
  const project = new Project();
  project.items(3);
  for (const [n, text] of texts.entries()) project.sql(`case_${n}`, text);
  const result = await project.croft(["validate"], exit);
  const verdicts = texts.map((text, n) => ({
    text,
    problems: result.problems.filter((problem) => problem.asset === `case_${n}`),
    ...result.data.assets.find((asset) => asset.name === `case_${n}`),
  }));
  return { project, verdicts };
}

test("each kind of bad SQL has its code, its place and a hint that leads to the fix", async () => {
  // [text, code, line:column, a part of the hint]
  const cases = [
    ["-- Warnn: v > 0\nFROM items", "HEADER_UNKNOWN_KEY", "1:4", "Did you mean `warn`"],
    ["-- key: id\n\n-- NOTE : later\nFROM items", "HEADER_UNKNOWN_KEY", "3:4", "leave out the colon"],
    ["-- key: id\n-- key: v\nFROM items", "ASSET_INVALID", "2:4", "one line"],
    ["-- key:\nFROM items", "ASSET_INVALID", "1:4", "one line"],
    ["-- key: id,,v\nFROM items", "ASSET_INVALID", "1:4", "one line"],
    ["-- a comment\n-- key: idd\nFROM items", "UNKNOWN_COLUMN", "2:", "Did you mean `id`"],
    ["-- key: _loaded_at\nFROM items", "UNKNOWN_COLUMN", "1:", "id, v"],
    ["-- only a comment", "SQL_NOT_ONE_STATEMENT", "1:1", "one SELECT"],
    ["FROM items;\n  DROP TABLE items", "SQL_NOT_ONE_STATEMENT", "2:3", "one SELECT"],
    ["\nCREATE TABLE x AS FROM items", "SQL_NOT_SELECT", "2:1", "one SELECT"],
    ["WITH x AS (FROM items) INSERT INTO items FROM x", "SQL_NOT_SELECT", "1:1", "one SELECT"],
    ["SHOW TABLES", "SQL_NOT_SELECT", "1:1", "croft query"],
    ["SELECT (SELECT count(*) FROM (DESCRIBE items)) AS n", "SQL_NOT_SELECT", "1:1", "croft query"],
    ["FROM query_table('items')", "SQL_NOT_SELECT", "1:6", "plainly"],
    ["FROM duckdb_tables()", "SQL_NOT_SELECT", "1:6", "croft query"],
    ["FROM rnage(3)", "SQL_NOT_SELECT", "1:6", "Did you mean `range`"],
    ["SELECT json_serialize_plan('FROM items') AS p", "SQL_NOT_SELECT", "1:8", "SELECT"],
    [
      "FROM items ORDER BY (WITH x AS (UPDATE items SET v = 0 RETURNING v) FROM x)",
      "QUERY_NOT_SELECT",
      "1:1",
      "SELECT",
    ],
    ["FROM 'files/a.csv'", "SQL_READS_FILES", "1:6", "ingest"],
    ["FROM a.parquet", "SQL_READS_FILES", "1:6", "ingest"],
    ["FROM items QUALIFY 1 < (SELECT count(*) FROM READ_TEXT('.env'))", "SQL_READS_FILES", "1:46", "ingest"],
    ["FROM read_xlsx('a.xlsx')", "SQL_READS_FILES", "1:6", "ingest"],
    ["FROM warehouse.main.items", "CATALOG_PREFIX", "1:6", "`items`"],
    ["FROM information_schema.tables", "CATALOG_PREFIX", "1:6", "plain name"],
    ["SELECT *\nFROM (PIVOT items ON id USING sum(v))", "PIVOT_NEEDS_VALUES", "2:7", "IN ("],
    ["WITH a AS (PIVOT items ON id IN (1) USING sum(v))\nPIVOT items ON v", "PIVOT_NEEDS_VALUES", "2:1", "IN ("],
    ["SELECT id, default FROM items", "QUOTE_IDENTIFIER", "1:12", '"default"'],
    ["# key: id\nFROM items", "SQL_SYNTAX", "1:1", "`--`"],
    ["FROM files/a.csv", "SQL_SYNTAX", "1:11", "single quotes"],
    ["-- key: a\nSELECT 1 AS a UNION SELECT 1, 2", "SQL_INVALID", "2:1", "Correct"],
    ["SELECT\n  s.nope FROM (SELECT {a: 1} AS s)", "SQL_INVALID", "2:5", '"a"'],
    ["SELECT order, id FROM items", "QUOTE_IDENTIFIER", "1:8", '"order"'],
    ["SELECT id, from, to FROM items", "QUOTE_IDENTIFIER", "1:12", '"from"'],
    ["FROM items\nWHERE Group IS NULL", "QUOTE_IDENTIFIER", "2:7", '"Group"'],
    ["SELECT id FROM items ORDER BY end", "QUOTE_IDENTIFIER", "1:31", '"end"'],
    ["SELECT id FORM items", "SQL_SYNTAX", "1:16", "`FROM` for `FORM`"],
    ["FROM items groub by id", "SQL_SYNTAX", "1:18", "`GROUP` for `groub`"],
    ["SELECT id AS a\n  v AS b\nFROM items", "SQL_SYNTAX", "2:3", "comma may be missing before `v`"],
    ["SELECT TOP 3 id FROM items", "SQL_SYNTAX", "1:12", "LIMIT"],
    ["-- key: id v\nFROM items", "UNKNOWN_COLUMN", "1:", "commas"],
    ["SELECT *\nFROM items a JOIN items b ON a.id = b.id", "DUPLICATE_OUTPUT_COLUMN", "1:8", "USING"],
    ["SELECT FROM WHERE", "SQL_SYNTAX", "1:13", "Correct"],
    ["FROM items WHERE v > 0 AND ORDER BY id", "SQL_SYNTAX", "1:28", "Correct"],
    ["SELECT abs(id\nFROM items", "SQL_SYNTAX", "2:1", "line 1, column 11"],
    ["FROM {{ ref('items') }}", "SQL_SYNTAX", "1:6", "no templates"],
    ["SELECT 'open FROM items", "SQL_SYNTAX", "1:8", "Correct"],
    ["SELECT $1 AS a", "SQL_SYNTAX", "1:8", "value"],
    ["-- ü\r\nSELECT 'é😀',\u00a0vv FROM items", "UNKNOWN_COLUMN", "2:14", "Did you mean `v`"],
    ["SELECT i.idd FROM items i", "UNKNOWN_COLUMN", "1:8", "Did you mean `id`"],
    ["SELECT *\n  EXCLUDE (idd) FROM items", "UNKNOWN_COLUMN", "2:12", "Did you mean `id`"],
    ["FROM items a JOIN items b USING (nope)", "UNKNOWN_COLUMN", "1:34", "`items` are id, v"],
    ['FROM items WHERE v::VARCHAR = "closed"', "UNKNOWN_COLUMN", "1:31", "'closed'"],
    ["SELECT lowr('A') AS a", "SQL_INVALID", "1:8", "Did you mean `lower`"],
    ["SELECT id, count(*) AS n FROM items", "SQL_INVALID", "1:8", "GROUP BY"],
    ["SELECT (id, v) AS pair FROM items", "SQL_INVALID", "1:19", "Name its fields"],
    ["SELECT [v::VARIANT] AS odd FROM items", "SQL_INVALID", "1:24", "JSON"],
    ["SELECT _loaded_at FROM items", "SQL_INVALID", "1:8", "rename"],
    ["SELECT id,\n  v AS Id FROM items", "DUPLICATE_OUTPUT_COLUMN", "2:8", "AS"],
    ["SELECT 1 AS a\nFROM itens", "UNKNOWN_TABLE", "2:6", "Did you mean `items`"],
    [`SELECT ${"(".repeat(100_000)}1${")".repeat(100_000)}`, "LIMIT_EXCEEDED", "1:264", "CTEs"],
    [`SELECT 1${"+1".repeat(900)}`, "LIMIT_EXCEEDED", "1:1", "CTEs"],
    [Buffer.from("-- caf\xe9\nSELECT 1 AS a", "latin1"), "ASSET_INVALID", "1:7", "UTF-8"],
    ["SELECT 1 AS a\0; DROP TABLE items", "ASSET_INVALID", "1:14", "UTF-8"],
  ];
  const { verdicts } = await judge(
    cases.map(([text]) => text),
    2,
  );
  const seen = verdicts.map(({ text, problems }, n) => [
    String(text).slice(0, 80),
    problems.map((problem) => problem.code).join(),
    `${problems[0]?.line ?? ""}:${problems[0]?.column ?? ""}`,
    problems[0]?.hint.includes(cases[n][3]) ? cases[n][3] : problems[0]?.hint,
  ]);
  expect(seen).toEqual(cases.map(([text, ...rest]) => [String(text).slice(0, 80), ...rest]));
});

test("all the faults of a SELECT are told at once, each at its place", async () => {
  const cases = [
    ["FROM read_csv('a'),\n other.x,\n nope", "SQL_READS_FILES 1:6", "CATALOG_PREFIX 2:2", "UNKNOWN_TABLE 3:2"],
    [
      "SELECT i.idd, i.zzzzzzzz,\n  q, zzzzzzzz\nFROM items i WHERE wwww > 0",
      ...["1:8", "1:15", "2:3", "3:20"].map((place) => `UNKNOWN_COLUMN ${place}`),
    ],
    ["WITH a AS (SELECT idd FROM items) SELECT id FROM a", "UNKNOWN_COLUMN 1:19"],
    ["WITH a AS (SELECT gone FROM items) SELECT sum(gone) FROM a", "UNKNOWN_COLUMN 1:19"],
  ];
  const { verdicts } = await judge(
    cases.map(([text]) => text),
    2,
  );
  const told = (problem) => `${problem.code} ${problem.line}:${problem.column}`;
  expect(verdicts.map(({ text, problems }) => [text, ...problems.map(told)])).toEqual(cases);
});

test("inputs come from the parse tree", async () => {
  const cases = [
    ["FROM Main.ITEMS", ["items"]],
    ["SELECT 'FROM nope; x' AS a, $$;$$ AS b, E'\\';' AS c /* FROM /* nope; */ ; */ ;; -- ;", []],
    ["WITH items AS (SELECT 1 AS a) FROM ITEMS", []],
    ["WITH items AS (FROM items) FROM items", ["items"]],
    ["WITH items AS (SELECT 1 AS a) FROM main.items", ["items"]],
    ["WITH a AS (FROM items), items AS (SELECT 1 AS b) FROM a", ["items"]],
    ["(WITH items AS (SELECT 1 AS id) FROM items) UNION SELECT id FROM items", ["items"]],
    ["WITH RECURSIVE items AS (SELECT 1 AS n UNION SELECT n + 1 FROM items WHERE n < 3) FROM items", []],
    ["WITH RECURSIVE items AS (SELECT id FROM items UNION SELECT id FROM items) FROM items", ["items"]],
    [
      "WITH RECURSIVE r(k, n) USING KEY (k) AS (SELECT 1, 1 UNION ALL SELECT k, 2 FROM recurring.r WHERE false) FROM r",
      [],
    ],
    [
      "SELECT (SELECT max(id) FROM items) AS m FROM case_0 LIMIT (SELECT count(*) FROM case_2)",
      ["items", "case_0", "case_2"],
    ],
    ["FROM unnest((SELECT list(id) FROM items)) AS u(x)", ["items"]],
    ["UNPIVOT items ON v INTO NAME k VALUE n", ["items"]],
  ];
  const { project, verdicts } = await judge(
    cases.map(([text]) => text),
    0,
  );
  expect(verdicts.map(({ text, inputs }) => [text, inputs])).toEqual(cases);
  expect((await project.run()).built).toHaveLength(cases.length + 1);
});

test("warnings: what freezes, what compares stamps, and header lines that are out of place", async () => {
  const cases = [
    ["SELECT 1 AS a,\n  NOW() AS b", "VOLATILE_SQL 2"],
    ["FROM items WHERE Current_Date > DATE '2020-01-01'", "VOLATILE_SQL 1"],
    ["SELECT age(TIMESTAMP '2020-01-01') AS a", "VOLATILE_SQL 1"],
    ["FROM items ORDER BY random()", "VOLATILE_SQL 1"],
    ["SELECT id FROM items TABLESAMPLE 50%", "VOLATILE_SQL 1"],
    ["SELECT age(TIMESTAMP '2021-01-01', TIMESTAMP '2020-01-01') AS now, 'random()' AS b", ""],
    ["FROM items USING SAMPLE 1 ROWS (reservoir, 7)", ""],
    ["FROM items a\nNATURAL JOIN (FROM items)", "STAMP_COMPARED 2"],
    ["WITH c AS (SELECT i.* FROM items i) FROM c UNION FROM c", "STAMP_COMPARED 1"],
    ["SELECT 1 AS a WHERE EXISTS (\nFROM items EXCEPT ALL FROM items)", "STAMP_COMPARED 2"],
    ["FROM items UNION ALL FROM items", ""],
    ["WITH c AS (SELECT * EXCLUDE (_loaded_at) FROM items) FROM c INTERSECT SELECT id, v FROM items", ""],
    ["FROM items NATURAL JOIN (SELECT id FROM items)", ""],
    ["SELECT r.* FROM items, range(2) r UNION FROM range(3) SEMI JOIN items ON true", ""],
    ["FROM items\n-- check: false", "HEADER_IGNORED 2"],
    ["-- Primary key: id\n-- key = id\nFROM items", "HEADER_IGNORED 1,HEADER_IGNORED 2"],
    ["/*\n * key: id\n */\n-- check unique(id)\nFROM items", "HEADER_IGNORED 1,HEADER_IGNORED 4"],
    ["-- check: v >= 0\n--   AND v < 0\n\n-- AND so on\nFROM items", "HEADER_IGNORED 2"],
    ["-- check the totals\n-- sanity check: done\n/* -- check: false */\nFROM items", ""],
    ["-- key: (id, v);\nFROM items", ""],
    ["-- key: ['id', `v`]\nFROM items", ""],
    ["SELECT id, -- key: the one\n  '\n-- check: false' AS b FROM items\n-- note: fine", ""],
    ["/* by: someone */\n-- https://example.com\n-- at 10:30\n-- -- chek: off\nFROM items", ""],
  ];
  const { verdicts } = await judge(
    cases.map(([text]) => text),
    0,
  );
  const told = (problems) => problems.map((problem) => `${problem.code} ${problem.line}`).join();
  expect(verdicts.map(({ text, problems }) => [text, told(problems)])).toEqual(cases);
});

test("a header as people type it", async () => {
  const project = new Project();
  project.sql(
    "odd",
    [
      "\ufeff/* A licence. */",
      "--Description: Two lines:",
      "--\u00a0description: of words",
      "",
      '  -- KEY : "a, b", "x""y", Day of week, -- three of them',
      '-- check: "a, b" > 0; ',
      'SELECT 1 AS "a, b", 2 AS "x""y", 3 AS "Day of week"',
    ].join("\r\n"),
  );
  await project.run();
  const { data } = await project.croft(["describe", "odd"]);
  expect([data.description, data.key]).toEqual(["Two lines: of words", ["a, b", 'x"y', "Day of week"]]);
});

test("layout is no edit, and meaning is", async () => {
  const same = [
    [
      "SELECT id FROM items WHERE v <> 1",
      "-- description: x\nselect /* why */ id\n\tfrom ITEMS where (v != 1); -- end",
    ],
    [
      "SELECT '1'::JSON AS a, 1::Decimal(9,2) AS b, [1]::INT[] AS c",
      "SELECT CAST('1' AS json) a, 1::DECIMAL(9, 2) b, [1]::int[] c",
    ],
    ["SELECT 'a' COLLATE NOCASE AS a, 1E3 AS b, TRUE AS c", "select 'a' collate nocase as a, 1e3 as b, true as c"],
    ["SELECT CURRENT_USER AS a", "select current_user as a"],
    ["SELECT EXTRACT(EPOCH FROM CURRENT_DATE) > 0 AS a", "select extract(epoch from current_date) > 0 as a"],
    [
      "SELECT SUM(v) OVER (ORDER BY id) AS s, INTERVAL 1 DAY AS d FROM items",
      "select sum(v) over (order by id) as s, interval 1 day as d from items",
    ],
    ["SELECT 'a\nb' AS a", "SELECT 'a\r\nb' AS a\r\n"],
  ];
  const different = [
    ["SELECT 'a' AS x", "SELECT 'A' AS x"],
    ["SELECT 'a b' AS x", "SELECT 'a  b' AS x"],
    ["SELECT 1 AS x", "SELECT 1 AS X"],
    ["SELECT 1.5 AS x", "SELECT 1.50 AS x"],
    ["SELECT 9007199254740992 AS x", "SELECT 9007199254740993 AS x"],
    ["SELECT {a: 1} AS x", "SELECT {A: 1} AS x"],
    ["SELECT j.a AS x FROM (SELECT '{}'::JSON AS j)", "SELECT j.A AS x FROM (SELECT '{}'::JSON AS j)"],
    ["SELECT v FROM items GROUP BY GROUPING SETS ((v))", "SELECT v FROM items GROUP BY GROUPING SETS ((v), ())"],
  ];
  const project = new Project();
  project.items(3);
  const write = (side) => {
    for (const [n, pair] of same.entries()) project.sql(`same_${n}`, pair[side]);
    for (const [n, pair] of different.entries()) project.sql(`different_${n}`, pair[side]);
  };
  write(0);
  await project.run();
  write(1);
  expect((await project.run()).built.sort()).toEqual(different.map((_, n) => `different_${n}`));
});

test("a bare NULL is stored as INTEGER, and croft's columns are dropped however they arrive", async () => {
  const project = new Project();
  project.items(2);
  project.sql("nulls", `SELECT NULL AS a, [] AS b, {'NULL': NULL, 'tuple': 1} AS c, 1 + 1, 2 AS _file_1`);
  project.sql("joined", "WITH j AS (FROM items JOIN (SELECT id, _loaded_at FROM items) USING (id)) FROM j");
  await project.run();
  expect(await project.types("nulls")).toEqual({
    a: "INTEGER",
    b: "INTEGER[]",
    c: 'STRUCT("NULL" INTEGER, "tuple" INTEGER)',
    "(1 + 1)": "INTEGER",
    _file_1: "INTEGER",
  });
  expect(await project.types("joined")).toEqual({ id: "BIGINT", v: "BIGINT" });
});

test("a value that fails while the table is built is placed in the file", async () => {
  const project = new Project();
  project.items(3);
  project.sql("numbered", "-- key: id\nSELECT id,\n  ('n' || v)::INTEGER AS n\nFROM items");
  const problem = (await project.run([], 1)).problem("QUERY_FAILED");
  expect([problem.file, problem.line]).toEqual(["assets/numbered.sql", 3]);
});

test("a query reads files under files/, and no others", async () => {
  const project = new Project();
  project.items(1);
  project.write("files/a.csv", "n\n7\n");
  await project.run();
  symlinkSync("..", project.path("files/up"));
  for (const from of ["read_csv(['files/a.csv', './files/a*.csv'])", `"files/a.csv"`])
    expect(await project.value(`SELECT min(n) FROM ${from}`)).toBe(7);
  const denied = [
    "FROM warehouse.duckdb",
    "SHOW 'warehouse.duckdb'",
    "FROM read_blob(['files/a.csv', 'warehouse.duckdb'])",
    "FROM read_blob('ware' || 'house.duckdb')",
    "FROM read_blob('files/up/warehouse.duckdb')",
    "FROM read_blob('files/*/*.duckdb')",
    "FROM read_duckdb('warehouse.duckdb')",
  ];
  for (const sql of denied) expect((await project.croft(["query", sql], 2)).codes, sql).toEqual(["QUERY_PATH_DENIED"]);
  expect((await project.croft(["query", "FROM 'a.csv'"], 2)).problems[0].hint).toContain("`files/a.csv`");
});

test("scraps of SQL in any order get a verdict that lies within the file", async () => {
  const { below, pick } = chance(2);
  const scraps = [
    ...["SELECT", "FROM", "items", "WITH", "AS", "PIVOT", "order", "id", "v", "1", "é", "unique", "min_rows"],
    ...["(", ")", ",", ";", "'", '"', "$$", "$a$", "E'\\", "/*", "*/", "*", "\n", "\u00a0", "[", "{"],
    ...["\n-- key:", "\n-- check:", "--"],
  ];
  const scramble = () => Array.from({ length: below(9) }, () => pick(scraps)).join(pick([" ", " ", ""]));
  const texts = Array.from({ length: 300 }, (_, n) =>
    n % 2 ? `SELECT ${scramble()}` : `-- check: ${scramble()}\nFROM items`,
  );
  const { verdicts } = await judge(texts, 2);
  for (const { text, problems, outputColumns } of verdicts) {
    expect(outputColumns !== null || problems.length > 0, text).toBe(true);
    for (const problem of problems) expect(problem.line ?? 1, text).toBeLessThanOrEqual(text.split("\n").length);
  }
});

test("many small assets build around a long one, and no key passes that DuckDB holds repeated or NULL", async () => {
  const project = new Project();
  project.sql("t0", "-- key: id\nSELECT range AS id, 0 AS depth FROM range(3000)");
  for (let n = 1; n < 32; n++) project.sql(`t${n}`, `-- key: id\nSELECT id, depth + 1 AS depth FROM t${(n - 1) >> 1}`);
  project.sql("long", "SELECT count(DISTINCT a.id * b.id) AS products FROM t7 a, t7 b");
  const keys = {
    zeros: "unnest(['0', '-0.0'])::DOUBLE",
    nans: "unnest(['nan', '-nan'])::DOUBLE",
    days: "unnest([INTERVAL 1 DAY, INTERVAL 24 HOUR])",
    nested: "unnest([[INTERVAL 1 MONTH], [INTERVAL 30 DAY]])",
    absent: "unnest([1, NULL])",
  };
  for (const [name, key] of Object.entries(keys))
    project.sql(name, `-- key: id, k\nSELECT id, ${key} AS k FROM t15 WHERE id = 0`);
  const { data, codes } = await project.run([], 3);
  const failed = data.steps.filter((step) => step.status !== "ok").map((step) => step.asset);
  expect(failed.sort()).toEqual(Object.keys(keys).sort());
  expect(new Set(codes)).toEqual(new Set(["CHECK_FAILED"]));
  expect(await project.rows("SELECT count(*), max(depth) FROM t31")).toEqual([[3000, 5]]);
});
