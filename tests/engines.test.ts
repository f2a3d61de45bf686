// What can be told of engines without a cluster: settings, the graph, and the protocol against a mock.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";

useHarness();

const withEngine = (lake, settings = {}) =>
  new Project({ engines: { lake: { catalog: "lake", ...lake } }, ...settings });
const column = (name, rawType) => ({ name, type: rawType, typeSignature: { rawType, arguments: [] } });
const ask = (project, exit, options) => project.croft(["query", "--engine", "lake", "SELECT 1"], exit, options);

test("settings that are wrong are named, and no secret is shown", async () => {
  const wrong = [
    [{ url: "$LAKE", catalogue: "x" }, "Did you mean `catalog`?"],
    [{ url: "trino://me:hunter2@x" }, "`engines.lake.url` must be"],
    [{ url: "$LAKE", token: "ey.hunter2" }, "not the token itself"],
    [{ url: "$LAKE", maxCopyRows: 1.5 }, "a whole number"],
    [{}, "needs a `url` and a `catalog`"],
  ];
  for (const [lake, words] of wrong) {
    const { codes, text } = await withEngine(lake).croft(["status"], 2);
    expect([codes, text.includes(words), text.includes("hunter2")], text).toEqual([["CONFIG_INVALID"], true, false]);
  }
  const lake = { url: "$LAKE", catalog: "lake" };
  const twins = new Project({ engines: { lake, slow: { ...lake, timeout: "1 day" } } });
  expect((await twins.croft(["status"], 2)).problem("CONFIG_INVALID").message).toContain("share one schema");
});

test("the inputs of Trino's SQL are found without the cluster", async () => {
  const project = withEngine({ url: "$LAKE" });
  for (const name of "abcdef") project.sql(name, "SELECT 1 AS x");
  const reads = {
    "SELECT extract(day FROM x), trim(BOTH 'a' FROM y), x IS DISTINCT FROM z FROM a": "a",
    'SELECT * FROM a, "B" AS t (x), (c JOIN d ON c.x = d.limit), raw.shop.e, f ORDER BY x, y': "abcdf",
    "WITH a AS (SELECT * FROM a), z (x) AS (TABLE b) SELECT * FROM z, a, UNNEST(q) WITH ORDINALITY AS u (v, w), c":
      "abc",
    "WITH RECURSIVE r (n) AS (VALUES 1 UNION ALL SELECT n FROM r) (SELECT * FROM r) UNION TABLE d": "d",
    "SELECT (WITH e AS (SELECT 1) TABLE e), ARRAY[1, x] /* /* FROM a */ FROM e, LATERAL (SELECT 'FROM b' FROM f)": "ef",
    "SELECT * FROM TABLE(exclude_columns(input => TABLE(c), columns => DESCRIPTOR(x))) WHERE x IN (TABLE d)": "cd",
    "SELECT (x / 2.), x * 100. FROM a JOIN b ON x < offset AND y > window, c WINDOW w AS (), v AS () LIMIT 1": "abc",
    "SELECT * FROM a CROSS JOIN NEAREST (FROM b MATCH b.x <= a.x), c": "abc",
  };
  for (const [index, sql] of Object.keys(reads).entries()) project.sql(`q${index}`, `-- engine: lake\n${sql}`);
  const { data, problems } = await project.croft(["validate"]);
  const found = data.assets.filter((asset) => asset.engine === "lake").map((asset) => asset.inputs.toSorted().join(""));
  expect(found).toEqual(Object.values(reads));
  expect(problems.map(({ code, severity }) => `${code} ${severity}`)).toEqual(
    found.map(() => "ENGINE_UNAVAILABLE warning"),
  );
  await project.croft(["validate", "--strict"], 2);
});

test("what does not apply on an engine is refused at its line", async () => {
  const project = withEngine({ url: "$LAKE" });
  project.write("lib/m.sql", "CREATE MACRO twice(x) AS 2 * x");
  const faults = {
    history: ["-- key: x\n-- history: true\nSELECT 1 AS x", "ASSET_INVALID", 3],
    macro: ["SELECT\ntwice(1)", "ASSET_INVALID", 3],
    variable: ["SELECT getvariable('a')", "ASSET_INVALID", 2],
    escape: ["SELECT 1) AS x WHERE (true", "SQL_SYNTAX", 2],
    second: ["SELECT 1;\nDROP TABLE x", "SQL_NOT_ONE_STATEMENT", 3],
    write: ["DELETE FROM a.b.c", "SQL_NOT_SELECT", 2],
    prefixed: ["SELECT *\nFROM lake.croft.home", "CATALOG_PREFIX", 3],
    unknown: ["SELECT * FROM orders", "UNKNOWN_TABLE", 2],
    rule: ["-- check: x) OR (true\nSELECT 1 AS x", "CHECK_INVALID", 2],
    never: ["-- schedule: sometimes\nSELECT 1", "SCHEDULE_INVALID", 2],
  };
  for (const [name, [sql]] of Object.entries(faults)) project.sql(`${name}_`, `-- engine: lake\n${sql}`);
  project.sql("home", "-- timeout: 1h\nSELECT 1 AS x");
  project.sql("astray", "-- engine: lkae\nSELECT 1");
  const errors = (await project.croft(["validate"], 2)).problems.filter((problem) => problem.severity === "error");
  expect(Object.fromEntries(errors.map(({ asset, code, line }) => [asset, [code, line]]))).toEqual({
    ...Object.fromEntries(Object.entries(faults).map(([name, [, ...fault]]) => [`${name}_`, fault])),
    home: ["HEADER_UNKNOWN_KEY", 1],
    astray: ["ASSET_INVALID", 1],
  });
});

test("the protocol: retries, pages, session headers, and credentials for one address only", async () => {
  const other = mockApi(({ path }) =>
    path === "/prepared"
      ? Response.json({ id: "p" }, { headers: { "X-Trino-Added-Prepare": "asked=SELECT+%3F" } })
      : new Response(`{"id": "q", "data": [[9007199254740993, -0.0]]}`),
  );
  const refusals = [429, 502, 503, 504];
  const api = mockApi(({ body, path }) => {
    if (body.startsWith("PREPARE")) return { id: "p", nextUri: `${other.url}/prepared` };
    if (path === "/base/v1/statement") return { id: "q", nextUri: `${api.url}/page` };
    if (refusals.length) return new Response("", { status: refusals.shift(), headers: { "Retry-After": "0" } });
    return {
      id: "q",
      nextUri: `${other.url}/last`,
      columns: [column("n", "bigint"), column("z", "double")],
      data: [[1, "NaN"]],
    };
  });
  const project = withEngine({ url: "$LAKE" }, { timezone: "Asia/Tokyo", environments: { dev: {} } });
  project.write(".env", `LAKE=${api.url.replace("//", "//ann:p%40ss@")}/base/\n`);
  const { stdout } = await project.plain([
    "--env",
    "dev",
    "query",
    "--engine",
    "lake",
    "SELECT ?",
    "--param",
    "'",
    "--format",
    "csv",
  ]);
  expect(stdout).toMatch(/^n,z\r?\n1,nan\r?\n9007199254740993,-0.0\r?\n$/i);
  expect(api.requests[1]).toMatchObject({
    body: "EXECUTE asked USING ''''",
    headers: {
      authorization: `Basic ${btoa("ann:p@ss")}`,
      "x-trino-user": "ann",
      "x-trino-schema": "croft_dev",
      "x-trino-time-zone": "Asia/Tokyo",
      "x-trino-prepared-statement": "asked=SELECT+%3F",
    },
  });
  expect([refusals, other.requests.map((request) => request.headers.authorization)]).toEqual([
    [],
    [undefined, undefined],
  ]);
});

test("a token goes over TLS, to a server that is trusted", async () => {
  const keys = new Project(null);
  const subject = ["-subj", "/CN=lake", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", keys.path("key"), "-out", keys.path("cert")];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject} ${files}`.quiet();
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls: { key: keys.read("key"), cert: keys.read("cert") },
    fetch: ({ headers }) =>
      headers.get("authorization") === "Bearer s3cret" && !headers.has("x-trino-user")
        ? Response.json({ id: "q", columns: [column("n", "integer")], data: [[1]] })
        : new Response("Unauthorized", { status: 401 }),
  });
  const project = withEngine({ url: server.url.href, token: "TOKEN" });
  const env = { NODE_EXTRA_CA_CERTS: keys.path("cert") };
  (await ask(project, 2)).problem("SECRET_MISSING");
  expect((await ask(project, 1, { env: { TOKEN: "s3cret" } })).problems[0].hint).toContain("NODE_EXTRA_CA_CERTS");
  expect((await ask(project, 1, { env: { ...env, TOKEN: "other" } })).problems[0].hint).toContain("`token`");
  expect((await ask(project, 0, { env: { ...env, TOKEN: "s3cret" } })).data.rows).toEqual([{ n: 1 }]);
});

test.each(["SIGINT", "SIGKILL"])("%s cancels the query", async (signal) => {
  const never = gate();
  const api = mockApi(({ method }) => {
    if (method === "POST") return { id: "q", nextUri: `${api.url}/next` };
    return method === "DELETE" ? new Response(null, { status: 204 }) : never.opened.then(() => ({ id: "q" }));
  });
  const query = withEngine({ url: api.url }).start(["query", "--engine", "lake", "SELECT 1"]);
  await until(() => api.requests.length === 2);
  query.kill(signal);
  await until(() => api.requests.length === 3);
  expect(api.requests[2]).toMatchObject({ method: "DELETE", path: "/next" });
});

test("an outage fails the engine's assets and their readers only, and a schedule tries again", async () => {
  const project = withEngine({ url: mockApi(() => new Response("", { status: 503 })).url });
  project.items(3);
  project.sql("there", "-- engine: lake\n-- schedule: every 5 minutes\nSELECT * FROM items");
  project.sql("home", "FROM there");
  const run = await project.run([], 1);
  expect([run.built, run.step("home").reason]).toEqual([["items"], "needs there, which failed"]);
  expect(run.problem("ENGINE_UNAVAILABLE")).toMatchObject({ asset: "there", details: { transient: true } });
  expect((await project.croft(["doctor"])).problem("ENGINE_UNAVAILABLE").severity).toBe("warning");
  const later = { env: { CROFT_NOW: new Date(Date.now() + 600_000).toISOString() } };
  await project.croft(["schedule", "on", "--no-os-job"]);
  expect((await project.run(["--due"], 1, later)).step("there").status).toBe("failed");
});

/** Knows only which tables it has and how often they were written. Each has one row, and the column `id`. */
function mockCluster() {
  const cluster = { tables: new Map(), writes: 0, onStatement: async (_) => undefined };
  const write = (name, comment) => cluster.tables.set(name, { comment, snapshot: ++cluster.writes });
  const rowsOf = (sql) => {
    const [table, other] = [...sql.matchAll(/"croft\w*"\."(\w+)"/g)].map(([, name]) => name);
    if (sql.startsWith("CREATE TABLE") && cluster.tables.has(table)) throw new Error(`${table} exists`);
    if (/^CREATE (OR REPLACE )?TABLE/.test(sql)) write(table, sql.match(/COMMENT '(.*?)'/)[1]);
    if (/^(MERGE|ALTER)/.test(sql)) write(sql.startsWith("MERGE") ? table : other, cluster.tables.get(table).comment);
    if (/^(DROP|ALTER)/.test(sql)) cluster.tables.delete(table);
    if (sql.includes("table_comments")) return [...cluster.tables].map(([name, { comment }]) => [name, comment]);
    if (!sql.includes("$refs")) return /^(CREATE|MERGE|SELECT count\(\*\) FROM "lake)/.test(sql) ? [[1]] : [];
    const asked = [...sql.matchAll(/"(\w+)\$refs"/g)].map(([, name], index) => [index, cluster.tables.get(name)]);
    return asked.filter(([, found]) => found).map(([index, { snapshot }]) => [index, snapshot]);
  };
  const stamp = column("_loaded_at", "timestamp with time zone");
  const api = mockApi(async ({ body }) => {
    const error = await cluster.onStatement(body);
    return error ? { id: "q", error } : { id: "q", columns: [column("id", "bigint"), stamp], data: rowsOf(body) };
  });
  return Object.assign(cluster, { write, project: withEngine({ url: api.url }, { environments: { dev: {} } }) });
}

test("what happens while the cluster works is not lost or written over", async () => {
  const cluster = mockCluster();
  const { project } = cluster;
  project.items(1);
  project.sql("there", "-- engine: lake\n-- check: id IN (SELECT id FROM items)\nSELECT 0 AS id");
  cluster.onStatement = async (sql) => {
    if (!sql.includes("WHERE NOT (\n")) return;
    project.items(2);
    await project.run(["items", "--only"]);
  };
  await project.run();
  cluster.onStatement = async () => {};
  expect((await project.run()).step("there").reason).toBe("items, which a check reads, changed");

  for (const table of ["there", "items"]) {
    project.items(table.length + cluster.writes);
    const own = cluster.tables.get(table);
    cluster.onStatement = async (sql) => {
      if (sql.startsWith(`CREATE TABLE "lake"."croft"."_croft_new_${table}"`)) cluster.write(table, "theirs");
    };
    const { message } = (await project.run(["items", "there", "--rebuild"], null)).problem("OUT_OF_BAND_CHANGE");
    expect([message.includes(`croft.${table}`), cluster.tables.get(table).comment]).toEqual([true, "theirs"]);
    cluster.tables.set(table, own);
  }

  await project.croft(["--env", "dev", "clone"]);
  const asked = await project.croft(["--env", "dev", "delete", "there"], 5);
  expect(asked.problems[0].message).toContain("leaves lake.croft.there as it is");
  expect((await project.plain(["--env", "dev", "confirm", asked.token])).stdout).toContain("still in the cluster");
});

test("tables that are too wide for Trino's MERGE are replaced", async () => {
  const cluster = mockCluster();
  const { project } = cluster;
  project.items(9);
  project.sql("there", "-- engine: lake\nSELECT id FROM items");
  await project.run();
  const before = structuredClone(cluster.tables);
  cluster.onStatement = async (sql) => sql.startsWith("MERGE") && { errorName: "COMPILER_ERROR" };
  project.items(10);
  expect((await project.run()).problem("LIMIT_EXCEEDED")).toMatchObject({ asset: "there", severity: "warning" });
  const written = [...cluster.tables].map(([name, { snapshot }]) => [name, snapshot > before.get(name).snapshot]);
  expect(Object.fromEntries(written)).toEqual({ items: true, there: true });
  expect((await project.run()).built).toEqual([]);
});

test("a source that fails when asked for snapshots is read on every run, and a rename leaves no copy", async () => {
  const cluster = mockCluster();
  const { project } = cluster;
  project.sql("kept", "-- key: id\n-- history: true\nSELECT 1 AS id");
  project.sql("there", "-- engine: lake\nSELECT id FROM kept_history JOIN other.shop.t USING (id)");
  cluster.onStatement = async (sql) => sql.includes('"t$refs"') && { errorName: "BAD_TABLE_ID", errorType: "EXTERNAL" };
  await project.run();
  expect((await project.run()).step("there").reason).toContain("other.shop.t has no snapshots");
  await project.croft(["rename", "kept", "held"]);
  expect([...cluster.tables.keys()]).toEqual(["there"]);
});
