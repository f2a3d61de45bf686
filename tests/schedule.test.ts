// `run --due`: what runs, what is held, what is tried again, and what `status` says of it.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { cpSync, mkdirSync } from "node:fs";
import { CROFT, gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { confirmed } from "./paid_project.ts";
import { at, fetching, refusal, ScheduledProject } from "./scheduled_project.ts";
import { freePort } from "./servers.ts";

useHarness();

const outcomes = ({ data }) => data.steps.map(({ asset, status, reason }) => `${asset} ${status}: ${reason}`);
const commandsOf = async (project) => (await project.croft(["logs", "--runs"])).data.runs.map((run) => run.command);

function inLedger(project, sql) {
  using ledger = new Database(project.path(".croft/ledger.sqlite"));
  ledger.run(sql);
}

test("missed firings run once, with their readers and nothing else", async () => {
  const project = await ScheduledProject.ran();
  project.ingest("other", fetching(project.api.url));
  project.sql("apart", "SELECT 1 AS n");
  expect((await project.due("10:59:59")).data).toEqual({ runId: null, steps: [] });
  project.serve(2);
  expect((await project.run(["--due", "--dry-run"], 0, at("15:20"))).data.steps).toMatchObject([
    { asset: "orders", action: "fetch", reason: "its schedule fired" },
    { asset: "totals", action: "rebuild", reason: "if input orders changes" },
  ]);
  expect((await project.due("15:20")).built).toEqual(["orders", "totals"]);
  expect((await project.due("15:21")).built).toEqual([]);
  expect([project.api.requests.length, await project.value("FROM totals")]).toEqual([1, 2]);
  expect(await commandsOf(project)).toEqual(["run --due", "run"]);
  expect((await project.status("15:22")).of("orders").nextFiringAt).toBe("2026-03-02T16:00:00.000+00:00");

  // A person's run counts as a try. A clock that goes back a little repeats nothing, and a wrong one stalls nothing.
  await project.run(["orders"], 0, at("16:00:05"));
  for (const time of ["16:01", "15:00"]) expect((await project.due(time)).built).toEqual([]);
  await project.due("2031-01-01T00:00:00Z");
  expect((await project.due("17:00")).built).toEqual(["orders"]);
  expect((await project.run(["orders", "--due"], 2)).codes).toEqual(["USAGE_ERROR"]);
});

test("with nothing due it needs neither DuckDB nor Bun, even for code that is never cached", async () => {
  const project = await ScheduledProject.ran("description: process.env.ABOUT,");
  project.records("notes", [{ id: 1 }], 'key: "id", schedule: "every minute"');
  await project.run(["notes"], 0, at("10:05"));
  // A file that has not changed makes no run.
  expect((await project.due("10:06")).data.runId).toBeNull();
  expect(await commandsOf(project)).toEqual(["run notes", "run"]);

  const bare = new Project(null);
  mkdirSync(bare.path("bin"));
  cpSync(CROFT, bare.path("bin/croft"));
  const alone = (time) => ({ ...at(time), binary: bare.path("bin/croft") });
  expect((await project.run(["--due"], 0, alone("10:06:59"))).problems).toEqual([]);
  expect((await project.run(["--due"], 1, alone("10:07"))).codes).toEqual(["INSTALL_INCOMPLETE"]);
});

test("new and edited code is held, and none of it runs, until a person has run or previewed it", async () => {
  const project = await ScheduledProject.ran();
  project.edit("assets/orders.ts", "export default", "// Only a comment.\nexport   default");
  expect((await project.due("11:00")).built).toEqual(["orders"]);

  project.write("lib/spy.ts", 'await Bun.write("loaded", "");');
  project.edit("assets/orders.ts", "// Only a comment.", 'import "../lib/spy.ts";');
  project.ingest("fresh", 'schedule: "daily", rows: () => [{ id: 1 }]', 'import "../lib/spy.ts";');
  const held = await project.due("12:00");
  expect([held.codes, held.data.runId]).toEqual([["SCHEDULE_HELD", "SCHEDULE_HELD"], null]);
  expect(outcomes(held)).toEqual(["fresh", "orders"].map((name) => `${name} skipped: held until a person has run it`));
  expect([project.exists("loaded"), project.api.requests.length]).toEqual([false, 1]);
  const status = await project.status("12:01");
  expect([status.of("orders").held, status.of("totals").blockedBy]).toEqual([true, ["orders"]]);

  await project.croft(["preview", "orders", "fresh"], 0, at("12:02"));
  expect((await project.due("12:03")).built).toEqual(["fresh", "orders"]);

  // An option that changes no row is an edit too, and taking an edit back lifts the hold.
  project.edit("assets/orders.ts", "every hour", "every minute");
  (await project.due("12:04")).problem("SCHEDULE_HELD");
  project.edit("assets/orders.ts", "every minute", "every hour");
  expect((await project.due("13:00")).built).toEqual(["orders"]);
  project.write("assets/orders.ts", project.read("assets/orders.ts").slice(0, 100));
  expect((await project.due("14:00")).problem("SCHEDULE_HELD").message).toContain("its file has errors");
  expect(project.alerts).toEqual([]);
});

test("a held reader stops only what is behind it, and catches up once it is let go", async () => {
  const project = await ScheduledProject.ran();
  project.sql("doubled", "SELECT n * 2 AS n FROM totals");
  await project.run(["doubled"], 0, at("10:06"));
  await project.croft(["schedule", "on", "--no-os-job"], 0, at("10:06"));
  project.edit("assets/totals.sql", "SELECT", "-- check: n > 0\nSELECT");
  project.transform("copy", 'inputs: ["orders"], rows: ({ rows }) => rows("orders")');
  project.serve(2);
  const result = await project.due("11:00");
  expect([result.built, result.problems.map(({ asset }) => asset)]).toEqual([["orders"], ["copy", "totals"]]);
  project.remove("assets/copy.ts");
  await project.due("11:10");
  expect(project.alerts).toEqual(["totals is overdue"]);

  await project.croft(["preview", "totals"], 0, at("11:11"));
  expect((await project.due("11:12")).built).toEqual(["totals", "doubled"]);
  expect([await project.value("FROM doubled"), project.alerts.at(-1)]).toEqual([4, "totals has recovered"]);
});

test("what was built before there were schedules counts as run, and a rename keeps that", async () => {
  const project = await ScheduledProject.ran();
  const tomorrow = (hour) => new Date(Date.now() + (24 + hour) * 3_600_000).toISOString();
  project.sql("edited", "SELECT id FROM orders");
  await project.run(["edited"]);
  inLedger(project, "DELETE FROM notes WHERE shelf = 'attempts'");
  project.sql("edited", "SELECT id + 1 AS id FROM orders");
  project.serve(2);
  const result = await project.due(tomorrow(0));
  expect([result.built, result.problem("SCHEDULE_HELD").asset]).toEqual([["orders", "totals"], "edited"]);

  project.remove("assets/edited.sql");
  await project.croft(["rename", "totals", "sums"]);
  project.serve(3);
  expect((await project.due(tomorrow(1))).built).toEqual(["orders", "sums"]);
});

test("only a failure that may pass is tried again before the next firing", async () => {
  const project = new Project();
  let broken = false;
  const api = mockApi(({ path }) => {
    if (!broken) return [{ id: 1 }];
    if (path === "/hang") return gate().opened;
    return path === "/long" ? refusal(429, { "retry-after": "1000" })() : refusal(Number(path.slice(1)))();
  });
  const closed = Bun.serve({ hostname: "127.0.0.1", port: freePort(), fetch: () => Response.json([{ id: 1 }]) });
  const sources = {
    busy: fetching(`${api.url}/503`),
    denied: fetching(`${api.url}/401`),
    eager: `retries: 3, ${fetching(`${api.url}/429`)}`,
    never: `retries: 0, ${fetching(`${api.url}/503`)}`,
    slow: `retries: 1, async *rows({ http }) { yield (await http.get("${api.url}/hang", { retries: 0, timeoutMs: Bun.env.SOON ? 20 : 60000 })).json(); }`,
    thrown: `async *rows() { yield await (await fetch("${api.url}/500")).json(); }`,
    told: fetching(`${api.url}/long`),
    unreached: `async *rows() { yield await (await fetch("${closed.url}")).json(); }`,
  };
  for (const [name, options] of Object.entries(sources)) project.ingest(name, `schedule: "hourly", ${options}`);
  await project.run([], 0, at("10:05"));
  await closed.stop(true);
  broken = true;
  const tried = async (time) =>
    (await project.run(["--due"], null, at(time, { SOON: "1" }))).data.steps.map(({ asset }) => asset);
  expect(await tried("11:00")).toEqual(Object.keys(sources));
  expect(await tried("11:00:29")).toEqual([]);
  expect(await tried("11:00:30")).toEqual(["busy", "eager", "slow", "unreached"]);
  expect(await tried("11:02:29")).toEqual([]);
  expect(await tried("11:02:30")).toEqual(["busy", "eager", "unreached"]);
  expect(await tried("11:10:30")).toEqual(["eager"]);
  expect(await tried("11:16:40")).toEqual(["told"]);
});

test("ticks at once fetch once, and a run that outlasts its interval is passed over", async () => {
  const project = await ScheduledProject.ran();
  await project.croft(["schedule", "on", "--no-os-job"], 0, at("10:06"));
  const slow = gate();
  project.answer = () => slow.opened.then(() => [{ id: 1 }, { id: 2 }]);
  let ended = 0;
  const ticks = [1, 2, 3].map(() => project.due("11:00").finally(() => ended++));
  await until(() => ended === 2 && project.api.requests.length > 0);
  expect(outcomes(await project.due("13:00"))).toEqual(["orders skipped: another run has taken it on"]);
  expect((await project.status("13:00")).of("orders")).toMatchObject({
    status: "running",
    overdue: false,
    failure: null,
  });
  slow.open();
  expect((await Promise.all(ticks)).flatMap((tick) => tick.built)).toEqual(["orders", "totals"]);
  expect([project.api.requests.length, project.alerts]).toEqual([1, []]);
  expect(await commandsOf(project)).toEqual(["run --due", "run"]);
});

test("a step that keeps getting killed is tried three times, and then told of", async () => {
  const project = await ScheduledProject.ran();
  project.answer = () => gate().opened;
  for (const [i, signal] of ["SIGKILL", "SIGTERM", "SIGKILL"].entries()) {
    const tick = project.start(["run", "--due"], at(`11:0${i}`));
    await until(() => project.api.requests.length > i);
    tick.kill(signal);
    await tick.done;
  }
  expect((await project.due("11:03")).data.steps).toEqual([]);
  expect((await project.status("11:04")).of("orders").failure.code).toBe("INTERRUPTED");
  project.serve(2);
  await project.due("12:00");
  expect(project.alerts).toEqual(["orders is failing", "orders has recovered"]);
});

test("a question waits in status, with no token, until a person's run asks it again", async () => {
  const project = await ScheduledProject.ran();
  const paid = mockApi(() => ({}));
  project.transform(
    "labels",
    `inputs: ["orders"], key: "id", incremental: true, confirmAbove: 2,
    async each({ id }, { http }) { await http.post("${paid.url}", { id }); return { id }; }`,
  );
  project.sql("counted", "SELECT count(*) AS n FROM labels");
  await project.run([], 0, at("10:06"));
  project.serve(9);
  for (const time of ["11:00", "12:00"]) {
    const { envelope, codes } = await project.due(time, 5);
    expect([codes, envelope.confirmation]).toEqual([["LARGE_REPROCESS"], undefined]);
  }
  expect((await project.due("12:01")).data.runId).toBeNull();
  const status = await project.status("12:02");
  expect(status.of("labels").waitingFor).toMatchObject({ code: "LARGE_REPROCESS", details: { impact: { rows: 8 } } });
  expect([status.of("counted").blockedBy, status.data.healthy, paid.requests.length]).toEqual([["labels"], false, 1]);
  expect(project.hook.requests.map(({ body }) => [body.exit, body.next[0].command])).toEqual([[5, "croft run labels"]]);

  await confirmed(project, ["run", "labels"]);
  expect((await project.status("12:03")).of("labels").waitingFor).toBeNull();
  await project.due("12:04");
  expect(project.alerts).toEqual(["labels needs a person", "labels has recovered"]);
});

test("a table is overdue past its maxAge, or when a firing is missed while schedules are on", async () => {
  const project = await ScheduledProject.ran();
  project.edit("assets/totals.sql", "SELECT", "-- maxAge: 3 hours\nSELECT");
  const overdue = async (time) => (await project.status(time)).data.assets.filter((a) => a.overdue).map((a) => a.asset);
  expect([await overdue("13:05"), await overdue("13:06")]).toEqual([[], ["totals"]]);
  (await project.croft(["status", "--check"], 1, at("13:06"))).problem("OVERDUE");
  project.serve(2);
  await project.due("13:07");

  await project.croft(["schedule", "on", "--no-os-job"], 0, at("14:30"));
  expect([(await project.status("14:32")).codes, (await project.status("14:33")).codes]).toEqual([
    [],
    ["SCHEDULE_NOT_TICKING"],
  ]);
  expect([await overdue("15:09"), await overdue("15:10")]).toEqual([[], ["orders"]]);

  // A laptop that slept makes up for it, and has nothing to tell.
  project.serve(3);
  await project.due("20:30");
  expect([(await project.status("20:31")).problems, project.alerts]).toEqual([[], []]);
});

test("nothing runs during a pause, which ends by itself or with `on`", async () => {
  const project = await ScheduledProject.ran();
  const schedule = async (time, ...args) => (await project.croft(["schedule", ...args], 0, at(time))).data;
  await schedule("10:06", "on", "--no-os-job");
  expect(await schedule("10:30", "pause", "--for", "2h")).toMatchObject({
    state: "paused",
    pausedUntil: "2026-03-02T12:30:00.000+00:00",
    assets: [{ asset: "orders", text: "every hour", next: "2026-03-02T11:00:00.000+00:00", held: false }],
  });
  expect([(await project.due("12:29")).built, (await project.status("12:29")).problems]).toEqual([[], []]);
  expect([(await schedule("12:30")).state, (await project.due("12:30")).built]).toEqual(["on", ["orders"]]);
  await schedule("12:31", "pause");
  expect((await project.plain(["run", "--due"], at("23:00"))).stdout).toBe("Schedules are paused.\n");
  await schedule("23:00", "on", "--no-os-job");
  expect((await project.due("23:01")).built).toEqual(["orders"]);
  for (const args of [
    ["pause", "--for", "long"],
    ["status", "--for", "1h"],
    ["pause", "--no-os-job"],
  ])
    await project.croft(["schedule", ...args], 2);
});

test("history keeps 90 days by the real clock, and --quiet prints problems only", async () => {
  const project = await ScheduledProject.ran();
  await project.due("2040-01-01T00:00:00Z");
  inLedger(project, "UPDATE runs SET started_us = started_us - (93 - 2 * id) * 86400000000");
  expect(await project.plain(["run", "--quiet"])).toMatchObject({ exit: 0, stdout: "", stderr: "" });
  expect(await commandsOf(project)).toEqual(["run --quiet", "run --due"]);
  project.answer = refusal(404);
  const { exit, stdout, stderr } = await project.plain(["run", "--quiet"]);
  expect([exit, stdout]).toEqual([1, ""]);
  expect(stderr).toStartWith("error[HTTP_ERROR]");
  expect(stderr).not.toContain("next:");
});

test("logs --follow shows a running step as it goes, and ends with it", async () => {
  const project = new Project();
  const slow = gate();
  const api = mockApi(() => slow.opened.then(() => [{ id: 1 }]));
  project.ingest(
    "s",
    `async *rows({ http, log }) { log("asking"); yield (await http.get("${api.url}")).json(); log("answered"); }`,
  );
  const run = project.run();
  await until(() => api.requests.length > 0);
  const follower = Bun.spawn([CROFT, "logs", "--follow"], {
    cwd: project.root,
    stdout: Bun.file(project.path("seen")),
  });
  await until(() => project.read("seen").includes("asking"));
  slow.open();
  await run;
  expect(await follower.exited).toBe(0);
  expect(project.read("seen")).toMatch(/^asking\nanswered\ndone .*\n$/);
  expect((await project.croft(["logs", "s", "--follow", "--limit", "2"])).data.lines[0]).toBe("answered");
});
