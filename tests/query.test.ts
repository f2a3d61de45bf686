import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { CROFT, Project, until, useHarness } from "./harness.ts";

useHarness();

/** [SQL, its value in JSON] */
const VALUES = [
  ["true", true],
  ["NULL", null],
  ["-127::TINYINT", -127],
  ["9007199254740992", 9007199254740992],
  ["9007199254740993", "9007199254740993"],
  ["-9007199254740993", "-9007199254740993"],
  ["18446744073709551615::UBIGINT", "18446744073709551615"],
  ["1::HUGEINT", "1"],
  ["1.50", "1.50"],
  ["-0.5::DECIMAL(2,2)", "-0.50"],
  ["0.1::FLOAT", 0.1],
  ["0.1::DOUBLE + 0.2::DOUBLE", 0.1 + 0.2],
  ["1e300", 1e300],
  ["'nan'::DOUBLE", "NaN"],
  ["'-inf'::FLOAT", "-Infinity"],
  ["'nan, \"inf\" ,]'", 'nan, "inf" ,]'],
  ["'a' || chr(0) || chr(27) || chr(127) || chr(155) || '\\é😀'", "a\0\x1b\x7f\x9b\\é😀"],
  ["'A' COLLATE nocase", "A"],
  ["DATE '2026-03-01'", "2026-03-01"],
  ["TIMESTAMP '2026-03-01 07:30:00'", "2026-03-01T07:30:00"],
  ["'2026-03-01 07:30:00.123456789'::TIMESTAMP_NS", "2026-03-01T07:30:00.123456789"],
  ["TIMESTAMPTZ '2026-03-01 07:30:00.123456Z'", "2026-03-01T08:30:00.123456+01:00"],
  ["TIMESTAMPTZ '2026-07-01 00:00:00Z'", "2026-07-01T02:00:00+02:00"],
  ["TIMESTAMPTZ '1880-01-01 00:00:00Z'", "1880-01-01T00:53:28+00:53:28"],
  ["'-infinity'::TIMESTAMPTZ", "-infinity"],
  ["INTERVAL '1 month 2 days'", "1 month 2 days"],
  ["'a\\xFF'::BLOB", "a\\xFF"],
  ["'b,)'::ENUM('a''', 'b,)')", "b,)"],
  [`E'{"a": [1, NaN,],\\n "b": null}'::JSON`, { a: [1, "NaN"], b: null }],
  ["{a: 1, b: 'x'}::VARIANT", { a: 1, b: "x" }],
  ["[]", []],
  ["[[1.10], NULL, []]", [["1.10"], null, []]],
  ["[0.5, 2]::FLOAT[2]", [0.5, 2]],
  [`{"a ""b"", c": 1::HUGEINT, "select": NULL::INT}`, { 'a "b", c': "1", select: null }],
  ["row(1, 'x')", [1, "x"]],
  ["MAP {1.5: [true], 2.0: NULL}", { 1.5: [true], "2.0": null }],
  ["MAP {[1::BIGINT]: 2}", { "[1]": 2 }],
  ["union_value(n := 2.5)::UNION(s VARCHAR, n DECIMAL(2,1))", { n: "2.5" }],
];

test("every type has its JSON form, alone and inside others", async () => {
  const project = new Project({ timezone: "Europe/Berlin" });
  const select = (wrap) => `SELECT ${VALUES.map(([sql], i) => `${wrap(sql)} AS c${i}`).join(", ")}`;
  const values = VALUES.map(([, value]) => value);

  expect(await project.rows(select((sql) => sql))).toEqual([values]);
  expect(await project.rows(select((sql) => `[{v: MAP {'k': ${sql}}}, NULL]`))).toEqual([
    values.map((value) => [{ v: { k: value } }, null]),
  ]);
  const { stdout } = await project.plain(["query", select((sql) => sql), "--format", "ndjson"]);
  expect(Object.values(JSON.parse(stdout))).toEqual(values);
  expect(stdout).not.toMatch(/[\x7f-\x9f]/);
});

test("JSON keeps its digits, and columns their order, names and types", async () => {
  const project = new Project();
  const json = '{"n":123456789012345678901234567890,"x":0.10000000000000000000001}';
  const result = await project.croft([
    "query",
    `-- a comment\nSELECT ['${json}'::JSON] AS j, id, -id AS id, now() AS t FROM range(3) AS r(id) ORDER BY 3; -- end`,
  ]);
  expect(result.text).toContain(`[${json}]`);
  expect(result.data.columns.map(Object.values)).toEqual([
    ["j", "JSON[]"],
    ["id", "BIGINT"],
    ["id_1", "BIGINT"],
    ["t", "TIMESTAMP WITH TIME ZONE"],
  ]);
  expect(result.data.rows.map((row) => row.id)).toEqual([2, 1, 0]);
});

test("lists nested too deep to bind end in text, with their digits", async () => {
  const nest = (depth, text) => `${"[".repeat(depth)}${text}${"]".repeat(depth)}`;
  const value = await new Project().value(`SELECT ${nest(12, "1.10")}`);
  expect(JSON.stringify(value)).toBe(nest(8, `"${nest(4, "1.10")}"`));
});

test("a cut result says how much is missing", async () => {
  const project = new Project();
  const counts = async (sql, ...flags) => {
    const { data } = await project.croft(["query", sql, ...flags]);
    return [data.rows.length, data.rowCount, data.truncatedRows, data.countsExact];
  };
  expect(await counts("FROM range(50)")).toEqual([50, 50, 0, true]);
  expect(await counts("FROM range(120)")).toEqual([50, 120, 70, true]);
  expect(await counts("FROM range(200000)", "--limit", "0")).toEqual([200000, 200000, 0, true]);
  expect(await counts("FROM range(1000000000000000)", "--limit", "2")).toEqual([2, 3, 1, false]);

  const { stdout } = await project.plain(["query", "SELECT chr(27) || '[2J' AS a FROM range(3)", "--limit", "2"]);
  expect(stdout).toContain("2 of 3 rows");
  expect(stdout.match(/\\x1b\[2J/g)).toHaveLength(2);
});

test("parameters are bound, and the SQL may come from standard input", async () => {
  const project = new Project();
  const sql = "\uFEFFSELECT id, $2 AS text\r\nFROM range(-9, 11) AS r(id) WHERE id > $1 ORDER BY id LIMIT $3;\r\n";
  const params = ["-5", "007'; --", "1"].flatMap((value) => ["--param", value]);
  const { data } = await project.croft(["query", "-", ...params], 0, { stdin: sql });
  expect(data.rows).toEqual([{ id: -4, text: "007'; --" }]);
  expect((await project.croft(["query", "SELECT $1"], 2)).problems[0].hint).toContain("--param");
});

test("a parameter that is spelt as a number is neither rounded nor respelt", async () => {
  const sql = `SELECT $1 AS same, id * $1 AS product, $3 + 1 AS sum, '$1' AS quoted, d > $2 AS finer, s = $1 AS text
    FROM (VALUES (1, 9.99, '1.5'), (2, 9.99, '1.5'), (3, 9.98, '1.50')) AS t(id, d, s)
    WHERE $1 IS NULL OR id > $1 ORDER BY id`;
  expect(await new Project().rows(sql, "--param", "1.50", "--param", "9.985", "--param", "-3")).toEqual([
    ["1.50", "3.00", -2, "$1", true, false],
    ["1.50", "4.50", -2, "$1", false, true],
  ]);
});

test("CSV is quoted, and guarded against formulas", async () => {
  const project = new Project();
  const sql = `SELECT '=1+1' AS "@a", -2 AS b, -0.50 AS c, '' AS d, NULL AS e, E'x,"y"\\nz' AS f, ['-'] AS g, ' +1' AS h`;
  const csv = async (...flags) => (await project.plain(["query", sql, "--format", "csv", ...flags])).stdout;
  expect(await csv()).toBe(`'@a,b,c,d,e,f,g,h\n'=1+1,-2,-0.50,"",,"x,""y""\nz","[""-""]",' +1\n`);
  expect(await csv("--raw")).toBe(`@a,b,c,d,e,f,g,h\n=1+1,-2,-0.50,"",,"x,""y""\nz","[""-""]", +1\n`);
});

test("--output writes whole files, and nothing it should not", async () => {
  const project = new Project({ database: "db.parquet" });
  project.records("source", [{ id: 1 }]);
  project.edit("assets/source.ts", "source.ndjson", "{source,other}.ndjson");
  await project.run();
  const write = (sql, path, exit = 0, ...flags) => project.croft(["query", sql, "--output", path, ...flags], exit);

  const huge = "SELECT 12345678901234567890123::HUGEINT + id AS h FROM range(70) AS r(id) WHERE id >= $1";
  const { data } = await write(huge, "files/out.parquet", 0, "--param", "1", "--limit", "60");
  expect([data.rowCount, data.truncatedRows]).toEqual([69, 9]);
  expect(await project.rows("SELECT count(*), min(h) FROM 'files/out.parquet'")).toEqual([
    [60, "12345678901234567890124"],
  ]);

  project.write("out.ndjson", "earlier");
  fs.chmodSync(project.path("out.ndjson"), 0o600);
  await write("SELECT if(id < 400000, id, error('late')) FROM range(500000) AS r(id)", "out.ndjson", 2);
  expect(project.read("out.ndjson")).toBe("earlier");
  await write("SELECT 1 AS a", "out.ndjson");
  expect(project.read("out.ndjson")).toBe('{"a":1}\n');
  expect(fs.statSync(project.path("out.ndjson")).mode & 0o777).toBe(0o600);

  fs.symlinkSync("db.parquet", project.path("link.csv"));
  for (const path of ["db.parquet", "link.csv", "files/source.ndjson", ".croft/x.csv", "nowhere/x.csv", "x.xlsx"])
    (await write("SELECT 2 AS id", path, 2)).problem("USAGE_ERROR");
  expect(await project.value("SELECT id FROM source")).toBe(1);
  expect(project.read("files/source.ndjson")).toBe('{"id":1}\n');
});

test("in a subfolder, SQL paths start at the root and --output where you are", () => {
  const project = new Project();
  project.write("files/x.csv", "a\n1\n");
  project.write("lib/files/x.csv", "a\n2\n");
  const done = Bun.spawnSync([CROFT, "query", "FROM 'files/x.csv'", "--output", "y.csv"], {
    cwd: project.path("lib"),
    env: { ...process.env, G_SLICE: "always-malloc" },
  });
  expect(done.exitCode, done.stderr.toString()).toBe(0);
  expect(project.read("lib/y.csv")).toBe("a\n1\n");
});

test("a bad query exits 2 with its place and a way out", async () => {
  const project = new Project();
  project.items(3);
  await project.run();
  project.sql("later", "FROM items");
  const problem = async (sql, code, ...flags) => (await project.croft(["query", sql, ...flags], 2)).problem(code);

  const column = await problem("SELECT 'é',\n  idd FROM items", "UNKNOWN_COLUMN");
  expect([column.line, column.column, column.hint]).toEqual([2, 3, expect.stringContaining("`id`")]);
  expect((await problem("FROM itmes", "UNKNOWN_TABLE")).hint).toContain("`items`");
  expect((await problem("FROM Later", "UNKNOWN_TABLE")).hint).toContain("croft run later");
  expect((await problem("SELECT 1,\n('x' || id)::INT FROM items", "QUERY_FAILED")).line).toBe(2);
  expect((await problem("items", "SQL_SYNTAX")).hint).toContain('"FROM items"');
  await problem("DELETE FROM items", "QUERY_NOT_SELECT");
  await problem("FROM read_text('croft.json')", "QUERY_PATH_DENIED");
  await problem("FROM 'files/none.csv'", "FILE_NOT_FOUND");
  expect((await problem("FROM items", "USAGE_ERROR", "--preview")).message).toContain("no preview");

  await project.croft(["preview", "later"]);
  expect(await project.rows("SELECT count(*) FROM later JOIN items USING (id)", "--preview")).toEqual([[3]]);
});

test("a reader that stalls holds up no run, and one that leaves ends the query", async () => {
  const project = new Project();
  project.items(100000);
  await project.run();
  const piped = (sql, reader) =>
    Bun.spawn(["bash", "-c", `set -o pipefail; "$0" query "$1" --format ndjson | (${reader})`, CROFT, sql], {
      cwd: project.root,
      env: { ...process.env, G_SLICE: "always-malloc" },
      stdin: "ignore",
      stderr: "pipe",
    });

  const stall = "read -r _; touch stalled; while [ -e stalled ]; do sleep 0.05; done; wc -l";
  const stalled = piped("FROM items", stall);
  await until(() => project.exists("stalled"));
  project.items(5);
  expect((await project.run()).built).toEqual(["items"]);
  project.remove("stalled");
  expect(await stalled.stdout.text()).toBe("99999\n");

  const endless = piped("SELECT range AS n FROM range(1000000000000)", "head -1");
  expect(await endless.stdout.text()).toBe('{"n":0}\n');
  expect([await endless.exited, await endless.stderr.text()]).toEqual([0, ""]);
});

test("Ctrl-C exits 130 and leaves no file", async () => {
  const project = new Project();
  const running = project.start(["query", "FROM range(1000000000000)", "--output", "x.csv", "--json"]);
  await until(() => [...new Bun.Glob(".croft/scratch/*/result").scanSync({ cwd: project.root, dot: true })].length);
  running.kill("SIGINT");
  const { exit, stdout } = await running.done;
  expect([exit, JSON.parse(stdout).problems[0].code, project.exists("x.csv")]).toEqual([130, "INTERRUPTED", false]);
});
