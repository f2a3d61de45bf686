// status, graph, describe, logs and doctor.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { CROFT, gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { openElsewhere } from "./other_program.ts";

useHarness();

const byName = (result) => Object.fromEntries(result.data.assets.map((asset) => [asset.asset, asset]));

test("status follows assets through every state", async () => {
  const project = new Project({ timezone: "Asia/Kolkata" });
  project.records("people", [{ id: 1 }, { id: 2 }]);
  project.sql("adults", "-- key: id\n-- check: id > 0\nSELECT id FROM people");
  project.sql("tally", "SELECT count(*) AS n FROM adults");
  project.sql("spare", "SELECT 1 AS one");
  expect(byName(await project.croft(["status", "--check"], 1)).people).toMatchObject({
    kind: "ingest",
    status: "never_run",
    rows: null,
    stale: true,
    lastSuccessAt: null,
  });
  expect(project.exists("warehouse.duckdb")).toBe(false);

  await project.run();
  const fresh = await project.croft(["status", "--check"]);
  expect([fresh.data.healthy, fresh.problems, fresh.envelope.next]).toEqual([true, [], []]);
  const { people } = byName(fresh);
  expect(people).toMatchObject({ status: "ok", rows: 2, stale: false, staleReasons: [], failedRows: 0 });
  expect(people.lastSuccessAt).toEndWith("+05:30");
  expect(Math.abs(Date.parse(people.lastSuccessAt) - Date.now())).toBeLessThan(600_000);

  project.edit("assets/adults.sql", "SELECT id", "SELECT -id AS id");
  await project.run([], 3);
  project.remove("assets/spare.sql");
  project.sql("garbled", "SELECT (");
  project.records("people", [{ id: 1 }, { id: 3 }]);
  const result = await project.croft(["status"]);
  expect(result.data.healthy).toBe(false);
  expect(byName(result)).toMatchObject({
    people: { status: "ok", stale: true },
    adults: { status: "failed", rows: 2, failure: { code: "CHECK_FAILED" } },
    tally: { status: "ok", stale: false },
    garbled: { status: "failed", failure: { code: "SQL_SYNTAX" } },
    spare: { status: "no_asset_file", kind: "sql", rows: 1, stale: false },
  });
  expect(result.problem("ORPHAN_TABLE")).toMatchObject({ severity: "warning", asset: "spare" });
  expect(result.envelope.next.map((next) => next.command)).toEqual([
    "croft validate",
    "croft logs adults",
    "croft run",
  ]);
  expect((await project.plain(["status"])).stdout).toMatch(
    /^adults +sql +failed +2 +(just now|\d+ minutes? ago) +CHECK_FAILED in its last run: /m,
  );

  // Taking the edit back leaves nothing to run, so the failure is over.
  project.edit("assets/adults.sql", "SELECT -id AS id", "SELECT id");
  project.remove("assets/garbled.sql");
  project.records("people", [{ id: 1 }, { id: 2 }]);
  expect(byName(await project.croft(["status", "--check"])).adults.status).toBe("ok");
});

test("status, graph, logs and doctor do not wait for a running step", async () => {
  const project = new Project();
  const held = gate();
  const api = mockApi(() => held.opened.then(() => [{ id: 1 }]));
  project.ingest("slow", `async *rows({ http, log }) { log("asking"); yield (await http.get("${api.url}")).json(); }`);
  const run = project.start(["run"]);
  await until(() => api.requests.length && project.logged("slow", "asking"));

  expect(byName(await project.croft(["status"])).slow.status).toBe("running");
  expect((await project.plain(["graph"])).stdout).toMatch(/slow +ingest +running/);
  expect((await project.croft(["logs"])).data.lines.join()).toContain("asking");
  expect((await project.croft(["logs", "--runs"])).data.runs[0]).not.toHaveProperty("exit");
  const { checks } = (await project.croft(["doctor"])).data;
  expect(checks.find((check) => check.name === "locks").detail).toBe("a run is building slow");
  held.open();
  expect((await run.done).exit).toBe(0);
});

test("graph shows each asset once, and Mermaid every edge", async () => {
  const project = new Project();
  project.sql("a", "SELECT 1 AS id");
  project.sql("b", "FROM a");
  project.sql("style", "FROM a");
  project.sql("z", "FROM b JOIN style USING (id)");
  expect((await project.plain(["graph"])).stdout.split("\n")).toEqual([
    "asset     kind  state      reads",
    "a         sql   never run",
    "├─ b      sql   never run  a",
    "└─ style  sql   never run  a",
    "   └─ z   sql   never run  b, style",
    "",
  ]);

  project.sql('zz"]', "SELECT 1");
  const result = await project.croft(["graph", "--format", "mermaid"]);
  expect(byName(result).a).toMatchObject({ reads: [], readBy: ["b", "style"] });
  expect(result.data.mermaid.match(/\w+ --> \w+/g)).toEqual(["a --> b", "a --> Asset2", "b --> z", "Asset2 --> z"]);
  expect(result.data.mermaid).toContain('["zz#34;#93;<br>failed"]');
});

test("describe tells of a table before it is built, when it is, and after its file has gone", async () => {
  const project = new Project();
  const rows = [
    { id: 1, at: "2026-01-01T00:00:00Z", user: { login: "ann" }, tags: [{ name: "x" }, 5] },
    { id: 2, at: "2026-01-02T00:00:00Z", user: { "e-mail": "b@b" }, tags: [], body: "é".repeat(500) },
  ];
  project.ingest(
    "events",
    `description: "What happened", key: "id", incremental: "at", checks: ["id > 0"], warnings: ["min_rows(1)"],
     async *rows() { yield ${JSON.stringify(rows)}; }`,
  );
  project.sql("logins", "SELECT user->>'login' AS login FROM events");
  const before = await project.croft(["describe", "events"]);
  expect(before.data).toMatchObject({
    asset: "events",
    kind: "ingest",
    description: "What happened",
    key: ["id"],
    reads: [],
    readBy: ["logins"],
    columns: [],
    sample: null,
    checks: [
      { rule: "id > 0", blocking: true },
      { rule: "min_rows(1)", blocking: false },
    ],
  });
  expect(before.data.behavior).toContain("merged by id");

  await project.run();
  const { data } = await project.croft(["describe", "events"]);
  expect(Object.fromEntries(data.columns.filter((c) => c.jsonKeys).map((c) => [c.name, c.jsonKeys]))).toEqual({
    user: ["e-mail", "login"],
    tags: ["[*].name"],
  });
  expect(data.cursor).toEqual({ field: "at", value: "2026-01-02T00:00:00Z" });
  expect(data.sample.rows.map((row) => row.user)).toEqual(rows.map((row) => row.user));
  expect(data.recentWrites).toMatchObject([{ status: "ok", rows: { added: 2 } }]);
  const { stdout } = await project.plain(["describe", "events"]);
  for (const part of ["What happened", "keys: e-mail, login", "2026-01-02T00:00:00Z", "2 rows: 2 added", '"ann"'])
    expect(stdout).toContain(part);
  expect([stdout.match(/é+…/)[0].length, data.sample.rows[1].body.length]).toEqual([120, 500]);

  project.remove("assets/logins.sql");
  const orphan = await project.croft(["describe", "logins"]);
  expect(orphan.data).toMatchObject({ status: "no_asset_file", kind: "sql", description: null, rows: 2, checks: [] });
  expect(orphan.data.sample.rows).toHaveLength(2);
  expect((await project.croft(["describe", "evnts"], 2)).problem("USAGE_ERROR").hint).toContain("`events`");
});

test("logs shows what was printed, what failed and past runs, and no secret", async () => {
  const project = new Project();
  project.write(".env", "TOKEN=hunter2-hunter2\n");
  project.items(3);
  project.transform(
    "marks",
    `inputs: ["items"], key: "id", incremental: true, maxFailures: 5, secrets: ["TOKEN"],
     each(row, { log, secret }) {
       log("row", row.id, secret("TOKEN"), "\\x1b[2J");
       if (row.id === 1) throw new Error("no mark");
       return { id: row.id };
     }`,
  );
  await project.run();
  const printed = (await project.plain(["logs"])).stdout;
  expect(printed).toMatch(/row 2 .* \\x1b\[2J/);
  expect(printed).not.toContain("hunter2");
  expect((await project.croft(["logs", "marks", "--limit", "1"])).data.lines).toHaveLength(1);
  const failed = await project.croft(["logs", "marks", "--failed"]);
  expect(failed.data.failedRows).toMatchObject([{ asset: "marks", message: expect.stringContaining("no mark") }]);
  expect(byName(await project.croft(["status", "--check"], 1)).marks).toMatchObject({ status: "ok", failedRows: 1 });

  project.items(3, "('x' || id)::INTEGER");
  await project.run([], 1);
  const last = await project.croft(["logs", "items"]);
  expect(last.data.lines).toEqual([expect.stringContaining("whole"), expect.stringContaining("QUERY_FAILED")]);
  expect(last.problem("QUERY_FAILED")).toMatchObject({ severity: "warning", file: "assets/items.sql" });
  const { runs } = (await project.croft(["logs", "--runs"])).data;
  expect(runs.map((run) => run.exit)).toEqual([1, 0]);
  expect(Date.parse(runs[1].startedAt)).toBeLessThanOrEqual(Date.parse(runs[1].steps[0].finishedAt));
  expect((await project.plain(["logs", "--runs", "--failed"])).stdout.trim().split("\n")).toEqual([
    expect.stringContaining("started"),
    expect.stringContaining("items: QUERY_FAILED"),
  ]);
  expect((await project.croft(["logs", "../marks"], 2)).problem("USAGE_ERROR").hint).toContain("`marks`");
});

const statuses = (checks) => Object.fromEntries(checks.map((check) => [check.name, check.status]));

test("doctor passes outside a project, and names what an installation lacks", async () => {
  const folder = new Project(null);
  const whole = await folder.croft(["doctor"]);
  expect(whole.data.checks.map((check) => check.name)).toEqual([
    "croft",
    "duckdb",
    "bun",
    "runtime",
    "typescript",
    "project",
  ]);
  expect(whole.problems).toEqual([]);

  fs.cpSync(CROFT, folder.path("bin/croft"));
  fs.mkdirSync(folder.path("lib/croft"), { recursive: true });
  fs.symlinkSync(join(dirname(CROFT), "../lib/croft/bun"), folder.path("lib/croft/bun"));
  const done = Bun.spawnSync([folder.path("bin/croft"), "doctor", "--json"], { cwd: folder.root });
  const { data, problems } = JSON.parse(done.stdout);
  expect(done.exitCode).toBe(1);
  expect(statuses(data.checks)).toMatchObject({ duckdb: "error", bun: "ok", runtime: "error", typescript: "warning" });
  expect(problems[0]).toMatchObject({ code: "INSTALL_INCOMPLETE", message: expect.stringContaining("libduckdb.so") });
});

test("doctor names what is wrong in a project", async () => {
  const project = new Project();
  project.ingest("feed", 'secrets: ["FEED_KEY"], async *rows() {}');
  project.sql("garbled", "SELECT (");
  project.write(".env", "");
  fs.chmodSync(project.path(".env"), 0o644);
  project.write("warehouse.duckdb", "not a database");
  const result = await project.croft(["doctor"], 1);
  expect(statuses(result.data.checks)).toMatchObject({
    assets: "error",
    secrets: "warning",
    ".env": "warning",
    database: "error",
  });
  expect(result.problem("SECRET_MISSING").message).toContain("FEED_KEY");
  result.problem("DB_UNREADABLE");

  project.write("croft.json", '{"timzone": "UTC"}');
  (await project.croft(["doctor"], 2)).problem("CONFIG_INVALID");
});

test("doctor and describe name another program that holds the database, and doctor what it did", async () => {
  const project = new Project();
  project.items(2);
  await project.run();
  const writer = await openElsewhere(project, "read_write", "DROP TABLE items");
  expect((await project.croft(["doctor"], 4)).problem("DB_HELD_BY_OTHER_PROGRAM").message).toContain(`${writer.pid}`);
  const described = await project.croft(["describe", "items"]);
  expect([described.codes, described.data.rows, described.data.sample]).toEqual([
    ["DB_HELD_BY_OTHER_PROGRAM"],
    2,
    null,
  ]);
  await writer.close();
  expect((await project.croft(["doctor"])).problem("OUT_OF_BAND_CHANGE").message).toContain("dropped the table items");
});

test("describe cuts long values in its sample, and says so", async () => {
  const project = new Project();
  project.items(5, "{ text: repeat('é', 500000), list: range(100000), short: 1 }");
  project.sql("wide", "SELECT id, v.text, v.list, v FROM items");
  await project.run();
  const described = await project.croft(["describe", "wide"]);
  expect(described.text.length).toBeLessThan(100_000);
  const { truncated, rows } = described.data.sample;
  expect([truncated, rows[0].text.slice(-2), rows[0].list.slice(0, 2)]).toEqual([true, "é…", [0, 1]]);
});
