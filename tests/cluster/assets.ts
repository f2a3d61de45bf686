import { expect, test } from "bun:test";
import { Lake, trino, useCluster } from "../trino.ts";

useCluster();

test("a table is skipped, merged, checked and repaired as a local one is", async () => {
  const lake = new Lake();
  const sales = await lake.outside(
    "sales",
    "SELECT * FROM (VALUES (1, 'a', 10), (2, 'b', 20), (3, 'b', 5)) t (id, shop, n)",
  );
  lake.remote(
    "shops",
    `-- key: shop\n-- check: total > 0\n-- warn: total < 20\nSELECT shop, sum(n) AS total FROM ${sales} GROUP BY 1;`,
  );
  lake.remote("best", "-- check: min_rows(1)\nWITH s AS (SELECT * FROM shops) SELECT max(total) AS top FROM s");
  const first = await lake.run();
  expect([first.counts("shops"), first.problem("CHECK_FAILED").severity]).toEqual([[2, 0, 0], "warning"]);
  const stored = () => lake.ask("SELECT * FROM $.shops ORDER BY 1");
  const before = await stored();

  lake.statements.length = 0;
  expect((await lake.run()).built).toEqual([]);
  expect(lake.statements).toHaveLength(2);

  await trino(`INSERT INTO ${sales} VALUES (4, 'c', -1)`);
  const { line, details } = (await lake.run([], 3)).problem("CHECK_FAILED");
  expect([line, details.failures]).toEqual([3, [{ rule: "total > 0", count: 1, samples: ["shop = c, total = -1"] }]]);
  expect([await stored(), await lake.tables()]).toEqual([before, ["best", "shops"]]);

  await trino(`UPDATE ${sales} SET n = if(id = 4, 7, 0) WHERE id > 2`);
  const second = await lake.run();
  expect([second.counts("shops"), second.step("shops").reason]).toEqual([[1, 1, 0], `${sales} changed`]);
  expect([(await stored())[0], await lake.snapshots("shops"), second.counts("best")]).toEqual([
    before[0],
    2,
    [1, 0, 1],
  ]);

  const forced = await lake.run(["shops", "--rebuild"]);
  expect([forced.built, forced.counts("shops"), await lake.snapshots("shops")]).toEqual([["shops"], [0, 0, 0], 2]);

  await lake.ask("INSERT INTO $.shops SELECT * FROM $.shops");
  await lake.ask("DROP TABLE $.best");
  const repaired = await lake.run();
  expect(repaired.codes.filter((code) => code === "OUT_OF_BAND_CHANGE")).toHaveLength(2);
  expect([(await stored()).length, await lake.ask("SELECT top FROM $.best")]).toEqual([3, [[20]]]);

  lake.edit("assets/best.sql", "min_rows(1)", "top < (SELECT count(*) FROM shops)");
  lake.statements.length = 0;
  (await lake.run([], 3)).problem("CHECK_FAILED");
  expect(lake.statements.join()).not.toContain("CREATE");

  const { data } = await lake.croft(["describe", "shops"]);
  expect([data.engine, data.kind, data.rows, data.sample.rows.length]).toEqual(["lake", "sql", 3, 3]);
  expect((await lake.croft(["query", "FROM shops"], 2)).problems[0].hint).toContain("--engine lake");
  (await lake.croft(["query", "--engine", "lake", "DROP TABLE shops"], 2)).problem("QUERY_NOT_SELECT");
  const params = ["--param", "c", "--param", "' OR ''='"];
  expect(await lake.rows("SELECT total FROM shops WHERE shop = ? OR shop = ?", "--engine", "lake", ...params)).toEqual([
    [7],
  ]);
});

test("rows without a key, new columns, and a key that fails", async () => {
  const lake = new Lake();
  const values = (list) => `SELECT x, ARRAY[x, NULL] AS pair FROM UNNEST(ARRAY[${list}]) t (x)`;
  lake.remote("bag", values("1, 1, 1, 2, NULL, NULL"));
  lake.sql("home", "SELECT x, pair FROM bag");
  await lake.run();
  lake.remote("bag", values("1, 1, 2, 2, 3, NULL"));
  const run = await lake.run();
  expect([run.counts("bag"), run.counts("home"), await lake.snapshots("bag")]).toEqual([[2, 0, 2], [2, 0, 2], 2]);
  const aged = (table) => `SELECT x, _loaded_at = min(_loaded_at) OVER () AS old FROM ${table} ORDER BY 1, 2`;
  for (const rows of [await lake.ask(aged("$.bag")), await lake.rows(aged("bag"))])
    expect(rows.join(" ")).toBe("1,true 1,true 2,false 2,true 3,false ,true");

  lake.edit("assets/bag.sql", "SELECT", "-- key: x\nSELECT");
  for (const tooLarge of [null, /UNION ALL SELECT 1, |_croft_twins/]) {
    Object.assign(lake, { tooLarge, statements: [] });
    const { failures } = (await lake.run([], 3)).problem("CHECK_FAILED").details;
    expect(failures.map(({ rule, count }) => `${rule} ${count}`)).toEqual(["unique(x) 4", "not_null(x) 1"]);
    expect(lake.statements.filter((sql) => sql.includes("sum(n)"))).toHaveLength(tooLarge ? 2 : 1);
    expect(failures[0].samples.length > 0).toBe(!tooLarge);
  }
  lake.tooLarge = null;

  lake.remote("bag", `-- key: x\nSELECT 7 AS x, 'y' AS pair, 1 AS "Odd ""name"`);
  await lake.run();
  expect([await lake.rows("SELECT * EXCLUDE (_loaded_at) FROM bag"), await lake.tables()]).toEqual([
    [[7, "y", 1]],
    ["bag"],
  ]);

  // Only the sign of a zero changes.
  for (const zero of ["0e0", "-0e0"]) {
    const rows = `(1, ${zero}, NULL), (2, NULL, ARRAY[${zero}]), (3, nan(), ARRAY[nan()])`;
    lake.remote("bag", `-- key: x\nSELECT * FROM (VALUES ${rows}) t (x, z, pair)`);
    expect((await lake.run()).counts("bag")).toEqual(zero === "0e0" ? [3, 0, 1] : [0, 2, 0]);
  }
  expect(await lake.rows("SELECT coalesce(z, pair[1])::VARCHAR FROM bag WHERE x < 3")).toEqual([["-0.0"], ["-0.0"]]);
});

test("rename, delete and environments keep to their own tables", async () => {
  const lake = new Lake({}, { environments: { dev: {} } });
  lake.remote("one", "-- key: id\nSELECT 1 AS id");
  await lake.run();
  await lake.croft(["rename", "one", "uno"]);
  expect([await lake.tables(), (await lake.run()).built]).toEqual([["uno"], []]);

  await lake.croft(["--env", "dev", "clone"]);
  const remove = async (...env) =>
    lake.croft([...env, "confirm", (await lake.croft([...env, "delete", "uno"], 5)).token]);
  await remove("--env", "dev");
  await lake.run(["--env", "dev"]);
  expect([await lake.tables(), await lake.tables("_dev")]).toEqual([["uno"], ["uno"]]);
  await remove();
  expect([await lake.tables(), await lake.tables("_dev")]).toEqual([[], ["uno"]]);

  await lake.ask("CREATE TABLE $.uno AS SELECT 5 AS id");
  (await lake.run(["uno", "--rebuild"], null)).problem("OUT_OF_BAND_CHANGE");
  expect(await lake.ask("SELECT * FROM $.uno")).toEqual([[5]]);
});

test("validate and preview write nothing that lasts", async () => {
  const lake = new Lake();
  lake.items(3);
  lake.remote("twice", "-- key: id\n-- check: doubel >= 0\nSELECT id,\n  2 * items.vv AS double FROM items");
  lake.sql("home", "SELECT sum(double) AS total FROM twice");
  const fault = async () => (await lake.croft(["validate"], 2)).problem("UNKNOWN_COLUMN");
  expect(await fault()).toMatchObject({
    file: "assets/twice.sql",
    line: 5,
    column: 7,
    hint: expect.stringContaining("`v`"),
  });
  lake.edit("assets/twice.sql", "items.vv", "v");
  expect(await fault()).toMatchObject({ line: 3, hint: expect.stringContaining("`double`") });
  lake.edit("assets/twice.sql", "doubel", "double");
  const checked = (await lake.croft(["validate", "--strict"])).data.assets.at(-1);
  expect(checked.outputColumns).toEqual([{ name: "total", type: "HUGEINT" }]);
  expect(lake.statements.filter((sql) => !sql.endsWith("LIMIT 0"))).toEqual([]);

  await lake.run();
  lake.items(4, "id + (id = 1)::INT");
  const { assets } = (await lake.croft(["preview", "items", "home"])).data;
  expect(assets[1].diff).toEqual({ added: 1, removed: 0, changed: 1, unchanged: 2 });
  expect(assets[1].samples.changed.rows).toEqual([{ id: 1, double: "2 -> 4" }]);
  expect(await lake.rows("SELECT total::INT FROM home", "--preview")).toEqual([[14]]);
  await lake.croft(["preview", "items", "twice", "--rows", "2"]);
  const stayed = (await lake.croft(["query", "--preview", "FROM twice"], 2)).problem("UNKNOWN_TABLE");
  expect(stayed.hint).toContain("croft preview twice --rows 4");
  const sums = await lake.ask("SELECT (SELECT sum(v) FROM $.items), sum(double) FROM $.twice");
  expect([await lake.tables(), sums]).toEqual([["items", "twice"], [[3, 6]]]);
});

test("a table that is written often keeps few files and snapshots", async () => {
  const lake = new Lake({}, { keepChanges: "1ms" });
  for (let count = 1; count <= 10; count++) {
    lake.remote("grown", `-- key: id\nSELECT id FROM UNNEST(sequence(1, ${count})) t (id)`);
    expect((await lake.run()).problems).toEqual([]);
  }
  const health = await lake.ask(
    `SELECT (SELECT count(*) FROM $."grown$files"), count(DISTINCT _loaded_at) FROM $.grown`,
  );
  expect([health, await lake.snapshots("grown"), (await lake.run()).built]).toEqual([[[1, 10]], 1, []]);
});
