// Environments, `clone` and `backup`.
import { expect, test } from "bun:test";
import { copyFileSync, symlinkSync } from "node:fs";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { serve } from "./server.ts";

useHarness();

const DEV = ["--env", "dev"];
const numbers = (count) => Array.from({ length: count }, (_, id) => ({ id }));

test("a clone pays for nothing again, and no run of it reaches the main tables, alerts or destinations", async () => {
  const api = mockApi(() => ({ label: "x" }));
  const hook = mockApi(() => ({}));
  const environments = { dev: { vars: { floor: 2 } } };
  const project = new Project({ vars: { floor: 0, unit: "m" }, notify: { webhook: hook.url }, environments });
  project.write(".env", "KEY=main-key\nOTHER=shared-value\n");
  project.write(".gitignore", ".env\n");
  project.records("numbers", numbers(3), 'key: "id", schedule: "every 5 minutes"');
  project.sql(
    "above",
    "SELECT count(*) AS n, getvariable('unit') AS unit FROM numbers WHERE id >= getvariable('floor')",
  );
  project.transform(
    "labels",
    `inputs: ["numbers"], key: "id", incremental: true, secrets: ["KEY", "OTHER"], budget: { requests: 100, per: "day" },
     each: async ({ id }, { http, secret }) =>
       ({ id, ...(await http.post("${api.url}", { id, sizes: [secret("KEY").length, secret("OTHER").length] })).json() })`,
  );
  project.publish("sent", 'input: "numbers", file: "out/numbers.csv"');
  expect((await project.croft([...DEV, "clone"], 2)).problem("USAGE_ERROR").message).toContain("no warehouse.duckdb");
  await project.run();
  const published = project.read("out/numbers.csv");
  project.records("numbers", numbers(4), 'key: "id", schedule: "every 5 minutes"');
  await project.croft(["preview", "numbers", "labels"]);

  expect((await project.croft([...DEV, "clone"])).data).toMatchObject({
    database: "warehouse.dev.duckdb",
    replaced: null,
  });
  const saved = await project.croft(["secrets", "set", "KEY", ...DEV], 0, { stdin: "dev" });
  expect(saved.problem("CONFIG_INVALID").message).toContain(".env.dev");
  expect(project.read(".env")).toContain("main-key");
  project.remove(".env.dev");
  const run = await project.run([], 0, { env: { CROFT_ENV: "dev" } });
  expect([run.envelope.environment, run.built.sort(), api.requests.length]).toEqual([
    "dev",
    ["above", "labels", "numbers"],
    4,
  ]);
  expect(run.step("sent")).toMatchObject({ status: "skipped", reason: "this environment publishes nothing" });
  expect(run.envelope.next.every(({ command }) => command.startsWith("croft --env dev "))).toBe(true);
  project.write(".env.dev", "KEY=dev\n");
  project.records("numbers", numbers(5), 'key: "id", schedule: "every 5 minutes"');
  await project.run([...DEV, "+sent", "--rebuild", "--exclude", "numbers"]);
  await project.run(DEV);
  expect(api.requests.at(-1).body).toEqual({ id: 4, sizes: [3, 12] });
  expect([
    await project.rows("FROM above SELECT n, unit"),
    await project.rows("FROM above SELECT n, unit", ...DEV),
  ]).toEqual([[[3, "m"]], [[3, "m"]]]);
  expect([await project.value("SELECT count(*) FROM labels"), project.read("out/numbers.csv")]).toEqual([3, published]);
  await project.croft(["query", ...DEV, "SELECT 1", "--format", "csv", "--output", "warehouse.duckdb"], 2);
  await project.croft([...DEV, "backup", "warehouse.duckdb.wal"], 2);

  project.sql("above", "SELECT error('broken') FROM numbers");
  expect((await project.run([...DEV, "--due"])).data.steps).toEqual([]);
  expect((await project.croft([...DEV, "schedule", "on", "--no-os-job"], 2)).problem("USAGE_ERROR").hint).toContain(
    '"schedules": true',
  );
  expect(hook.requests).toEqual([]);

  const asked = await project.croft([...DEV, "delete", "labels"], 5);
  const [, ...confirm] = asked.envelope.confirmation.command.split(" ");
  await project.croft(["confirm", asked.token], 5);
  await project.croft(confirm);
  expect((await project.croft([...DEV, "clone"])).data.replaced).toBe("warehouse.dev.duckdb.replaced");
  expect(await project.rows("SELECT count(*) FROM labels", ...DEV)).toEqual([[3]]);
});

test("an environment may ask for its destinations and schedules, and is served apart", async () => {
  const project = new Project({
    environments: { staging: { publish: true, schedules: true, database: "data/s.duckdb" } },
  });
  const env = { CROFT_ENV: "staging" };
  project.records("numbers", numbers(2), 'key: "id", schedule: "every 5 minutes"');
  project.publish("sent", 'input: "numbers", file: "out/numbers.csv"');
  expect((await project.run([], 0, { env })).built).toEqual(["numbers", "sent"]);
  await project.croft(["schedule", "on", "--no-os-job", "--env=staging"]);
  expect((await project.croft(["schedule", "status"])).data.state).toBe("off");
  const server = await serve(project, { env });
  expect((await server.query("SELECT count(*) AS n FROM numbers")).data.rows).toEqual([{ n: 2 }]);
  await until(async () => (await project.croft(["schedule", "status"], 0, { env })).data.lastTickAt);
  expect([project.exists("warehouse.duckdb"), project.exists(".croft/serve.json")]).toEqual([false, false]);
});

test("a clone does not take what the main environment published for its own", async () => {
  const project = new Project({ environments: { dev: { publish: true }, qa: {} } });
  project.items(2);
  project.publish("sent", 'input: "items", database: "out/app.db", table: "items"');
  await project.run();
  await project.croft([...DEV, "clone"]);
  expect((await project.run(DEV)).step("sent")).toMatchObject({
    status: "ok",
    reason: expect.stringContaining("never published from this environment"),
  });
  expect((await project.run(DEV)).built).toEqual([]);
  expect((await project.plain(["--env", "qa", "run"])).stdout).toContain("1 not published from this environment");
});

test("an environment is warned of each publish that would write over the main one's copy", async () => {
  const project = new Project({ environments: { dev: { publish: true }, qa: {} } });
  project.items(2);
  project.publish("file", 'input: "items", file: "out/items.csv"');
  project.publish("apart", 'input: "items", file: process.env.OUT + "/items.csv"');
  project.publish("server", 'input: "items", database: "$SHOP_DB", table: "items"');
  project.write(".env", "SHOP_DB=postgres://127.0.0.1:1/main\n");
  const env = { OUT: "elsewhere" };
  const warned = async (...words) =>
    (await project.croft(words, 0, { env })).problems.flatMap((p) => (p.code === "PUBLISH_CONFLICT" ? [p.asset] : []));
  expect(await warned("validate", ...DEV)).toEqual(["file", "server"]);
  expect([await warned("validate"), await warned("validate", "--env", "qa")]).toEqual([[], []]);
  project.write(".env.dev", "SHOP_DB=postgres://127.0.0.1:1/dev\n");
  expect(await warned("validate", ...DEV)).toEqual(["file"]);
  expect(await warned("run", "file", "apart", ...DEV)).toEqual(["file"]);
  expect(project.exists("elsewhere/items.csv")).toBe(true);
});

test("a mistake in environments is told at its line", async () => {
  const project = new Project();
  symlinkSync("warehouse.duckdb", project.path("link.duckdb"));
  for (const [settings, words, line] of [
    [{ environments: { dev: { database: "./warehouse.duckdb" } } }, "would share", 3],
    [{ environments: { dev: { database: "link.duckdb" } } }, "would share", 3],
    [{ environments: { read: {} } }, "would share", 3],
    [{ threads: 1, environments: { dev: { threads: 0 } } }, "`threads` must be", 5],
    [{ environments: { "../up": {} } }, "cannot be the name", 3],
    [{ publish: true }, "does not take `publish`", 2],
    [{ stateDir: "state" }, "always in .croft/", 2],
    [{ secretsFrom: "op" }, "secret manager", 2],
  ]) {
    project.write("croft.json", JSON.stringify(settings, null, 2));
    const problem = (await project.croft(["status"], 2)).problem("CONFIG_INVALID");
    expect([`${problem.message} ${problem.hint}`, problem.line]).toEqual([expect.stringContaining(words), line]);
  }
  project.write("croft.json", '{"environments": {"dev": {}}}');
  expect((await project.croft(["--env", "dve", "run"], 2)).problem("USAGE_ERROR").hint).toContain("`dev`");
  await project.croft(["run", "--env"], 2);
  await project.croft(["clone"], 2);
});

test("a backup has every commit of a run that is under way, and replaces only another backup", async () => {
  const held = gate();
  const api = mockApi(() => held.opened.then(() => ({})));
  const project = new Project();
  project.items(5000);
  project.transform(
    "slow",
    `inputs: ["items"], async *rows({ http }) { await http.get("${api.url}"); yield { id: 1 } }`,
  );
  const running = project.start(["run"]);
  await until(() => api.requests.length);
  await project.croft(["backup", "backups/one.duckdb"]);
  await project.croft(["backup", "backups/one.duckdb"]);
  for (const path of ["warehouse.duckdb", "croft.json", "backups", ".croft/x.duckdb", "warehouse.read.duckdb"])
    await project.croft(["backup", path], 2);
  held.open();
  await running.done;

  copyFileSync(project.path("backups/one.duckdb"), project.path("warehouse.duckdb"));
  expect([await project.value("SELECT count(*) FROM items"), (await project.run()).built]).toEqual([5000, ["slow"]]);
});

test("the schema that init points to has exactly the settings that croft takes", async () => {
  const project = new Project(null);
  await project.croft(["init", "."]);
  const { properties } = JSON.parse(project.read(JSON.parse(project.read("croft.json")).$schema));
  for (const [settings, listed] of [
    [{ zzz: 1 }, properties],
    [{ serve: { zzz: 1 } }, properties.serve.properties],
    [{ environments: { dev: { zzz: 1 } } }, properties.environments.additionalProperties.properties],
  ]) {
    project.write("croft.json", JSON.stringify(settings));
    const { hint } = (await project.croft(["status"], 2)).problem("CONFIG_INVALID");
    expect(
      hint
        .match(/Its keys are (.*)\./)[1]
        .split(", ")
        .sort(),
    ).toEqual(Object.keys(listed).sort());
  }
});
