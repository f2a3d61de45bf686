import { expect, test } from "bun:test";
import { chmodSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { serve } from "./server.ts";
import { onTerminal } from "./terminal.ts";

useHarness();

const acting = (project, folder = ".croft") => ({ Authorization: `Bearer ${project.read(`${folder}/acting-token`)}` });

test("the reading token cannot act, and the acting one is in no log and no answer", async () => {
  const project = new Project();
  project.items(3);
  project.ingest("keyed", 'secrets: ["KEY"], async *rows() { yield [{ v: "hush-hush" }]; }');
  project.write(".env", "KEY=hush-hush\n");
  await project.run();
  const { token } = await project.croft(["delete", "keyed", "--where", "v = 'hush-hush'"], 5);
  const server = await serve(project, { env: { CROFT_SERVE_TOKEN: "for-apps" } });
  const headers = acting(project);
  const secret = project.read(".croft/acting-token");
  expect(statSync(project.path(".croft/acting-token")).mode & 0o777).toBe(0o600);
  expect(project.read(".croft/serve.json")).not.toContain(secret);

  for (const route of ["run", "preview", "confirm", "decline", "stop", "interrupt"]) {
    const { status, problem } = await server.call(`/page/${route}?token=${token}&acting=true`, { method: "POST" });
    expect([status, problem.code], route).toEqual([403, "SERVE_UNAUTHORIZED"]);
  }
  for (const route of [
    "activity",
    "overview",
    "tables",
    "runs",
    "code",
    "describe",
    "profile",
    "checks",
    "changes",
    "logs",
  ]) {
    const path = `/page/${route}?asset=keyed&acting=true`;
    const { status, envelope } = await server.call(path);
    expect(status, route).toBe(200);
    expect(JSON.stringify(envelope), route).not.toMatch(new RegExp(`hush-hush|${token}|${secret}`));
    expect((await server.call(path, { headers: { Authorization: null } })).status).toBe(401);
  }
  expect((await server.call("/page/activity", { headers })).data.confirmations).toMatchObject([
    { token, impact: { rows: 1 } },
  ]);

  const statusOf = async (path, method = "GET") => (await server.call(path, { method, headers })).status;
  expect(await statusOf("/page/run")).toBe(405);
  for (const path of [
    "/page/code",
    "/page/code?asset=../.env",
    "/page/runs?newest=x",
    "/page/lineage?column=items.none",
    "/page/profile?asset=%ff",
  ])
    expect(await statusOf(path), path).toBe(400);
  for (const path of ["/page/run?assets=--fresh", "/page/stop?run=1", "/page/stop"])
    expect(await statusOf(path, "POST"), path).toBe(400);
  for (const path of ["/web/none.js", "/web/..%2fruntime%2fmain.js", "/page/result?action=1"])
    expect(await statusOf(path), path).toBe(404);

  const home = await fetch(server.url);
  expect(home.headers.get("Content-Security-Policy")).toMatch(/^default-src 'none'(?!.*unsafe)/);
  expect(await server.stop()).not.toContain(secret);
  expect(project.exists(".croft/acting-token")).toBe(false);
});

test("a profile takes every type, and checks may use macros", async () => {
  const project = new Project();
  project.write("lib/rules.sql", "CREATE MACRO small(x) AS x < 10;");
  project.sql(
    "all_types",
    `-- warn: small(n)\n-- check: min_rows(2)\n-- warn: unique(flag)
    SELECT n, n % 2 = 0 AS flag, [-1.7e308, 1.7e308, 'nan', 'inf', n][least(n + 1, 5)]::DOUBLE AS wide, 9007199254740993 + n AS big,
      if(n = 0, 'infinity', DATE '2026-01-01' + n::INT)::DATE AS day, [n] AS list, {a: n} AS value, to_days(n::INT) AS span,
      '\\xFF'::BLOB AS bytes, NULL::INT AS "rows", TIMESTAMP '2026-01-01' + to_hours(n) AS x, n::VARCHAR::JSON AS doc FROM range(24) r(n)`,
  );
  project.sql("none", "SELECT 1 AS n WHERE false");
  project.sql("large", "SELECT range % 3 = 0 AS third FROM range(1000001)");
  await project.run();
  const server = await serve(project);
  const profile = async (asset) => {
    const { data, problem } = await server.call(`/page/profile?asset=${asset}`);
    expect(problem).toBeUndefined();
    return { ...data, ...Object.fromEntries(data.columns.map((column) => [column.name, column])) };
  };
  expect(await profile("all_types")).toMatchObject({
    n: { min: 0, max: 23, bins: Array(12).fill(2) },
    wide: { min: -1.7e308, max: "NaN", bins: expect.arrayContaining([1, 20]) },
    big: { min: "9007199254740993", distinct: 24 },
    day: { max: "infinity", bins: [...Array(11).fill(2), 1] },
    list: { min: null, distinct: 24 },
    rows: { nulls: 24, distinct: 0, common: [] },
  });
  expect((await profile("none")).n).toMatchObject({ nulls: 0, min: null, common: [] });
  expect(await profile("large")).toMatchObject({
    distinctExact: false,
    third: {
      common: [
        { value: false, rows: 666667 },
        { value: true, rows: 333334 },
      ],
    },
  });
  const { checks } = (await server.call("/page/checks?asset=all_types")).data;
  expect(Object.fromEntries(checks.map(({ rule, holds, count }) => [rule, count ?? holds]))).toEqual({
    "small(n)": 14,
    "min_rows(2)": true,
    "unique(flag)": 24,
  });
  await server.stop();
});

test("actions stay in the server's environment, can be interrupted, and leave no live run when killed", async () => {
  const project = new Project({ environments: { dev: {} } });
  const held = gate();
  const api = mockApi(() => held.opened.then(() => []));
  project.ingest("slow", `async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`);
  const main = await serve(project);
  const server = await serve(project, { env: { CROFT_ENV: "dev" } });
  const headers = acting(project, ".croft/environments/dev");
  const live = async (at) => (await at.call("/page/activity")).data.runs;

  const interrupt = ({ action }) => server.call(`/page/interrupt?action=${action}`, { method: "POST", headers });
  for (const [end, message] of [
    [interrupt, "interrupted"],
    [({ pid }) => process.kill(pid, "SIGKILL"), "was killed"],
  ]) {
    const { data } = await server.call("/page/run?assets=slow", { method: "POST", headers });
    await until(async () => (await live(server))[0]?.steps.length);
    expect([await live(server), await live(main)]).toMatchObject([
      [{ pid: data.pid, command: expect.stringContaining("run slow"), steps: [{ asset: "slow" }] }],
      [],
    ]);
    await end(data);
    const result = () => server.call(`/page/result?action=${data.action}`, { headers });
    await until(async () => !(await result()).data.running);
    expect((await result()).problem).toMatchObject({ code: "INTERRUPTED", message: expect.stringContaining(message) });
    expect(await live(server)).toEqual([]);
  }
  await server.stop();
});

test("ui serves if nobody does, opens the browser, and shows the token only on a terminal", async () => {
  const taken = Number(new URL(mockApi(() => ({})).url).port);
  const project = new Project({ serve: { port: taken } });
  project.write("browser", '#!/bin/sh\necho "$1" | tee -a opened\n');
  chmodSync(project.path("browser"), 0o755);
  const env = { BROWSER: project.path("browser") };
  const opened = () => (project.exists("opened") ? project.read("opened").split("\n").slice(0, -1) : []);
  expect((await project.croft(["ui", "--port", `${taken}`], null, { env })).envelope.ok).toBe(false);

  const first = project.start(["ui"], { env });
  await until(() => opened().length === 1);
  const { url } = JSON.parse(project.read(".croft/serve.json"));
  const token = project.read(".croft/acting-token");
  const second = await project.croft(["ui"], 0, { env });
  await until(() => opened().length === 2);
  const redirect = project.path(".croft/open-page.html");
  expect([second.data, ...opened().map((given) => fileURLToPath(given))]).toEqual([{ url }, redirect, redirect]);
  expect(statSync(redirect).mode & 0o777).toBe(0o600);
  const screen = onTerminal(project, ["ui", "--no-open"], { env });
  await until(() => screen.text.includes(`${url}/#token=${token}`));

  first.kill("SIGTERM");
  const { exit, stdout, stderr } = await first.done;
  expect([exit, opened().length, project.exists(".croft/open-page.html")]).toEqual([0, 2, false]);
  expect(stdout + stderr + second.text).not.toContain(token);
});
