import { expect, test } from "bun:test";
import { DATABASES, numbers, projectWith, SERVERS, throughProxy, useServers } from "./databases.ts";
import { Project, until, useHarness } from "./harness.ts";
import { PASSWORD } from "./servers.ts";

useHarness();
useServers();

const TEXT = '\ufeff02134\t\\N\r\n"é😀\\';

/** Each case is the source's type and value, the column's type, and that value as DuckDB spells it. */
async function expectTypes({ project, db, load }, cases, prelude = "") {
  const names = cases.map((_, i) => `c${i}`);
  db.run(`${prelude} CREATE TABLE t (id int PRIMARY KEY, ${cases.map(([type], i) => `${names[i]} ${type}`)});
    INSERT INTO t VALUES (1, ${cases.map(([, value]) => value)}); INSERT INTO t (id) VALUES (2)`);
  load("t", 'table: "t"');
  const run = await project.run();
  const types = await project.types("t");
  const [values, nulls] = await project.rows(
    `SELECT ${names.map((name) => `${name}::VARCHAR AS ${name}`)} FROM t ORDER BY id`,
  );
  expect(
    cases.map(([type, value], i) => [type, value, types[names[i]].replace(" WITH TIME ZONE", "TZ"), values[i]]),
  ).toEqual(cases.map((c) => c.slice(0, 4)));
  expect(nulls.filter((value) => value !== null)).toEqual([]);
  const warned = run.problems.map((problem) => `${problem.code} ${problem.details?.column}`);
  expect(warned).toEqual(cases.flatMap((c, i) => (c[4] ? `MIXED_TYPES ${names[i]}` : [])));
  const again = await project.run();
  expect([again.counts("t"), again.codes]).toEqual([[0, 0, 0], []]);
}

const WARNS = true;
const LONG = `${"1234567890".repeat(5)}.5`;

test("PostgreSQL's types arrive exactly, whatever the server's settings", async () => {
  const stage = await projectWith("postgres", { timezone: "Asia/Tokyo" });
  const prelude = `CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN price AS numeric(9,3);
    ALTER DATABASE :DBNAME SET DateStyle = 'German'; ALTER DATABASE :DBNAME SET TimeZone = 'Europe/Amsterdam';
    ALTER DATABASE :DBNAME SET extra_float_digits = -3; ALTER DATABASE :DBNAME SET IntervalStyle = 'iso_8601';`;
  const uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
  await expectTypes(
    stage,
    [
      ["text", `$$${TEXT}$$`, "VARCHAR", TEXT],
      ["text", "''", "VARCHAR", ""],
      ["text", "'2026-03-01'", "VARCHAR", "2026-03-01"],
      ["char(3)", "'a'", "VARCHAR", "a  "],
      ["bool", "false", "BOOLEAN", "false"],
      ["smallint", "-32768", "SMALLINT", "-32768"],
      ["bigint", "-9223372036854775808", "BIGINT", "-9223372036854775808"],
      ["real", "7.038531e-26", "FLOAT", "7.038531e-26"],
      ["real", "3.4028235e38", "FLOAT", "3.4028235e+38"],
      ["float8", "0.1::float8 + 0.2", "DOUBLE", "0.30000000000000004"],
      ["float8", "'NaN'", "DOUBLE", "nan"],
      ["float8", "'-Infinity'", "DOUBLE", "-inf"],
      ["float8", "5e-324", "DOUBLE", "5e-324"],
      ["float8", "1.2345678901234567e25", "DOUBLE", "1.2345678901234566e+25"],
      ["numeric(38,10)", `${"9".repeat(28)}.0000000001`, "DECIMAL(38,10)", `${"9".repeat(28)}.0000000001`],
      ["numeric(3,-2)", "12300", "DECIMAL(5,0)", "12300"],
      ["price", "1.5", "DECIMAL(9,3)", "1.500"],
      ["numeric", "12345678901234567890.125", "DECIMAL(38,3)", "12345678901234567890.125"],
      ["numeric(60,20)", "1.25", "DECIMAL(38,2)", "1.25"],
      ["numeric", LONG, "VARCHAR", LONG, WARNS],
      ["numeric(5,2)", "'NaN'", "VARCHAR", "NaN", WARNS],
      ["money", "1234.56", "DECIMAL(38,2)", "1234.56"],
      ["date", "'0001-01-01'", "DATE", "0001-01-01"],
      ["date", "'infinity'", "DATE", "infinity"],
      ["date", "'0044-03-15 BC'", "DATE", "0044-03-15 (BC)"],
      ["date", "'12345-01-01'", "DATE", "12345-01-01"],
      ["timestamp", "'2026-03-29 02:30:00.000001'", "TIMESTAMP", "2026-03-29 02:30:00.000001"],
      ["timestamp", "'0001-12-31 23:59:59.5 BC'", "TIMESTAMP", "0001-12-31 (BC) 23:59:59.5"],
      ["timestamptz", "'2026-03-01 00:00:00.999999-08'", "TIMESTAMPTZ", "2026-03-01 17:00:00.999999+09"],
      ["timestamptz", "'-infinity'", "TIMESTAMPTZ", "-infinity"],
      ["time", "'24:00'", "TIME", "24:00:00"],
      ["timetz", "'01:02:03.5+05:30'", "TIMETZ", "01:02:03.5+05:30"],
      ["interval", "'-14 months 3 days -100:00:00.000001'", "INTERVAL", "-1 year -2 months 3 days -100:00:00.000001"],
      ["uuid", `'${uuid}'`, "UUID", uuid],
      ["bytea", "decode(repeat('00ff', 40), 'hex')", "BLOB", "\\x00\\xFF".repeat(40)],
      ["mood", "'ok'", "VARCHAR", "ok"],
      ["inet", "'10.0.0.1/8'", "VARCHAR", "10.0.0.1/8"],
      ["bit(4)", "'0011'", "VARCHAR", "0011"],
      ["int4range", "'[1,3]'", "VARCHAR", "[1,4)"],
      ["jsonb", `'{"n": 18446744073709551617.10}'`, "JSON", '{"n": 18446744073709551617.10}'],
      ["jsonb", "'null'", "JSON", "null"],
      ["json", `E'[ "a\\\\tb",\\n1e400 ]'`, "JSON", '[ "a\\tb",\n1e400 ]'],
      ["numeric[]", "'{{0.10,NULL},{9007199254740993,1}}'", "JSON", "[[0.10,null],[9007199254740993,1]]"],
      ["mood[]", "'{ok}'", "JSON", '["ok"]'],
      ["pair", "(1, 'x')", "JSON", '{"a":1,"b":"x"}'],
    ],
    prelude,
  );
});

test("MySQL's types arrive exactly", async () => {
  await expectTypes(
    await projectWith("mysql", { timezone: "Asia/Tokyo" }),
    [
      ["text", `_utf8mb4 X'${Buffer.from(`${TEXT}\0`).toString("hex")}'`, "VARCHAR", `${TEXT}\0`],
      ["varchar(5) CHARACTER SET latin1", "'é'", "VARCHAR", "é"],
      ["varchar(5) COLLATE utf8mb4_bin", "'é'", "VARCHAR", "é"],
      ["varbinary(5)", "X'00FF'", "BLOB", "\\x00\\xFF"],
      ["blob", "''", "BLOB", ""],
      ["bool", "2", "TINYINT", "2"],
      ["mediumint", "-5", "INTEGER", "-5"],
      ["int(5) zerofill", "42", "UINTEGER", "42"],
      ["bigint unsigned", "18446744073709551615", "UBIGINT", "18446744073709551615"],
      ["bit(1)", "1", "BOOLEAN", "true"],
      ["bit(64)", "0xFFFFFFFFFFFFFFFF", "UBIGINT", "18446744073709551615"],
      ["float", "1.2345678", "FLOAT", "1.2345678"],
      ["float(7,2)", "1.1", "FLOAT", "1.1"],
      ["double", "1.7976931348623157e308", "DOUBLE", "1.7976931348623157e+308"],
      ["decimal(30,4)", "-12345678901234567890.0001", "DECIMAL(30,4)", "-12345678901234567890.0001"],
      ["decimal(5,0) unsigned", "7", "DECIMAL(5,0)", "7"],
      ["decimal(65,1)", LONG, "VARCHAR", LONG, WARNS],
      ["date", "'1000-01-01'", "DATE", "1000-01-01"],
      ["date", "'0000-00-00'", "VARCHAR", "0000-00-00", WARNS],
      ["datetime(6)", "'9999-12-31 23:59:59.999999'", "TIMESTAMP", "9999-12-31 23:59:59.999999"],
      ["datetime", "'2026-00-00'", "VARCHAR", "2026-00-00 00:00:00", WARNS],
      ["timestamp(6) NULL", "'2026-03-01 00:00:00.000001'", "TIMESTAMPTZ", "2026-03-01 08:00:00.000001+09"],
      ["timestamp NULL", "0", "VARCHAR", "0000-00-00 00:00:00+00", WARNS],
      ["time(3)", "'01:02:03.5'", "TIME", "01:02:03.5"],
      ["time", "'-838:59:59'", "INTERVAL", "-838:59:59"],
      ["year", "2026", "SMALLINT", "2026"],
      ["enum('b','a')", "'a'", "VARCHAR", "a"],
      ["set('b','a')", "'a,b'", "VARCHAR", "b,a"],
      ["json", `'{"n": 18446744073709551617}'`, "JSON", '{"n": 18446744073709551617}'],
    ],
    "SET time_zone = '+01:00';",
  );
});

test("SQLite's values arrive exactly, whatever their columns declare", async () => {
  const stage = await projectWith("sqlite");
  await expectTypes(stage, [
    ["text", `'${TEXT}' || char(0, 65533)`, "VARCHAR", `${TEXT}\0\ufffd`],
    ["text", "'2026-03-01'", "VARCHAR", "2026-03-01"],
    ["integer", "9223372036854775807", "BIGINT", "9223372036854775807"],
    ["integer", "1.5", "DOUBLE", "1.5", WARNS],
    ["real", "2", "DOUBLE", "2.0"],
    ["real", "-9e999", "DOUBLE", "-inf"],
    ["decimal(10,2)", "19.99", "DECIMAL(10,2)", "19.99"],
    ["decimal(10,2)", "0.125", "DECIMAL(38,3)", "0.125"],
    ["boolean", "1", "BOOLEAN", "true"],
    ["date", "'2026-03-01'", "DATE", "2026-03-01"],
    ["datetime", "'2026-03-01 09:00:00.5'", "TIMESTAMP", "2026-03-01 09:00:00.5"],
    ["datetime", "'2026-03-01T09:00:00+01:00'", "TIMESTAMPTZ", "2026-03-01 08:00:00+00"],
    ["datetime", "1772355600", "BIGINT", "1772355600", WARNS],
    ["json", `'{"a": 1}'`, "JSON", '{"a": 1}'],
    ["blob", "X'00FF'", "BLOB", "\\x00\\xFF"],
    ["", "3.0", "DOUBLE", "3.0"],
  ]);
  const { project, db, load } = stage;
  db.run(`CREATE TABLE mixed (n integer); INSERT INTO mixed VALUES (9007199254740993), ('n/a'), (0.5);
    CREATE TABLE broken AS SELECT CAST(X'61FF' AS text) AS name`);
  load("mixed", 'table: "mixed"');
  load("broken", 'table: "broken"');
  const run = await project.run(["mixed", "broken"], 1);
  expect(run.problem("MIXED_TYPES").message).toBe('`n` loads as text: BIGINT cannot hold "n/a" (row 2 of the source)');
  expect(run.problem("SOURCE_ERROR").hint).toContain('CAST("name" AS BLOB)');
  expect(await project.rows("SELECT n FROM mixed ORDER BY n")).toEqual([["0.5"], ["9007199254740993"], ["n/a"]]);
  db.run("INSERT INTO mixed VALUES (X'00FF')");
  expect((await project.run(["mixed"])).problem("MIXED_TYPES").message).toContain("AP8= (bytes, in base64)");
});

test("SQLite's cursor follows the time, however each row spells it", async () => {
  const { project, db, load } = await projectWith("sqlite");
  db.run(`CREATE TABLE t ("#" integer PRIMARY KEY, at datetime);
    INSERT INTO t VALUES (1, '2025-03-01T08:00:00+09:00'), (2, '2025-03-01T08:30:00.0001+09:00')`);
  load("merged", 'table: "t", incremental: "at"');
  load("appended", 'sql: "SELECT at FROM t", incremental: "at", write: "append"');
  await project.run();
  db.run(`INSERT INTO t VALUES (3, '2025-03-01 08:30:00.0002+09:00'), (4, '2025-02-28T16:00:00-08:00')`);
  const run = await project.run();
  expect([run.step("merged").rows, run.step("appended").rows]).toMatchObject([
    { in: 3, total: 4 },
    { in: 2, total: 4 },
  ]);
});

test.each(DATABASES)("%s: a cursor, the source's key, odd names, reconciling and changes of shape", async (kind) => {
  const { project, db, load } = await projectWith(kind);
  const name = (text) => (kind === "mysql" ? `\`${text.replaceAll("`", "``")}\`` : `"${text.replaceAll('"', '""')}"`);
  const odd = "O'd\"d`; --$1";
  const [table, part, time] = [name(odd), name("Part (no)"), kind === "mysql" ? "datetime(6)" : "timestamp"];
  db.run(`CREATE TABLE ${table} (shop varchar(9), ${part} int, v int, changed_at ${time}, PRIMARY KEY (shop, ${part}));
    INSERT INTO ${table} SELECT 'a''\\\\', n, 0, '2025-01-01 00:00:00' FROM ${numbers(kind, 300)};
    INSERT INTO ${table} VALUES ('b', 1, 0, '2025-02-01 00:00:00'), ('b', 2, 0, NULL)`);
  load("parts", `table: ${JSON.stringify(odd)}, incremental: "changed_at", history: true`);
  project.transform(
    "doubled",
    'inputs: ["parts"], key: ["shop", "no"], incremental: true, each: (r) => ({ shop: r.shop, no: r.Part_no })',
  );
  await project.croft(["validate", "--types"]);
  const preview = await project.croft(["preview", "parts", "--rows", "5"]);
  expect(preview.data.assets[0]).toMatchObject({ rows: 5, partial: true });
  expect((await project.run()).counts("doubled")).toEqual([302, 0, 0]);
  expect((await project.croft(["describe", "parts"])).data.key).toEqual(["shop", "Part_no"]);
  expect((await project.croft(["status", "--check"])).data.healthy).toBe(true);

  db.run(`UPDATE ${table} SET v = 1, changed_at = '2025-03-01 00:00:00' WHERE ${part} = 7;
    UPDATE ${table} SET v = 1 WHERE ${part} IN (8, 9); DELETE FROM ${table} WHERE ${part} BETWEEN 10 AND 12;
    INSERT INTO ${table} VALUES ('late', 1, 0, '2025-01-15 00:00:00')`);
  expect((await project.run()).step("parts").rows).toMatchObject({ in: 2, added: 0, updated: 1 });
  db.run(`INSERT INTO ${table} VALUES ('new', 1, 0, '2025-04-01 00:00:00')`);
  const reconciled = await project.run(["--reconcile"]);
  expect(reconciled.problem("DRIFT_FOUND").details).toEqual({ missed: 1, changed: 2, deleted: 3 });
  expect(reconciled.counts("parts")).toEqual([2, 2, 3]);
  expect((await project.run(["parts", "--from", "2025-02-01"])).step("parts").rows.in).toBe(3);

  db.run(`ALTER TABLE ${table} ADD COLUMN note text`);
  await project.run();
  expect((await project.types("parts")).note).toBe("VARCHAR");
  db.run(`DROP TABLE ${table}; CREATE TABLE ${table} (shop varchar(9) PRIMARY KEY, changed_at ${time})`);
  expect((await project.run([], 2)).problem("INGEST_CONFIG_CHANGED").message).toContain("primary key changed");
});

test.each(DATABASES)(
  "%s: queries, appends and empty tables; a source is only read, and its errors are clear",
  async (kind) => {
    const { project, db, load } = await projectWith(kind);
    db.run(`CREATE TABLE orders (id int, v int); INSERT INTO orders SELECT n, n % 2 FROM ${numbers(kind, 200)};
    CREATE TABLE nothing_yet (id bigint PRIMARY KEY, day date)`);
    load("odd", 'sql: "SELECT id FROM orders WHERE v = 1; -- odd ones", key: "id", incremental: "id"');
    load("log", 'table: "orders", incremental: "id", write: "append"');
    load("empty", 'table: "nothing_yet"');
    await project.run();
    db.run("INSERT INTO orders VALUES (201, 1)");
    const next = await project.run();
    expect([next.step("odd").rows, next.step("log").rows]).toMatchObject([
      { in: 2, total: 101 },
      { in: 1, total: 201 },
    ]);
    expect(await project.types("empty")).toEqual({ id: "BIGINT", day: "DATE" });

    const failing = {
      misspelt: ['table: "ordrs"', "SOURCE_ERROR", "Did you mean `orders`?"],
      writes: ['sql: "WITH d AS (DELETE FROM orders RETURNING *) SELECT * FROM d"', "SOURCE_ERROR"],
      two: ['sql: "SELECT 1; DELETE FROM orders"', "SOURCE_ERROR"],
      no_cursor: ['table: "orders", key: "id", incremental: "idd"', "CURSOR_INVALID", "Did you mean `id`?"],
      as_text: [
        'sql: "SELECT trim(CAST(id AS char(9))) AS n FROM orders", key: "n", incremental: "n"',
        "CURSOR_INVALID",
        "Cast",
      ],
      mistaken: ['sql: "SELECT zzzzzz FROM orders"', "SOURCE_ERROR", "Correct the query"],
      no_key: ['table: "orders", incremental: "id"', "INCREMENTAL_WITHOUT_KEY", "Add `key`"],
      pinned: ['sql: "SELECT id FROM orders", columns: { id: "TINYINT" }', "TYPE_PIN_VIOLATION"],
    };
    if (kind !== "sqlite")
      failing.offsets = [
        `sql: "SELECT id, concat('2025-03-01T09:00:00+0', v, ':00') AS t FROM orders", key: "id", incremental: "t"`,
        "CURSOR_INVALID",
        "Cast it to a timestamp",
      ];
    if (kind === "postgres") {
      db.run("CREATE SEQUENCE s");
      failing.counts = [`sql: "SELECT nextval('s')"`, "SOURCE_ERROR", "only reads"];
    }
    for (const [name, [options]] of Object.entries(failing)) load(name, options);
    const run = await project.run(Object.keys(failing), 1);
    for (const [name, [, code, hint = ""]] of Object.entries(failing))
      expect(
        run.problems.find(({ asset }) => asset === name),
        name,
      ).toMatchObject({ code, hint: expect.stringContaining(hint) });
    expect(db.run("SELECT count(*) FROM orders")).toEqual(["201"]);
  },
);

test.each(SERVERS)("%s: TLS is as the URL asks, and no failure shows the password", async (kind) => {
  const { project, db, load } = await projectWith(kind);
  const encrypted =
    kind === "postgres"
      ? "SELECT ssl::int AS tls FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
      : "SELECT variable_value <> '' AS tls FROM information_schema.session_status WHERE variable_name = 'Ssl_cipher'";
  load("t", `sql: "${encrypted}"`);
  const attempt = async (url) => {
    const run = await project.run([], null, { env: { DB: url, PGDATABASE: "other", MYSQL_DATABASE: "other" } });
    for (const form of [PASSWORD, encodeURIComponent(PASSWORD)]) expect(run.text).not.toContain(form);
    return run.exit ? run.problem("SOURCE_ERROR") : project.value("SELECT tls FROM t");
  };
  const trusted = `sslrootcert=${db.server.certificate}`;
  expect(await attempt(db.url())).toBe(1);
  expect(await attempt(`${db.url()}?sslmode=disable`)).toBe(0);
  expect(await attempt(`${db.url()}?sslmode=verify-full&${trusted}`)).toBe(1);
  expect(await attempt(`${db.url().replace("127.0.0.1", "localhost")}?sslmode=verify-ca&${trusted}`)).toBe(1);
  expect((await attempt(`${db.url()}?sslmode=verify-full`)).hint).toContain("sslrootcert");
  expect(
    (await attempt(`${db.url().replace("127.0.0.1", "localhost")}?sslmode=verify-full&${trusted}`)).hint,
  ).toContain("certificate");
  expect(await attempt(db.url().replace("0123", "01234"))).toMatchObject({
    hint: expect.stringContaining("password"),
    line: 2,
  });
  expect((await attempt(db.url().replace("://", ":/:"))).message).toContain("holds no postgres:// or mysql:// URL");
});

test.each(SERVERS)("%s: a read that is cut or killed loses and doubles nothing, and resumes", async (kind) => {
  const { project, db, load } = await projectWith(kind);
  db.run(`CREATE TABLE t (id int PRIMARY KEY, version int, note text);
    INSERT INTO t SELECT n, n, repeat('x', 100) FROM ${numbers(kind, 30000)}`);
  const proxy = await throughProxy(project, db);
  load("merged", 'table: "t", incremental: "version"');
  load("replaced", 'table: "t"');
  proxy.limit = 1 << 20;
  const cut = await project.run([], 1);
  expect(cut.problems.map(({ code, details }) => [code, details.transient])).toEqual(
    Array(2).fill(["SOURCE_ERROR", true]),
  );
  const stored = async () =>
    Object.fromEntries((await project.croft(["status"])).data.assets.map((a) => [a.asset, a.rows]));
  const first = await stored();
  expect([first.merged > 1000, first.replaced]).toEqual([true, null]);

  // The attempts that follow see both edits. The later one must not carry the cursor past the earlier.
  db.run("UPDATE t SET version = 30001, note = 'behind' WHERE id = 1; UPDATE t SET version = 30002 WHERE id = 30000");
  proxy.stall = true;
  const running = project.start(["run", "merged"]);
  await until(async () => (await stored()).merged > first.merged);
  running.kill("SIGKILL");
  await running.done;
  const second = await stored();

  proxy.limit = Number.POSITIVE_INFINITY;
  expect((await project.run()).step("merged").rows).toMatchObject({ in: 30000 - second.merged, total: 30000 });
  expect((await project.run(["merged"])).step("merged").rows).toMatchObject({ in: 3, updated: 1 });
  const rows = (table) => `SELECT * EXCLUDE (_loaded_at) FROM ${table}`;
  expect(await project.rows(`${rows("replaced")} EXCEPT ALL ${rows("merged")}`)).toEqual([]);
});

test("MySQL gives every row once where no index orders them", async () => {
  const { project, db, load } = await projectWith("mysql");
  const columns = Array.from({ length: 40 }, (_, i) => `seq % 7 AS c${i}`);
  db.run(`CREATE TABLE wide AS SELECT seq DIV 2 AS n, ${columns} FROM seq_1_to_34000;
    CREATE TABLE named (name varchar(9), kind enum('z', 'a'), PRIMARY KEY (kind, name));
    INSERT INTO named SELECT seq, 1 + seq % 2 FROM seq_1_to_500`);
  load("wide", 'table: "wide"');
  load("named", 'table: "named"');
  load("repeats", 'sql: "SELECT n FROM wide WHERE n < 500", key: "n"');
  load("grouped", 'sql: "SELECT n, count(*) AS c FROM wide GROUP BY n", key: "n"');
  const { data } = await project.run();
  expect(Object.fromEntries(data.steps.map(({ asset, rows }) => [asset, rows.in]))).toEqual({
    wide: 34000,
    named: 500,
    repeats: 999,
    grouped: 17001,
  });
  expect(await project.value("SELECT sum(n)::BIGINT FROM wide")).toBe(17000 ** 2);
});

test("a row at infinity does not stop the cursor, and a value that outgrows its column names the way out", async () => {
  const { project, db, load } = await projectWith("postgres");
  db.run(`CREATE TABLE t (id int PRIMARY KEY, at timestamptz, n numeric);
    INSERT INTO t VALUES (1, 'infinity', 1), (2, '2025-01-01', 1.5)`);
  load("t", 'table: "public.t", incremental: "at"');
  await project.run();
  db.run("INSERT INTO t VALUES (3, '2025-02-01', 0.125)");
  expect((await project.run()).problem("TYPE_WIDENED").message).toContain("from DECIMAL(38,1) to DECIMAL(38,3)");
  db.run("INSERT INTO t VALUES (4, '2025-03-01', 1e50 + 1)");
  expect((await project.run([], 1)).problem("TYPE_CONFLICT").hint).toContain('columns: { n: "VARCHAR" }');
});

test.each(DATABASES)("%s: `new database` writes an asset from the catalog", async (kind) => {
  const { project, db } = await projectWith(kind);
  const odd = kind === "mysql" ? "`a\n*/ {{table}}`" : '"a\n*/ {{table}}"';
  db.run(`CREATE TABLE orders (id int PRIMARY KEY, ${odd} text, created_at timestamp, updated_at timestamp);
    CREATE TABLE events (id int PRIMARY KEY); INSERT INTO events VALUES (1)`);
  expect((await project.croft(["new", "database", "orders"])).data.cursor).toBe("updated_at");
  expect(project.read("assets/orders.ts")).toMatch(
    /key: "id",.*No index.*\n {2}incremental: \{ field: "updated_at".*reconcile/s,
  );
  await project.croft(["new", "database", "log", "--table", "events", "--database", db.url ? "DB" : "files/app.db"]);
  expect(project.read("assets/log.ts")).toContain('// incremental: "id",');
  await project.croft(["validate", "--types"]);
  expect((await project.run()).built.sort()).toEqual(["log", "orders"]);
  expect((await project.croft(["new", "database", "event"], 1)).problem("SOURCE_ERROR").hint).toContain("`events`");
  expect(project.exists("assets/event.ts")).toBe(false);
});

test("what is wrong with a database's options is told without connecting", async () => {
  const project = new Project();
  const created = await project.croft(["new", "database", "orders"]);
  expect(created.envelope.next[0].command).toBe("croft secrets set DATABASE_URL");
  await project.croft(["validate", "--types"]);
  expect((await project.run([], null)).codes).toEqual(["SECRET_MISSING"]);
  const url = "postgres://me:hunter22@127.0.0.1:1/db";
  expect((await project.croft(["new", "database", "t", "--database", url], 2)).text).not.toContain("hunter22");

  const invalid = {
    url: [`database: "${url}", table: "t"`, "a URL, which belongs in a secret"],
    neither: ['database: "$DB"', "neither `table` nor `sql`"],
    twofold: ['database: "$DB", table: "t", sql: "SELECT 1"', "both `table` and `sql`"],
    mapped: ['database: "$DB", table: "t", map: (row) => row', "`map` does not go with `database`"],
    placeless: ['table: "t"', "works only with `database`"],
    keyless: ['database: "$DB", sql: "SELECT 1", incremental: "id"', "has no key"],
    whole: ['database: "$DB", table: "t", reconcile: "1 day"', "only in an incremental ingest"],
  };
  for (const [name, [options]] of Object.entries(invalid)) project.ingest(name, options);
  project.write(".env", `DB=${url}\n`);
  const { problems, text } = await project.croft(["validate"], 2);
  for (const [name, [, words]] of Object.entries(invalid))
    expect(problems.filter(({ asset }) => asset === name).map(({ message }) => message)).toEqual([
      expect.stringContaining(words),
    ]);
  expect(text).not.toContain("hunter22");
});
