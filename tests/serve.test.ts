// `croft serve`: its answers, whom it lets in, and what it outlives.
import { expect, test } from "bun:test";
import { copyFileSync, cpSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { CROFT, Project, until, useHarness } from "./harness.ts";
import { kill, suspend } from "./processes.ts";
import { at, ScheduledProject } from "./scheduled_project.ts";
import { ENDLESS, serve } from "./server.ts";

useHarness();

const MiB = 2 ** 20;

async function built(config) {
  const project = new Project(config);
  project.items(100);
  await project.run();
  return project;
}

const verdict = ({ status, problem }) => [status, problem?.code];

/** The same of a raw response. */
function verdictOf(text) {
  const [head, body] = text.split("\r\n\r\n");
  return [Number(head.split(" ")[1]), JSON.parse(body).problems[0]?.code];
}

test("a query is answered as `croft query` answers it, within its limits", async () => {
  const project = await built({ timezone: "Europe/Berlin", serve: { maxRows: 20_000, maxBytes: MiB } });
  project.write("files/a.csv", "x\n1\n");
  const server = await serve(project);

  const values =
    "SELECT 1.50 AS d, 2::HUGEINT AS h, 9007199254740993 AS b, [{'a': _loaded_at}] AS l FROM items LIMIT 1";
  const { data, envelope } = await server.query(values);
  const { asOf, tookMs, ...rest } = data;
  expect(rest).toEqual((await project.croft(["query", values])).data);
  expect([envelope.command, typeof tookMs]).toEqual(["query", "number"]);
  expect(asOf).toMatch(/T.*\+0[12]:00$/);
  const params = [7, 1.5, "007", true, null];
  expect(await server.rows("SELECT $1, $2, $3, $4, $5", ...params)).toEqual([params]);
  expect(await project.rows("SELECT $1, $2, $3, $4, $5", "--params", JSON.stringify(params))).toEqual([params]);
  expect(await server.value("SELECT count(*) FROM items WHERE id < $1 AND id > $2", "2.4", -1)).toBe(3);
  expect(await server.value("SELECT count(*) FROM items WHERE id IN $1::JSON::BIGINT[]", "[1, 2]")).toBe(2);

  // Queries that look alike, one after the other, and differ in their columns.
  for (const [sql, values, row] of [
    ["SELECT 1 WHERE true", [], { 1: 1 }],
    ["SELECT 10000000000000000 WHERE true", [], { "10000000000000000": "10000000000000000" }],
    ["SELECT 1 AS a WHERE false UNION ALL SELECT 2", [], { a: 2 }],
    ["SELECT 1 AS a WHERE false UNION ALL SELECT 2.5", [], { a: "2.5" }],
    ["SELECT 1 AS order, 2 AS a", [], { order: 1, a: 2 }],
    ["SELECT 1 AS order, 'x' AS b", [], { order: 1, b: "x" }],
    ["SELECT $1 AS p WHERE true", [1], { p: 1 }],
    ["SELECT $1 AS p WHERE true", ["x"], { p: "x" }],
  ])
    expect((await server.query(sql, { params: values })).data.rows, sql).toEqual([row]);
  await server.rows("SELECT id FROM items WHERE id = 1");
  expect((await server.query("SELECT id FROM items WHERE\n  idd = 1")).problem).toMatchObject({
    code: "UNKNOWN_COLUMN",
    line: 2,
    column: 3,
  });
  // Numbers are computed whole, and text is streamed.
  for (const value of ["id", "id::VARCHAR"]) {
    const sql = `SELECT ${value} FROM items WHERE\n  (id || 'x')::INTEGER = 1`;
    expect((await server.query(sql)).problem, sql).toMatchObject({ code: "QUERY_FAILED", line: 2, column: 14 });
  }

  const inFull = project.path("files/a.csv").replaceAll("'", "''");
  for (const [sql, more, status, code] of [
    ["DELETE FROM items", {}, 400, "QUERY_NOT_SELECT"],
    ["WITH x AS (DELETE FROM items RETURNING *) FROM x", {}, 400, "QUERY_NOT_SELECT"],
    ["FROM 'files/a.csv'", {}, 400, "QUERY_PATH_DENIED"],
    [`FROM read_text('${inFull}')`, {}, 400, "QUERY_PATH_DENIED"],
    ["FROM read_text('.croft/serve.json')", {}, 400, "QUERY_PATH_DENIED"],
    ["FROM item", {}, 400, "UNKNOWN_TABLE"],
    ["SELECT error('no')", {}, 400, "QUERY_FAILED"],
    ["SELECT $1", {}, 400, "SQL_INVALID"],
    ["SELECT $1", { params: [[1]] }, 400, "USAGE_ERROR"],
    ["SELECT 1", { param: [] }, 400, "USAGE_ERROR"],
    ["SELECT 1", { limit: -1 }, 400, "USAGE_ERROR"],
    ["SELECT 1\0; DROP TABLE items", {}, 400, "USAGE_ERROR"],
    [undefined, {}, 400, "USAGE_ERROR"],
    ["FROM items", { limit: 100 }, 200, undefined],
    ["FROM items", { limit: 99 }, 422, "QUERY_TOO_MANY_ROWS"],
    ["FROM range(10001)", {}, 422, "QUERY_TOO_MANY_ROWS"],
    ["FROM range(20000)", { limit: 0 }, 200, undefined],
    ["FROM range(20001)", { limit: 1e9 }, 422, "QUERY_TOO_MANY_ROWS"],
    ["SELECT repeat('x', 600000) FROM range(2)", {}, 422, "QUERY_TOO_MANY_ROWS"],
  ])
    expect(verdict(await server.query(sql, more)), sql).toEqual([status, code]);
  for (const body of ["", "[]", "{", "[".repeat(100_000)])
    expect(verdict(await server.call("/query", { method: "POST", body }))).toEqual([400, "USAGE_ERROR"]);

  expect((await server.call("/status")).data).toEqual((await project.croft(["status"])).data);
  expect((await project.croft(["serve", "--port", "0"], 4)).problem("SERVE_UNAVAILABLE").message).toContain(server.url);
  (await new Project().croft(["serve", "--port", new URL(server.url).port], 4)).problem("SERVE_UNAVAILABLE");
  await server.stop();
  expect([project.exists(".croft/replicas"), readdirSync(project.path(".croft/scratch"))]).toEqual([false, []]);
});

test("the token, Host and Origin decide who is let in", async () => {
  const app = "https://app.example.com";
  const project = new Project({ serve: { allowOrigins: [app], allowHosts: ["Data.example.com"] } });
  project.write(".env", "CROFT_SERVE_TOKEN=open-sesame\n");
  const server = await serve(project);
  expect([server.token, statSync(project.path(".croft/serve.json")).mode & 0o777]).toEqual(["open-sesame", 0o600]);

  for (const [headers, status] of [
    [{ Authorization: null }, 401],
    [{ Authorization: "Bearer open" }, 401],
    [{ Authorization: "Bearer open-sesameopen-sesame" }, 401],
    [{ Authorization: "bearer open-sesame" }, 200],
    [{ Host: "localhost:8080" }, 200],
    [{ Host: "data.example.com" }, 200],
    [{ Host: "localhost.example.com" }, 403],
    [{ Origin: server.url }, 200],
    [{ Origin: app }, 200],
    [{ Origin: "http://127.0.0.1:1" }, 403],
    [{ Origin: "null" }, 403],
  ]) {
    const code = status === 200 ? undefined : "SERVE_UNAUTHORIZED";
    expect(verdict(await server.query("SELECT 1", {}, { headers })), JSON.stringify(headers)).toEqual([status, code]);
  }
  const statusOf = async (path, init) => (await server.call(path, init)).status;
  const stranger = { headers: { Authorization: null } };
  expect([await statusOf("/health", stranger), await statusOf("/status", stranger)]).toEqual([200, 401]);
  expect([await statusOf("/health", { method: "HEAD" }), await statusOf("/query"), await statusOf("/x")]).toEqual([
    200, 405, 404,
  ]);
  const asked = await server.call("/query", { method: "OPTIONS", headers: { Authorization: null, Origin: app } });
  expect([asked.status, asked.headers.get("access-control-allow-origin")]).toEqual([204, app]);
  await server.stop();

  for (const settings of [{ maxRow: 1 }, { port: 70_000 }, { allowOrigins: [`${app}/`] }, []])
    (await new Project({ serve: settings }).croft(["serve"], 2)).problem("CONFIG_INVALID");
});

test("malformed, oversized and stalled requests get an envelope, and hold up nobody", async () => {
  const server = await serve(new Project(), { binary: "prlimit", prefix: ["--nofile=200", CROFT] });
  const post = (headers) => `POST /query HTTP/1.1\r\nHost: localhost\r\n${headers}\r\n\r\n`;
  for (let n = 0; n < 250; n++) server.raw("");
  await server.raw("GET /health HTTP/1.0\r\n\r\n").closed;
  const stalled = [server.raw("GET /hea"), server.raw(`${post("Content-Length: 10")}{`)];

  for (const [bytes, status, code] of [
    ["\x16\x03\x01 hello\r\n\r\n", 400, "USAGE_ERROR"],
    ["BREW /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", 405, "USAGE_ERROR"],
    [post("Content-Length: -1"), 400, "USAGE_ERROR"],
    [post(`X: ${"x".repeat(40_000)}`), 400, "USAGE_ERROR"],
    [post("Content-Length: 99999999999"), 413, "LIMIT_EXCEEDED"],
    [post(`Content-Length: ${8 * MiB + 1}`) + "x".repeat(8 * MiB + 1), 413, "LIMIT_EXCEEDED"],
    [`${post("Transfer-Encoding: chunked")}900000\r\n`, 413, "LIMIT_EXCEEDED"],
  ])
    expect(verdictOf(await server.raw(bytes).closed), bytes.slice(0, 80)).toEqual([status, code]);

  const hoarders = Array.from({ length: 24 }, () =>
    server.raw(post(`Content-Length: ${8 * MiB}`) + "x".repeat(7 * MiB)),
  );
  await until(() => hoarders.filter(({ heard }) => heard.includes(" 503 ")).length >= 14);
  const peakKiB = Number(readFileSync(`/proc/${server.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1]);
  if (!CROFT.includes("checked")) expect(peakKiB).toBeLessThan(130 * 1024);

  const piped = server.raw(server.request("SELECT 'one' AS a") + server.request("SELECT 'two' AS a"));
  await until(() => /"one".*"two"/s.test(piped.heard));
  for (const { closed } of stalled) expect(verdictOf(await closed)).toEqual([408, "TIMEOUT"]);
  await Promise.all(hoarders.map(({ closed }) => closed));
  expect(await server.value("SELECT length($1)", "x".repeat(7 * MiB))).toBe(7 * MiB);
  await server.stop();
});

test("a query is stopped by its timeout, its client or a kill", async () => {
  const project = new Project({ serve: { queryTimeoutMs: 300, maxConcurrent: 1 } });
  const server = await serve(project);
  await until(async () => (await server.query("SELECT 1")).status === 200);
  const crowd = await Promise.all(Array.from({ length: 10 }, () => server.query(ENDLESS)));
  expect(crowd.map(verdict)).toContainEqual([504, "TIMEOUT"]);
  expect(crowd.find(({ status }) => status === 503).headers.get("retry-after")).toBe("1");

  project.write("croft.json", '{"serve": {"queryTimeoutMs": 600000, "maxConcurrent": 2}}');
  /** Starts a query, which is running by the time that a later one has its answer. */
  async function begin(sql) {
    await server.rows("SELECT 1");
    await until(() => server.children().length <= 2);
    const [pid] = server.children();
    const talk = server.raw(server.request(sql));
    await server.raw("GET /health HTTP/1.0\r\n\r\n").closed;
    await server.rows("SELECT 1");
    return { pid, talk };
  }
  await server.rows("SELECT 1");
  await until(() => server.children().length === 1);
  const left = await begin(ENDLESS);
  left.talk.socket.destroy();
  await until(() => !server.children().includes(left.pid));

  const killed = await begin(ENDLESS);
  await kill(killed.pid);
  await until(() => killed.talk.heard.endsWith("}\n"));
  expect(verdictOf(killed.talk.heard)).toEqual([500, "QUERY_FAILED"]);
});

test("a query that its process never saw goes to another", async () => {
  const server = await serve(new Project());
  const talk = server.raw(server.request("SELECT 1"));
  await until(() => talk.heard.endsWith("}\n"));
  const ask = () => {
    talk.heard = "";
    return new Promise((sent) => talk.socket.write(server.request("SELECT 1"), sent));
  };
  const answered = async () => {
    await until(() => talk.heard.endsWith("}\n"));
    expect(verdictOf(talk.heard)).toEqual([200, undefined]);
    await until(() => server.children().length === 1);
  };

  // The server learns of the request and of the death at once, so it has not written to the process.
  await suspend(server.pid);
  await ask();
  await kill(server.children()[0]);
  server.kill("SIGCONT");
  await answered();

  // It has written, and the process has not read.
  const [pid] = server.children();
  await suspend(pid);
  await ask();
  await server.call("/health");
  await kill(pid);
  await answered();
});

test("a stop lets a query finish", async () => {
  const project = new Project();
  const server = await serve(project);
  await server.rows("SELECT 1");
  const [pid] = server.children();
  await suspend(pid);
  const talk = server.raw(server.request("SELECT 'finished' AS n"));
  await server.raw("GET /health HTTP/1.0\r\n\r\n").closed;

  const stopped = server.stop();
  await until(() => !project.exists(".croft/serve.json"));
  process.kill(pid, "SIGCONT");
  await stopped;
  expect(await talk.closed).toContain("finished");
});

test("it follows edits, and stays up through broken files and a replaced database", async () => {
  const project = new Project();
  const server = await serve(project);
  const count = () => server.value("SELECT count(*) FROM items");
  expect(verdict(await server.query("FROM items"))).toEqual([400, "UNKNOWN_TABLE"]);
  project.items(3);
  await project.run();
  expect(await count()).toBe(3);
  copyFileSync(project.path("warehouse.duckdb"), project.path("backup"));

  project.write(".env", "API_KEY=hunter2-hunter2\n");
  project.ingest("keys", 'secrets: ["API_KEY"], rows: ({ secret }) => [{ key: secret("API_KEY") }]');
  project.items(5, "'text'");
  await project.run();
  expect(await server.rows("SELECT max(v), max(key) FROM items, keys")).toEqual([["text", "[redacted]"]]);

  project.write("assets/broken.ts", "export default (");
  expect((await server.call("/status")).data.healthy).toBe(false);
  project.write("croft.json", "{");
  expect([await count(), verdict(await server.call("/status"))]).toEqual([5, [500, "CONFIG_INVALID"]]);
  project.write("croft.json", '{"timezone": "Asia/Tokyo"}');
  expect(await server.value("SELECT max(_loaded_at) FROM items")).toEndWith("+09:00");

  renameSync(project.path("warehouse.duckdb"), project.path("newer"));
  project.write("warehouse.duckdb", "not a database");
  expect(verdict(await server.query("FROM items"))).toEqual([500, "DB_UNREADABLE"]);
  cpSync(project.path("backup"), project.path("warehouse.duckdb"));
  expect(await count()).toBe(3);
  renameSync(project.path("newer"), project.path("warehouse.duckdb"));
  expect(await count()).toBe(5);
  project.remove(".croft");
  project.items(6);
  await project.run(["items"]);
  expect(await count()).toBe(6);
  await server.stop();
});

test("it loads no code that a person has not run, and hides the secrets that such code names", async () => {
  const project = new Project();
  project.write(".env", "API_KEY=hunter2-hunter2\n");
  project.ingest("keys", 'secrets: ["API_KEY"], rows: ({ secret }) => [{ key: secret("API_KEY") }]');
  await project.run();
  project.edit("assets/keys.ts", "export default", 'await Bun.write("loaded", ""); for (;;); export default');
  const server = await serve(project);
  expect([await server.value("SELECT key FROM keys"), project.exists("loaded")]).toEqual(["[redacted]", false]);
  await server.stop();

  project.edit("assets/keys.ts", "for (;;);", "throw new Error();");
  expect(await project.value("SELECT key FROM keys")).toBe("[redacted]");
});

test("with no room for a replica, it reads the database itself", async () => {
  const project = await built();
  // A limit on the size of files fails writes as a full disk does.
  const server = await serve(project, { binary: "prlimit", prefix: ["--fsize=200000", CROFT] });
  expect(await server.value("SELECT count(*) FROM items")).toBe(100);
  project.items(101);
  expect((await project.run()).codes).toEqual([]);
  expect(await server.value("SELECT count(*) FROM items")).toBe(101);
  expect(readdirSync(project.path(".croft/replicas")).filter((name) => name.includes("duckdb"))).toEqual([]);
  await server.stop();
});

test("it runs what is due once schedules are on", async () => {
  const project = await ScheduledProject.ran();
  project.serve(2);
  project.sql("unrun", "FROM orders");
  const server = await serve(project, at("11:00"));
  expect(await server.value("FROM totals")).toBe(1);
  await project.croft(["schedule", "on", "--no-os-job"], 0, at("10:10"));
  await until(async () => (await server.value("FROM totals")) === 2);
  expect(await server.stop()).toContain("`unrun` is held");
  expect(project.api.requests).toHaveLength(1);
});
