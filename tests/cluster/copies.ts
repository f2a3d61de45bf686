import { expect, test } from "bun:test";
import { Project } from "../harness.ts";
import { follow, openShell, readPage } from "../manual_pages.ts";
import { serve } from "../server.ts";
import { Lake, useCluster } from "../trino.ts";

useCluster();

/** For each column, its values as DuckDB's SQL. Each also gets a NULL. */
const VALUES = {
  flag: ["true", "false"],
  small: ["(-128)::TINYINT", "127::TINYINT"],
  big: ["9223372036854775807", "(-9223372036854775808)::BIGINT"],
  unsigned: ["18446744073709551615::UBIGINT"],
  huge: [`${"9".repeat(38)}::HUGEINT`],
  exact: ["'-0.00000000000000000001'::DECIMAL(38,20)"],
  single: ["0.1::FLOAT", "'3.4028235e38'::FLOAT", "'1e-45'::FLOAT"],
  double: ["0.1::DOUBLE + 0.2", "'-0'::DOUBLE", "'nan'::DOUBLE", "'-inf'::DOUBLE", "5e-324", "1e22"],
  'it\'s "text"': ["''", "'''); DROP TABLE x; --'", "'\\ é 😀' || chr(0) || chr(10) || chr(9)", "'null'"],
  bytes: ["''::BLOB", "'\\x00\\xFF'::BLOB"],
  uuid: ["'ffffffff-0000-4000-8000-000000000001'::UUID"],
  day: ["DATE '0001-01-01'", "DATE '1582-10-10'", "DATE '9999-12-31'"],
  clock: ["TIME '23:59:59.999999'", "TIME '00:00:00'"],
  wall: ["TIMESTAMP '1500-02-28 01:02:03.000001'", "TIMESTAMP '2026-03-29 02:30:00'"],
  instant: ["TIMESTAMPTZ '2026-10-25 00:30:00.000001+00'", "TIMESTAMPTZ '1969-12-31 23:59:59.999999+00'"],
  list: ["[[1.5::DOUBLE, NULL], [], NULL]"],
  record: ["{'a b': DATE '2026-01-01', 'c': {'d': ['x']}}", "{'a b': NULL, 'c': NULL}"],
  map: ["MAP {1: '\\x01'::BLOB, 20: NULL}", "MAP {}"],
};

test("values go up and come down unchanged", async () => {
  const lake = new Lake({}, { timezone: "Europe/Berlin" });
  const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
  const columns = Object.entries(VALUES).map(([name, list]) => `[${list.join(", ")}][id] AS ${quoted(name)}`);
  lake.sql("odd", `SELECT id, ${columns.join(", ")} FROM range(1, 8) AS r(id)`);
  lake.remote("there", "SELECT * FROM odd");
  lake.sql("back", "FROM there");
  await lake.run();
  const texts = (table) => lake.rows(`SELECT COLUMNS(* EXCLUDE (_loaded_at))::VARCHAR FROM ${table} ORDER BY id`);
  expect(await texts("back")).toEqual(await texts("odd"));

  lake.edit("assets/odd.sql", "range(1, 8)", "range(2, 9)");
  expect((await lake.run()).counts("there")).toEqual([1, 0, 1]);
  expect(await texts("back")).toEqual(await texts("odd"));

  const own = `SELECT DATE '-0001-01-01', TIMESTAMP '12345-01-01 00:00:00', INTERVAL '1' DAY, JSON '{"a": 1}',
    TIMESTAMP '2026-01-01 00:00:00 +05:30'`;
  const [far, zoned] = [/^12345-01-01/, /^2025-12-31T19:30/].map((pattern) => expect.stringMatching(pattern));
  expect(await lake.rows(own, "--engine", "lake")).toEqual([
    ["0002-01-01 (BC)", far, "1 00:00:00.000", { a: 1 }, zoned],
  ]);
});

test("a value that cannot cross names its column", async () => {
  const lake = new Lake();
  const unfit = {
    span: "INTERVAL 1 DAY",
    never: "DATE 'infinity'",
    nano: "TIMESTAMP_NS '2026-01-01 00:00:00.000000001'",
    long: "repeat('x', 1000000)",
  };
  for (const [name, value] of Object.entries(unfit)) {
    lake.sql(`${name}_here`, `SELECT 1 AS id, ${value} AS ${name}`);
    lake.remote(`${name}_there`, `SELECT id FROM ${name}_here`);
  }
  lake.remote("fine_there", "SELECT TIMESTAMP '2026-01-01 00:00:00.000000001' AS fine");
  lake.remote("twins_there", 'SELECT CAST(ROW(1, 2) AS row(a integer, "A" integer)) AS twins');
  const { problems } = await lake.run([], 1);
  expect(problems).toHaveLength(6);
  for (const { code, asset, line, message } of problems) {
    expect([code, line], message).toEqual(["ENGINE_VALUE_UNFIT", 2]);
    expect(message).toContain(`column \`${asset.split("_")[0]}\``);
  }
  expect(await lake.tables()).toEqual([]);
});

test("only changes travel, and too many rows do not", async () => {
  const limited = [{ maxCopyRows: 100 }, { incrementalSql: "always" }];
  const lake = new Lake(...limited);
  lake.items(30_000, "md5(id::VARCHAR)");
  lake.remote("loud", "-- key: id\nSELECT id, upper(v) AS v FROM items");
  lake.sql("home", "-- key: id\nSELECT id, lower(v) AS v FROM loud");
  expect((await lake.run([], 1)).problem("LIMIT_EXCEEDED")).toMatchObject({ asset: "loud", line: 3 });
  expect(lake.statements.join()).not.toContain("INSERT");

  lake.configure();
  await lake.run();
  lake.configure(...limited);
  lake.sql("items", "-- key: id\nSELECT id, if(id = 7, 'new', md5(id::VARCHAR)) AS v FROM range(2, 30003) AS r(id)");
  lake.statements.length = 0;
  const run = await lake.run();
  expect([run.counts("loud"), run.counts("home"), run.step("home").computed]).toEqual([
    [3, 1, 2],
    [3, 1, 2],
    "changes",
  ]);
  expect(lake.statements.join().length).toBeLessThan(20_000);
  expect(
    await lake.value("SELECT count(*) FROM items FULL JOIN home USING (id) WHERE items.v IS DISTINCT FROM home.v"),
  ).toBe(0);

  lake.edit("assets/loud.sql", "upper(v) AS v FROM items", "v || '!' AS v FROM items WHERE id > 2");
  const refused = await lake.run([], 1);
  expect([refused.built, refused.problem("LIMIT_EXCEEDED").asset]).toEqual([["loud"], "home"]);
  const warnings = async () => (await lake.croft(["query", "SELECT count(*) FROM loud"])).codes;
  expect(await warnings()).toEqual(["COPY_OUTDATED"]);
  const described = await lake.croft(["describe", "loud"]);
  for (const { codes } of [described, await lake.croft(["changes", "loud"])]) expect(codes).toEqual(["COPY_OUTDATED"]);
  expect((await lake.plain(["describe", "loud"])).stdout).toMatch(/rows +30,000/);
  expect([refused.step("loud").rows.total, described.data.rows]).toEqual([30_000, 30_000]);
  const server = await serve(lake);
  const served = async (table) => (await server.query(`SELECT count(*) FROM ${table}`)).problem?.code;
  expect([await served("loud"), await served("loud"), await served("items")]).toEqual([
    "COPY_OUTDATED",
    "COPY_OUTDATED",
    undefined,
  ]);
  lake.configure();
  expect((await lake.run(["home"])).counts("home")).toEqual([0, 30_000, 1]);
  expect([await warnings(), await served("loud")]).toEqual([[], undefined]);
  await server.stop();
  const { checks } = (await lake.croft(["doctor"])).data;
  expect(checks.at(-1)).toMatchObject({ name: "engine", status: "ok", detail: expect.stringContaining("2 tables") });
  for (const [catalog, words] of Object.entries({ nope: "no catalog `nope`", tpch: "not Iceberg" })) {
    lake.configure({ catalog });
    expect((await lake.croft(["doctor"])).problem("CONFIG_INVALID").message).toContain(words);
  }
});

test("an asset moves to the engine and back", async () => {
  const lake = new Lake();
  lake.sql("moved", "-- key: id\nSELECT CAST(1 AS BIGINT) AS id");
  lake.sql("reader", "FROM moved");
  await lake.run();
  const stamp = () => lake.value("SELECT _loaded_at FROM moved");
  const before = await stamp();
  lake.edit("assets/moved.sql", "-- key", "-- engine: lake\n-- key");
  expect((await lake.run()).counts("moved")).toEqual([1, 0, 0]);
  expect(await stamp()).toEqual(before);

  lake.remove("assets/reader.sql");
  await lake.croft(["confirm", (await lake.croft(["delete", "reader"], 5)).token]);
  await lake.run();
  (await lake.croft(["query", "FROM moved"], 2)).problem("UNKNOWN_TABLE");
  lake.remove(".croft");
  expect((await lake.croft(["status"])).problems).toEqual([]);

  lake.edit("assets/moved.sql", "-- engine: lake\n", "");
  expect((await lake.run()).problem("ORPHAN_TABLE").hint).toContain(`${lake.schema}.moved`);
  expect([await lake.rows("SELECT id FROM moved"), (await lake.run()).built]).toEqual([[[1]], []]);
});

test("the guide prints what it shows", async () => {
  const project = new Project(null);
  await project.croft(["init"]);
  await follow(readPage("guides/move-to-cluster.md"), openShell(project, { TRINO_URL: process.env.TRINO_URL }));
});
