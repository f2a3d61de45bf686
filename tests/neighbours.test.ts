// Other commands and other programs, and a machine that is not in order.
import { expect, test } from "bun:test";
import { copyFileSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { CROFT, gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { changeElsewhere, openElsewhere } from "./other_program.ts";
import { confirmed, paidProject } from "./paid_project.ts";
import { afterTerminal, onTerminal } from "./terminal.ts";

useHarness();

const fileHash = (project) => Bun.hash(readFileSync(project.path("warehouse.duckdb")));

test("runs at once build each asset once, and a long step blocks nobody", async () => {
  const slow = gate();
  const { project, api } = paidProject(3, (id) => slow.opened.then(() => id));
  const runs = [project.run(), project.run(), project.run()];
  await until(() => api.active === 1);

  (await project.run(["labels", "--no-wait"], 4)).problem("ASSET_BUSY");
  expect(await project.value("SELECT count(*) FROM items")).toBe(3);
  // A run that started late may hold `items` for a moment, to find that it is built.
  await until(async () => `${(await project.croft(["status"])).data.assets.map((a) => a.status)}` === "ok,running");
  slow.open();
  expect((await Promise.all(runs)).flatMap((run) => run.built).sort()).toEqual(["items", "labels"]);
  expect(api.requests).toHaveLength(3);
});

test("code that is edited during a run waits for the next", async () => {
  const { project, api } = paidProject(0);
  const source = mockApi(() => {
    project.edit("assets/labels.ts", "{ id })", "{ id, dear: true })");
    return { id: 1 };
  });
  project.remove("assets/items.sql");
  project.ingest("items", `key: "id", async *rows({ http }) { yield (await http.get("${source.url}")).json(); }`);
  expect((await project.run([], 1)).problem("EDITED_SINCE_LAST_RUN").message).toContain("assets/labels.ts");
  expect(api.requests).toHaveLength(0);
  expect((await project.run(["labels"])).built).toEqual(["labels"]);
});

test("a reader is left behind with a whole file, and a writer is named", async () => {
  const project = new Project();
  project.items(3);
  await project.run();
  const reader = await openElsewhere(project, "read_only");
  project.items(5);
  expect((await project.run()).problem("READER_LEFT_BEHIND").message).toContain(`process ${reader.pid}`);
  await reader.run("SELECT if(count(*) = 3, 'whole', error('torn')) FROM items");

  const writer = await openElsewhere(project, "read_write", "SELECT if(count(*) = 5, 'new', error('old')) FROM items");
  project.items(6);
  expect((await project.run(["--no-wait"], 4)).problem("DB_HELD_BY_OTHER_PROGRAM").message).toContain(`${writer.pid}`);
  expect((await project.croft(["status"])).data.assets[0].rows).toBe(5);
  project.remove(".croft");
  const blind = await afterTerminal(project, ["status"], 4);
  expect(blind.text).toContain("DB_HELD_BY_OTHER_PROGRAM");
  expect(blind.text).not.toMatch(/waiting/i);
  const waiting = project.run();
  await writer.close();
  expect((await waiting).counts("items")).toEqual([1, 0, 0]);
});

test("changes by another program are noticed, and undone only where that is free", async () => {
  const { project, api } = paidProject(3);
  for (const name of ["dropped", "altered", "edited"]) project.sql(name, "-- key: id\nFROM items");
  project.records("filed", [{ id: 1 }], 'key: "id", incremental: true');
  await project.run();
  await changeElsewhere(
    project,
    `DROP TABLE dropped; DROP TABLE filed; ALTER TABLE altered ADD COLUMN x INT; UPDATE edited SET v = 9 WHERE id = 1;
    UPDATE labels SET label = 'by hand' WHERE id = 1; CREATE TABLE mine AS SELECT 'precious' AS v`,
  );
  project.sql("reader", "FROM edited");
  expect((await project.run(["reader"])).problem("OUT_OF_BAND_CHANGE").message).toContain("`edited`");
  project.sql("mine", "SELECT 1 AS v");
  const result = await project.run([], 1);
  expect(Object.fromEntries(result.problems.map((p) => [p.asset, `${p.code} ${p.severity}`]))).toEqual({
    ...Object.fromEntries(
      ["altered", "dropped", "edited", "filed", "labels"].map((name) => [name, "OUT_OF_BAND_CHANGE warning"]),
    ),
    mine: "OUT_OF_BAND_CHANGE error",
  });
  expect(result.step("filed").rows.total).toBe(1);
  const sums = ["dropped", "altered", "edited"].map((name) => `(SELECT sum(v)::INT FROM ${name})`);
  expect(await project.rows(`SELECT ${sums}, (SELECT label FROM labels WHERE id = 1), (FROM mine)`)).toEqual([
    [3, 3, 3, "by hand", "precious"],
  ]);

  project.remove("assets/mine.sql");
  await changeElsewhere(project, "DROP TABLE labels");
  expect((await project.run([], 1)).codes).toEqual(["OUT_OF_BAND_CHANGE"]);
  expect(api.requests).toHaveLength(3);
});

test("an edit by another program does not switch the shrink guard off", async () => {
  const project = new Project();
  const rows = [1, 2, 3, 4].map((id) => ({ id }));
  project.records("stock", rows);
  await project.run();
  await changeElsewhere(project, "DELETE FROM stock WHERE id = 1");
  project.records("stock", rows.slice(3));
  expect((await project.run([], 1)).problem("SHRINK_GUARD").message).toContain("3 rows to 1");
  expect((await confirmed(project, ["run", "--allow-shrink"])).step("stock").rows.total).toBe(1);
  expect((await project.croft(["restore"])).data.trash).toMatchObject([{ rows: 3 }]);
});

test("a table that another program changes while its step runs is not written over", async () => {
  const project = new Project({ concurrency: 8 });
  let answer = Promise.resolve();
  const api = mockApi(({ query }) => answer.then(() => ({ id: Number(query.since ?? 0) + 1 })));
  const fetches = (name, options = 'incremental: "id",') =>
    project.ingest(
      name,
      `key: "id", ${options} async *rows({ http, since }) { yield (await http.get("${api.url}", { query: { since } })).json(); }`,
    );
  const runDuring = async (names, change) => {
    const slow = gate();
    answer = slow.opened;
    const run = project.run(names, 1);
    await until(() => api.active === names.length);
    await change();
    slow.open();
    const { problems, codes } = await run;
    expect(new Set(codes)).toEqual(new Set(["OUT_OF_BAND_CHANGE"]));
    return problems.map((problem) => `${problem.asset} ${problem.severity}`);
  };
  const ids = (table) => project.value(`SELECT list(id ORDER BY id) FROM ${table}`);

  for (const name of ["altered", "dropped", "edited"]) fetches(name);
  fetches("replaced", "");
  await project.run();
  copyFileSync(project.path("warehouse.duckdb"), project.path("backup"));
  fetches("made");
  const sql = `ALTER TABLE altered ADD COLUMN x INT; DROP TABLE dropped; UPDATE edited SET id = 0;
    CREATE TABLE made AS SELECT 7 AS id; UPDATE replaced SET id = 0`;
  expect(
    await runDuring(["altered", "dropped", "edited", "made", "replaced"], () => changeElsewhere(project, sql)),
  ).toEqual(["altered error", "dropped error", "edited warning", "made error", "replaced warning"]);
  expect(await Promise.all(["altered", "edited", "made", "replaced"].map(ids))).toEqual([[1], [0, 2], [7], [1]]);
  expect((await project.croft(["restore"])).data.trash).toMatchObject([{ asset: "replaced" }]);

  await runDuring(["edited"], () => copyFileSync(project.path("backup"), project.path("warehouse.duckdb")));
  await project.run(["edited"]);
  expect(await ids("edited")).toEqual([1, 2]);
});

test("answers outlast a change to their table while they were awaited", async () => {
  const { project, api } = paidProject(2, async (id) => {
    if (id === 2) await changeElsewhere(project, "ALTER TABLE labels ADD COLUMN mine INT");
    return "paid";
  });
  await project.run();
  project.items(3);
  (await project.run([], 1)).problem("OUT_OF_BAND_CHANGE");
  await changeElsewhere(project, "ALTER TABLE labels DROP COLUMN mine");
  expect((await project.run()).step("labels").rows.total).toBe(3);
  expect(api.requests).toHaveLength(3);
});

test("a newer, foreign or damaged database is refused untouched", async () => {
  const project = new Project();
  project.items(3);
  await project.run();
  project.items(4);
  const refused = async (code, exit) => {
    const before = fileHash(project);
    (await project.run([], exit)).problem(code);
    expect(fileHash(project)).toBe(before);
  };
  const whole = readFileSync(project.path("warehouse.duckdb"));
  await changeElsewhere(project, "UPDATE _croft.meta SET format = 2");
  await refused("DB_NEWER_FORMAT", 2);
  await changeElsewhere(project, "DROP TABLE _croft.meta; CREATE TABLE _croft.meta (key VARCHAR, value VARCHAR)");
  await refused("DB_NEWER_FORMAT", 2);
  await changeElsewhere(project, "DROP SCHEMA _croft CASCADE; CREATE SCHEMA _CROFT");
  await refused("DB_NEWER_FORMAT", 2);
  for (const damaged of ["", "not a database", whole.subarray(0, 20_000), Buffer.from(whole).fill(7, 13_000)]) {
    project.write("warehouse.duckdb", damaged);
    await refused("DB_UNREADABLE", 1);
  }
});

test("the warehouse alone is enough to carry on", async () => {
  const { project, api } = paidProject(3);
  await project.run();
  copyFileSync(project.path("warehouse.duckdb"), project.path("backup"));
  for (const command of ["run", "status"]) {
    project.write(".croft/ledger.sqlite", "x".repeat(5000));
    expect((await project.croft([command])).codes).toEqual(["LEDGER_RESET"]);
  }
  project.remove(".croft");
  expect((await project.run()).built).toEqual([]);
  expect(api.requests).toHaveLength(3);

  await confirmed(project, ["delete", "labels"]);
  copyFileSync(project.path("backup"), project.path("warehouse.duckdb"));
  expect((await project.croft(["status", "--check"])).data.assets.map((a) => a.rows)).toEqual([3, 3]);
});

test("a database is made behind its link, and a log without its database is kept", async () => {
  const project = new Project();
  project.items(1);
  project.write("disk/data.duckdb.wal", "commits");
  symlinkSync("disk/data.duckdb", project.path("warehouse.duckdb"));
  const kept = (await project.run()).problem("DB_UNREADABLE").effect.match(/data\.duckdb\.wal\.\d+/)[0];
  expect(project.read(`disk/${kept}`)).toBe("commits");
  expect(lstatSync(project.path("warehouse.duckdb")).isSymbolicLink()).toBe(true);
});

test("a project that cannot be written can be looked at, and spends nothing", async () => {
  const { project, api } = paidProject(2);
  await project.run();
  project.items(3);
  await project.run(["items", "--only"]);
  const chmod = (mode) => Bun.spawnSync(["chmod", "-R", mode, project.root]);
  chmod("a-w");
  // Permissions bind root too, once it has given up its capabilities.
  const options = process.getuid() === 0 ? { binary: "setpriv" } : {};
  const prefix = options.binary ? ["--bounding-set=-all", "--inh-caps=-all", CROFT] : [];
  const croft = (args, exit) => project.croft([...prefix, ...args], exit, options);
  try {
    expect((await croft(["query", "FROM labels"], 0)).data.rowCount).toBe(2);
    expect((await croft(["status"], 0)).data.assets.map((a) => a.stale)).toEqual([false, true]);
    (await croft(["run"], 1)).problem("IO_ERROR");
    expect((await croft(["delete", "labels"], 1)).token).toBeUndefined();
  } finally {
    chmod("u+w");
  }
  expect(api.requests).toHaveLength(2);
});

test("a step whose .croft/ is removed says so, and the next run does its work", async () => {
  const slow = gate();
  const { project, api } = paidProject(1, () => slow.opened.then(() => "late"));
  const run = project.run([], 1);
  await until(() => api.active === 1);
  project.remove(".croft");
  slow.open();
  expect((await run).problem("IO_ERROR").message).toContain(".croft/");
  expect((await project.run()).built).toEqual(["labels"]);
});

test("a full disk loses nothing", async () => {
  const project = new Project();
  project.items(3);
  await project.run();
  project.items(400_000, "md5(id::VARCHAR)");
  // A limit on the size of files fails writes as a full disk does, and needs no privilege.
  const full = Bun.spawnSync(["sh", "-c", 'ulimit -f 4096; exec "$0" run --json', CROFT], { cwd: project.root });
  expect(JSON.parse(full.stdout.toString()).problems[0].code).toBe("DISK_FULL");
  expect(await project.value("SELECT count(*) FROM items")).toBe(3);
  expect((await project.run()).step("items").rows.total).toBe(400_000);
});

test("what a killed run leaves is cleared away", async () => {
  const slow = gate();
  const { project, api } = paidProject(1, () => slow.opened.then(() => "late"));
  const run = project.start(["run"]);
  await until(() => api.active === 1);
  run.kill("SIGKILL");
  await run.done;
  expect(readdirSync(project.path(".croft/scratch"))).not.toEqual([]);
  slow.open();
  project.write(".croft/trash/items/.part/table.duckdb", "half");
  await project.run();
  expect(["scratch", "trash/items"].flatMap((name) => readdirSync(project.path(`.croft/${name}`)))).toEqual([]);
});

test("a long SQL step keeps no one from looking, and Ctrl-C stops it", async () => {
  const project = new Project({ concurrency: 1 });
  project.sql("brief", "SELECT 1 AS n");
  project.sql("endless", "SELECT max(hash(range)) AS n FROM brief, range(1000000000000)");
  const run = project.start(["run"]);
  await until(() => project.exists(".croft/logs/endless.log"));
  for (const args of [["status"], ["validate"], ["run", "--dry-run"]]) await project.croft(args);
  (await project.run(["--no-wait"], 4)).problem("ASSET_BUSY");
  expect(await project.value("FROM brief")).toBe(1);
  project.sql("later", "SELECT 2 AS n");
  const waiting = onTerminal(project, ["run", "later"]);
  await waiting.shows(/Waiting for another croft command/);
  run.kill("SIGINT");
  expect([(await run.done).exit, await waiting.exited]).toEqual([130, 0]);
  expect(waiting.text.match(/Waiting/g)).toHaveLength(1);
});

test("a database that is cut short is called that", async () => {
  const project = new Project();
  project.items(100_000, "md5(id::VARCHAR)");
  await project.run();
  const whole = readFileSync(project.path("warehouse.duckdb"));
  for (const length of [whole.length / 2, 5000]) {
    project.write("warehouse.duckdb", whole.subarray(0, length));
    const problem = (await project.croft(["query", "SELECT max(v) FROM items"], 1)).problem("DB_UNREADABLE");
    expect(problem.message).toContain("warehouse.duckdb is cut short");
  }
});

test("a lock that cannot be taken stops its step before it spends", async () => {
  const { project, api } = paidProject(2);
  project.write(".croft/locks/labels.asset/in the way", "");
  expect((await project.run([], 1)).problem("IO_ERROR")).toMatchObject({ asset: "labels" });
  expect(api.requests).toEqual([]);
});

test("memory and the file do not grow with the tables that a run updates", async () => {
  const project = new Project({ memoryLimit: "48MB" });
  for (let n = 0; n < 220; n++) project.sql(`t${n}`, "-- key: id\nSELECT id, v + 1 AS v FROM items");
  project.items(100);
  await project.run();
  const built = lstatSync(project.path("warehouse.duckdb")).size;
  project.items(100, "id + 1");
  expect((await project.run()).built).toHaveLength(221);
  // Each table has a block, and now another for its change log.
  expect(lstatSync(project.path("warehouse.duckdb")).size).toBeLessThan(built * 2.5);
});
