// `croft validate`: binding in graph order, rules, row types, and the compiler.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";

useHarness();

const told = (result) => result.problems.map((p) => `${p.severity} ${p.code} ${p.asset}:${p.line ?? ""}`);
const columnsOf = (result, name) => result.data.assets.find((asset) => asset.name === name).outputColumns;
const loop = (input, body) => `async *rows({ newRows }) { for await (const r of newRows("${input}")) { ${body} } }`;

test("one pass finds every problem, and leaves no database", async () => {
  const project = new Project();
  project.items(3);
  project.sql("a", "-- chek: x\n-- key: nope\n-- check: gone > 0\nSELECT id, v AS amount FROM items");
  project.sql("b", "SELECT id,\n  v\nFROM a");
  project.sql("c", "SELECT anything FROM b");
  project.records("fresh", [{ id: 1 }], 'secrets: ["TOKEN_THAT_IS_NOT_SET"]');
  project.sql("d", "SELECT anything\nFROM fresh");
  project.transform("e", `inputs: ["fresh"], key: "id", incremental: true, ${loop("fresh", "yield r;")}`);
  const result = await project.croft(["validate"], 2);
  expect(told(result).sort()).toEqual([
    "error HEADER_UNKNOWN_KEY a:1",
    "error INPUT_NEEDS_KEY e:2",
    "error UNKNOWN_COLUMN a:2",
    "error UNKNOWN_COLUMN a:3",
    "error UNKNOWN_COLUMN b:2",
    "info INPUT_NOT_BUILT d:2",
    "warning SECRET_MISSING fresh:2",
  ]);
  expect(columnsOf(result, "a")).toEqual([
    { name: "id", type: "BIGINT" },
    { name: "amount", type: "BIGINT" },
  ]);
  expect(columnsOf(result, "c")).toBeNull();
  expect(project.exists("warehouse.duckdb")).toBe(false);

  const named = await project.croft(["validate", "d"]);
  expect([named.data.order, told(named)]).toEqual([["d"], ["info INPUT_NOT_BUILT d:2"]]);
  expect((await project.croft(["validate", "c"], 2)).codes).toContain("UNKNOWN_COLUMN");
  expect((await project.croft(["validate", "itms"], 2)).problem("USAGE_ERROR").hint).toContain("`items`");
});

test("a check is one boolean expression or one of three forms", async () => {
  // [rule, code, a part of the hint]
  const cases = [
    ['UNIQUE ( id, "v" ) -- both'],
    ["not_null(id, _loaded_at);"],
    ["min_rows(1_000)"],
    ["v IN (0, 1, 2) -- small"],
    ["list_filter([v], lambda x, i: x > i) = []"],
    ["id IN (SELECT id FROM items) AND (SELECT count(*) FROM SELF) > 0"],
    ["", "CHECK_INVALID", "forms"],
    ["v >", "CHECK_INVALID", "forms"],
    ["v > 0, id > 0", "CHECK_INVALID", "forms"],
    ["v > 0) OR (true", "CHECK_INVALID", "forms"],
    ["v > 0 /*", "CHECK_INVALID", "forms"],
    ["v > 0 ORDER BY 1", "CHECK_INVALID", "forms"],
    ["true; FROM items", "CHECK_INVALID", "forms"],
    ["order > 0", "CHECK_INVALID", '"order"'],
    ["not null(id)", "CHECK_INVALID", "`not_null(a, b)`"],
    ["unique id", "CHECK_INVALID", "`unique(a, b)`"],
    ['"v > 0"', "UNKNOWN_COLUMN", "without quotes"],
    ["unique()", "CHECK_INVALID", "names of columns"],
    ["unique(abs(v))", "CHECK_INVALID", "names of columns"],
    ["not_null(id) AND v > 0", "CHECK_INVALID", "stands alone"],
    ["min_rows(-1)", "CHECK_INVALID", "whole number"],
    ["min_rows(many)", "CHECK_INVALID", "whole number"],
    ["notnul(id)", "CHECK_INVALID", "Did you mean `not_null`"],
    ["count(*) > 0", "CHECK_INVALID", "min_rows"],
    ["v + 1", "CHECK_INVALID", "Compare"],
    ["unique(idd)", "UNKNOWN_COLUMN", "Did you mean `id`"],
    ['v = "north"', "UNKNOWN_COLUMN", "'north'"],
    ["idd > 0", "UNKNOWN_COLUMN", "Did you mean `id`"],
    ["id IN (FROM itms)", "UNKNOWN_TABLE", "Did you mean `items`"],
    ["id IN (FROM 'files/a.csv')", "SQL_READS_FILES", "ingest"],
    ["id IN (WITH x AS (DELETE FROM items RETURNING id) FROM x)", "QUERY_NOT_SELECT", "SELECT"],
  ];
  const project = new Project();
  project.items(3);
  for (const [n, [rule]] of cases.entries())
    project.sql(`case_${n}`, `-- key: id\n-- warn: ${rule.replace("SELF", `case_${n}`)}\nFROM items`);
  const { problems } = await project.croft(["validate"], 2);
  const seen = cases.map(([rule, , hint], n) => [
    rule,
    ...problems.filter((p) => p.asset === `case_${n}`).flatMap((p) => [p.code, p.hint.includes(hint) ? hint : p.hint]),
  ]);
  expect(seen).toEqual(cases);
  expect(new Set(problems.map((problem) => problem.line))).toEqual(new Set([2]));
});

test("a TypeScript input has the columns of its last run or preview", async () => {
  const project = new Project();
  project.items(2);
  project.transform("t", `inputs: ["items"], checks: ["old > -1"], ${loop("items", "yield { old: r.id };")}`);
  project.sql("reader", "SELECT old FROM t");
  await project.run();
  expect(told(await project.croft(["validate"]))).toEqual([]);

  project.edit("assets/t.ts", "old", "young");
  project.edit("assets/reader.sql", "old", "young");
  const unseen = await project.croft(["validate"], 2);
  expect(told(unseen)).toEqual(["warning UNKNOWN_COLUMN t:2", "error UNKNOWN_COLUMN reader:1"]);
  expect(unseen.problems[1].hint).toContain("croft preview t");

  await project.croft(["preview", "t"]);
  expect(columnsOf(await project.croft(["validate"]), "t")).toEqual([{ name: "young", type: "BIGINT" }]);

  project.edit("assets/t.ts", "young", "old");
  expect(columnsOf(await project.croft(["validate", "t"]), "t")).toEqual([{ name: "old", type: "BIGINT" }]);

  project.edit("assets/t.ts", "old", "third");
  project.edit("assets/reader.sql", "young", "third");
  await project.run();
  expect(told(await project.croft(["validate"]))).toEqual([]);
});

test("a new pin counts at once, and code that gave no row may have any column", async () => {
  const project = new Project();
  project.records("prices", [{ id: 1, "Net price": "1.50" }]);
  project.ingest("quiet", 'key: "id", checks: ["amount > 0", "not_null(day)"], async *rows() {}');
  await project.run();
  project.records("prices", [{ id: 1, "Net price": "1.50" }], 'key: "id", columns: { "Net price": "decimal(9,2)" }');
  project.sql("total", "SELECT sum(net_price) AS total FROM prices");
  const result = await project.croft(["validate"]);
  expect([told(result), columnsOf(result, "total")]).toEqual([[], [{ name: "total", type: "DECIMAL(38,2)" }]]);
});

test("it foresees that a run would refuse an ingest's new key", async () => {
  const project = new Project();
  project.records("source", [{ id: 1, other: 2 }]);
  await project.run();
  project.edit("assets/source.ts", 'key: "id"', 'key: "other"');
  expect(told(await project.croft(["validate"], 2))).toEqual(["error INGEST_CONFIG_CHANGED source:2"]);
});

test("it answers while a run is at work", async () => {
  const held = gate();
  const api = mockApi(async () => (await held.opened) ?? [{ id: 1 }]);
  const project = new Project();
  project.ingest("slow", `rows: async ({ http }) => (await http.get("${api.url}")).json()`);
  const run = project.start(["run"]);
  await until(() => api.requests.length);
  expect((await project.croft(["validate"])).data.order).toEqual(["slow"]);
  held.open();
  expect((await run.done).exit).toBe(0);
  expect(api.requests).toHaveLength(1);
});

test("row types say what arrives, whatever the columns are called", async () => {
  const odd = 'a"b\\ */ }\n\u2028`$x`';
  const project = new Project();
  project.sql(
    "wide",
    `-- key: ID
     SELECT 1 AS id, 2::BIGINT AS big, 3::HUGEINT AS huge, 1.5::DECIMAL(15,1) AS narrow, 1.5::DECIMAL(16,1) AS broad,
       DATE '2026-01-01' AS day, '{}'::JSON AS meta, [1]::FLOAT[1] AS vector, {'x y': true} AS nested,
       MAP {'k': 'v'} AS lookup, 'a'::BLOB AS bytes, 'text' AS "${odd.replace('"', '""')}"`,
  );
  const expected = {
    id: "number",
    big: "number | bigint | null",
    huge: "bigint | null",
    narrow: "number | null",
    broad: "string | null",
    day: "string | null",
    meta: "unknown",
    vector: "number[] | null",
    nested: '{ "x y": boolean | null } | null',
    lookup: "Record<string, string | null> | null",
    bytes: "Uint8Array | null",
    [odd]: "string | null",
    _loaded_at: "string",
  };
  const same = "type Same<A, B> = [A, B] extends [B, A] ? true : false;";
  const proofs = Object.entries(expected).map(
    ([name, type]) => `true satisfies Same<(typeof r)[${JSON.stringify(name)}], ${type}>;`,
  );
  const body = `${proofs.join("\n")} yield { id: r.id, hash: Bun.hash("a").toString(), dir: path.sep };`;
  project.transform("t", `inputs: ["wide"], ${loop("wide", body)}`, `import path from "node:path"; ${same}`);
  expect(told(await project.croft(["validate", "--types"]))).toEqual([]);
});

test("the compiler's errors are problems, with croft's compiler and with the project's", async () => {
  const project = new Project();
  project.sql("source", "-- key: id\nSELECT 1 AS id, 'north' AS area");
  project.records("unseen", [{ id: 1 }]);
  project.write("lib/help.ts", "export const shout = (text: string): number => text;");
  project.transform("fine", `inputs: ["unseen"], ${loop("unseen", "yield { x: r.anything };")}`);
  project.transform(
    "t",
    `inputs: ["source"],\n${loop("source", "yield { x: shout(r.region) };")}`,
    'import { shout } from "../lib/help.ts";',
  );
  const places = (result) => result.problems.map((p) => `${p.code} ${p.file}:${p.line}`);
  const both = ["TYPE_ERROR assets/t.ts:3", "TYPE_ERROR lib/help.ts:1"];

  expect(told(await project.croft(["validate"]))).toEqual([]);
  const bundled = await project.croft(["validate", "--types"], 2);
  expect(places(bundled)).toEqual(both);
  expect(bundled.problems[0]).toMatchObject({ asset: "t", message: expect.stringContaining("'region'") });
  await project.croft(["validate", "fine", "--types"]);

  project.linkPackages();
  const options = '"strict": true, "module": "preserve", "target": "esnext", "allowImportingTsExtensions": true';
  project.write(
    "tsconfig.json",
    `{ // ours\n"compilerOptions": { ${options}, "noUnusedLocals": true }, "include": [] }`,
  );
  const own = places(await project.croft(["validate", "--types"], 2));
  expect(own).toEqual(expect.arrayContaining([...both, "TYPE_ERROR assets/fine.ts:1"]));
});

test("a project's compiler that breaks is no verdict on the code", async () => {
  const project = new Project();
  project.records("source", [{ id: 1 }]);
  project.write("node_modules/typescript/bin/tsc", 'throw new Error("half installed");');
  const problem = (await project.croft(["validate", "--types"], 1)).problem("INSTALL_INCOMPLETE");
  expect(problem.details.output).toContain("half installed");
});
