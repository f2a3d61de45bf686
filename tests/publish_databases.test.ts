import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { cpSync, statSync } from "node:fs";
import { DATABASES, projectWith, SERVERS, throughProxy, useServers } from "./databases.ts";
import { chance, Project, until, useHarness } from "./harness.ts";

useHarness();
useServers();

/** `out` publishes `items` as the table `copy`. */
async function publishing(kind) {
  const stage = await projectWith(kind);
  const publish = (name, input, table) =>
    stage.project.publish(name, `input: "${input}", database: ${stage.db.option}, table: ${JSON.stringify(table)}`);
  publish("out", "items", "copy");
  return { ...stage, publish };
}

const lines = async (project, sql) => (await project.rows(sql)).map((row) => row.join("|"));

/** Each is a value, and the databases that would alter it. */
const VALUES = [
  ["'\ufeff02134' || chr(9) || '\\N' || chr(10) || chr(13) || 'a''\"é😀\\ '"],
  ["''"],
  ["'\\.'"],
  ["'a' || chr(0) || '12'", "postgres"],
  ["'1e3'"],
  ["repeat('x', 9000000)", "mysql"],
  ["false"],
  ["(-128)::TINYINT"],
  ["9223372036854775807"],
  ["18446744073709551615::UBIGINT", "sqlite"],
  ["-12345678901234567890123456789012345678::HUGEINT", "sqlite"],
  ["-0.5::DECIMAL(4,4)"],
  ["19.99::DECIMAL(38,2)"],
  ["12345678901234567890.0001", "sqlite"],
  ["1.1::FLOAT"],
  ["0.1::DOUBLE + 0.2"],
  ["5e-324"],
  ["'-inf'::DOUBLE", "mysql"],
  ["'nan'::DOUBLE", "mysql", "sqlite"],
  ["DATE '0001-01-01'"],
  ["DATE '0044-03-15 (BC)'", "mysql"],
  ["'infinity'::DATE", "mysql"],
  ["TIMESTAMP '9999-12-31 23:59:59.999999'"],
  ["TIMESTAMP '0001-12-31 (BC) 23:59:59.5'", "mysql"],
  ["TIMESTAMP_NS '2026-03-01 00:00:00.000000001'", "postgres", "mysql"],
  ["TIMESTAMPTZ '2050-03-01 00:00:00.000001-08'"],
  ["TIME '01:02:03.5'"],
  ["INTERVAL '-14 months 3 days -100:00:00.000001'"],
  ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID"],
  ["'\\x00\\xFF'::BLOB"],
  ["''::BLOB"],
  [`'{"n": 18446744073709551617.10, "n": "a\\tb"}'::JSON`],
  ["'1.10'::JSON"],
];

test.each(DATABASES)("%s: a value loads back as it was, or fails the step", async (kind) => {
  const { project, db, load, publish } = await publishing(kind);
  project.write("croft.json", '{"timezone": "Asia/Tokyo"}');
  const fit = VALUES.filter(([, ...refusing]) => !refusing.includes(kind)).map(([value]) => value);
  const nested = "{'a': [12345678901234567890.5, NULL], 'b': ['nan'::DOUBLE]} AS \"Nested `\"\"one\"";
  project.sql(
    "items",
    `SELECT 1 AS id, ${fit.map((value, i) => `${value} AS c${i}`)}, ${nested} UNION ALL BY NAME SELECT 2 AS id`,
  );
  const unfit = VALUES.filter(([, ...refusing]) => refusing.includes(kind));
  for (const [i, [value]] of unfit.entries()) {
    project.sql(`unfit${i}`, `SELECT ${value} AS odd`);
    publish(`refused${i}`, `unfit${i}`, `refused${i}`);
  }
  const run = await project.run([], 1);
  expect(run.problems.map(({ code }) => code)).toEqual(unfit.map(() => "PUBLISH_VALUE_UNFIT"));
  expect(() => db.run("SELECT * FROM refused0")).toThrow();

  load("back", 'table: "copy"');
  await project.run(["back"]);
  const types = await project.types("items");
  const sameSql = (name) => {
    const utc = kind === "mysql" && types[name].endsWith("ZONE") ? `timezone('UTC', b.${name})` : `b.${name}`;
    const back = types[name] === "DATE" || kind === "sqlite" ? `${utc}::VARCHAR` : utc;
    return `${back}::${types[name]}::VARCHAR IS NOT DISTINCT FROM a.${name}::VARCHAR AS ${name}`;
  };
  const same = await project.rows(`SELECT ${fit.map((_, i) => sameSql(`c${i}`))} FROM items a JOIN back b USING (id)`);
  expect(same.map((row) => fit.filter((_, i) => !row[i]))).toEqual([[], []]);
  expect(await project.value("SELECT Nested_one::VARCHAR FROM back WHERE id = 1")).toBe(
    '{"a":[12345678901234567890.5,null],"b":["nan"]}',
  );
});

test.each(DATABASES)("%s: the copy gets the changed rows, whatever writes came between", async (kind) => {
  const { project, db } = await publishing(kind);
  const random = chance(7);
  const names = ["a", "A", "a ", "é", "e", "it's"];
  const rows = new Map(names.flatMap((name) => [1, 2, 3, 4].map((n) => [`${name}${n}`, { name, n, v: 0 }])));
  const write = (args) => {
    project.records("items", [...rows.values()], 'key: ["name", "n"]');
    return project.run(args);
  };
  await write([]);
  db.run("UPDATE copy SET v = -1 WHERE name = 'a' AND n = 1");
  for (let round = 1; round <= 6; round++) {
    for (let edit = 0; edit < 4; edit++) {
      const row = { name: random.pick(names), n: 2 + random.below(5), v: round };
      if (random.below(3)) rows.set(`${row.name}${row.n}`, row);
      else rows.delete(`${row.name}${row.n}`);
    }
    const run = await write(round % 3 ? ["items", "--only"] : []);
    if (round % 3) continue;
    expect(run.step("out").rows.in).toBeLessThanOrEqual(12);
    const expected = await lines(project, "SELECT name, n, if(name = 'a' AND n = 1, -1, v) FROM items");
    expect(db.run("SELECT name, n, v FROM copy").sort()).toEqual(expected.sort());
  }
  await project.run(["out", "--rebuild"]);
  expect(db.run("SELECT min(v) FROM copy")).toEqual(["0"]);
});

test.each(DATABASES)("%s: the copy follows its input's shape, and no other table is touched", async (kind) => {
  const { project, db, publish } = await publishing(kind);
  const step = async (sql, exit = 0) => {
    project.sql("items", sql);
    return project.run([], exit);
  };
  const copy = () => db.run("SELECT * FROM copy").sort();
  await step("-- key: id\nSELECT 1 AS id, 2 AS v");
  db.run("CREATE INDEX by_v ON copy (v)");
  await step("-- key: id\nSELECT 1 AS id, 2 AS v, 'x' AS note");
  expect(copy()).toEqual(["1|2|x"]);
  db.run(kind === "mysql" ? "DROP INDEX by_v ON copy" : "DROP INDEX by_v");
  await step("-- key: note\nSELECT NULL::DATE AS id, 'y' AS note");
  expect(copy()).toEqual([kind === "mysql" ? "NULL|y" : "|y"]);

  // Without a key, rows that only come are sent alone.
  await step("SELECT unnest([1, 1]) AS v");
  expect((await step("SELECT unnest([1, 1, 1, 2]) AS v")).step("out").rows.in).toBe(2);
  expect(copy()).toEqual(["1", "1", "1", "2"]);
  await step("SELECT unnest([1, 2]) AS v");
  expect(copy()).toEqual(["1", "2"]);

  // A copy that is ahead of what croft knows, as after a crash, or that is gone, gets all rows.
  const earlier = new Project(null);
  cpSync(project.root, earlier.root, { recursive: true });
  await step("SELECT unnest([1, 2, 3]) AS v");
  for (const name of ["warehouse.duckdb", ".croft"])
    cpSync(earlier.path(name), project.path(name), { recursive: true });
  await step("SELECT unnest([1, 2, 3, 4]) AS v");
  expect(copy()).toEqual(["1", "2", "3", "4"]);
  db.run("DROP TABLE copy");
  await project.croft(["rename", "out", "report"]);
  await step("SELECT unnest([1, 2, 3, 4, 5]) AS v");
  await project.croft(["rename", "report", "out"]);
  expect((await step("SELECT unnest([1, 2, 3, 4, 5, 6]) AS v")).step("out").rows).toMatchObject({ in: 1, total: 6 });

  publish("second", "items", '"copy"');
  expect((await project.run([], 1)).problem("PUBLISH_CONFLICT").message).toContain("another publish, `out`");
  project.remove("assets/second.ts");
  db.run("DROP TABLE copy; CREATE TABLE copy (v int); INSERT INTO copy VALUES (42)");
  expect((await project.run(["out", "--rebuild"], 1)).problem("PUBLISH_CONFLICT").message).toContain("did not make");
  expect(copy()).toEqual(["42"]);
});

test.each(SERVERS)("%s: a send that is cut or killed shows nothing, and the next run makes up for it", async (kind) => {
  const { project, db } = await publishing(kind);
  const proxy = await throughProxy(project, db);
  const totals = () => db.run("SELECT count(*), sum(v) FROM copy");
  const items = (v, more = "") =>
    project.sql(
      "items",
      `-- key: id\nSELECT id, ${v} AS v, md5(id::VARCHAR) AS note ${more} FROM range(9000) AS r(id)`,
    );
  items(1);
  await project.run();
  let before = totals();
  for (const [v, more, after] of [
    ["if(id < 8000, 2, 1)", "", "9000|17000"],
    [3, ", 1 AS extra", "9000|27000"],
  ]) {
    items(v, more);
    Object.assign(proxy, { limit: 250_000, stall: false, reached: 0 });
    const cut = (await project.run([], 1)).problem("DESTINATION_ERROR");
    expect(cut.details.transient, cut.message).toBe(true);
    proxy.stall = true;
    const running = project.start(["run"]);
    await until(() => proxy.reached === 2);
    // A new column keeps PostgreSQL's readers waiting until the commit.
    if (!more || kind === "mysql") expect(totals()).toEqual(before);
    running.kill("SIGKILL");
    await running.done;
    // totals() blocks this process, and with it the proxy, which has yet to tell the server.
    await until(proxy.isIdle);
    expect(totals()).toEqual(before);
    proxy.limit = Number.POSITIVE_INFINITY;
    await project.run();
    before = totals();
    expect(before).toEqual([after]);
  }
  if (kind === "mysql") expect(db.run("SHOW TABLES")).toEqual(["_croft_publish", "copy"]);
});

test("publishes to one new schema do not get in each other's way, and their options are checked", async () => {
  const { project, db, publish } = await publishing("postgres");
  project.items(2);
  for (const name of ["a", "b", "c"]) publish(name, "items", `Reports.${name}'; --`);
  await project.run();
  expect(db.run(`SELECT count(*) FROM "Reports"."b'; --"`)).toEqual(["2"]);

  publish("twin", "items", "copy");
  project.publish("two_places", 'input: "items", database: "$DB", table: "t", file: "t.csv"');
  project.publish("tableless", 'input: "items", database: "$DB"');
  const { problems } = await project.croft(["validate"], 2);
  expect(problems.map(({ asset, code }) => `${asset} ${code}`).sort()).toEqual([
    "out PUBLISH_CONFLICT",
    "tableless ASSET_INVALID",
    "twin PUBLISH_CONFLICT",
    "two_places ASSET_INVALID",
  ]);
});

test("sqlite: readers go on beside a large send, and after it is killed", async () => {
  const { project, db } = await publishing("sqlite");
  const items = (v) => project.sql("items", `SELECT ${v} AS v, repeat('x', 100) AS note FROM range(300000)`);
  const total = () => {
    using reader = new Database(project.path("files/app.db"), { readonly: true });
    return reader.query("SELECT sum(v) FROM copy").values()[0][0];
  };
  items(1);
  await project.run();
  items(2);
  await project.run(["items", "--only"]);
  // The send never gets past its last row, so it cannot commit.
  db.run(`CREATE TRIGGER endless AFTER INSERT ON copy WHEN new.rowid = 300000
    BEGIN SELECT sum(a.v + b.v + c.v) FROM copy AS a, copy AS b, copy AS c; END`);
  const running = project.start(["run"]);
  const journal = project.path("files/app.db-journal");
  await until(() => statSync(journal, { throwIfNoEntry: false })?.size > 8e6);
  expect(total()).toBe(300000);
  running.kill("SIGKILL");
  await running.done;
  expect(total()).toBe(300000);
  db.run("DROP TRIGGER endless");
  await project.run();
  expect(total()).toBe(600000);
});
