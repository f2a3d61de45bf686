// The fault sweep: a command dies, or meets a full disk, at its Nth fault point (src/base/fault.h). A sample
// runs with the other tests, and every point with CROFT_SWEEP=all. The sample is another for each commit, and
// CROFT_SWEEP_SEED repeats one.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { CHECKOUT, chance, mockApi, Project, until, useHarness } from "./harness.ts";
import { openElsewhere } from "./other_program.ts";
import { confirmed } from "./paid_project.ts";
import { at, fakeCrontab, fetching, refusal, ScheduledProject } from "./scheduled_project.ts";
import { sqliteIn } from "./servers.ts";
import { jobProject, on } from "./spending_project.ts";
import { unzip } from "./workbooks.ts";

useHarness();

const binary = resolve(process.env.CROFT_CHECKED ?? `${CHECKOUT}/build-checked/bin/croft`);
const ALL = process.env.CROFT_SWEEP === "all";
const SAMPLED = 2;
const HOURS_MS = 4 * 3_600_000;

/** The commit's short hash. A tree without git has one seed. */
const commit = () => spawnSync("git", ["rev-parse", "--short=8", "HEAD"], { cwd: CHECKOUT, encoding: "utf8" }).stdout;
const SEED = process.env.CROFT_SWEEP_SEED || commit()?.trim() || "0";
if (!ALL) console.log(`The sweep's sample is that of CROFT_SWEEP_SEED=${SEED}`);

/** One asset of each kind. Steps run one at a time, so that fault points keep their order. */
function world() {
  const project = new Project({ concurrency: 1, incrementalSql: "always" });
  const remote = { edition: "a", events: [1, 2].map((id) => ({ id, at: id })) };
  const api = mockApi(({ path, query, body }) =>
    path === "/events"
      ? remote.events.filter((e) => e.at > (query.since ?? 0))
      : { label: `${remote.edition} ${body.text}` },
  );
  project.write("files/1.csv", "id,text\n1,red fox\n2,old grey owl\n");
  project.ingest("notes", 'file: "files/*.csv", key: "id", incremental: true');
  project.sql("versions", "SELECT id, count(*) AS n, count(_valid_to) AS ended FROM texts_history GROUP BY id");
  // An append shows at once if the cursor and the rows part ways.
  project.ingest(
    "events",
    `incremental: "at", write: "append",
    async *rows({ http, since }) { yield (await http.get("${api.url}/events", { query: { since } })).json(); }`,
  );
  project.sql("texts", "-- key: id\n-- history: true\nSELECT id, text FROM notes");
  project.transform(
    "labels",
    `inputs: ["texts"], key: "id", incremental: true, async *rows({ newRows, http }) {
      for await (const { id, text } of newRows("texts")) yield { id, ...(await http.post("${api.url}/label", { text })).json() };
    }`,
  );
  project.transform(
    "words",
    `inputs: ["texts"], key: ["id", "n"], incremental: true, prune: true,
    each: ({ id, text }) => text.split(" ").map((word, n) => ({ id, n, word }))`,
  );
  project.transform(
    "word_count",
    'inputs: ["words"], async *rows({ query }) { yield await query("SELECT count(*) AS n FROM words"); }',
  );
  const change = () => {
    project.write("files/1.csv", "id,text\n1,red fox\n2,owl\n");
    project.write("files/2.csv", "id,text\n3,new hen\n");
    remote.events.push({ id: 3, at: 3 });
  };
  return { project, api, remote, change };
}

/** {table: its rows}, once `status` has been compared with them. */
async function tablesOf(project) {
  const status = await project.croft(["status"]);
  expect(status.codes).not.toContain("OUT_OF_BAND_CHANGE");
  expect(status.data.assets.map((asset) => asset.status)).not.toContain("running");
  const built = status.data.assets.filter((asset) => asset.lastSuccessAt);
  const selects = built.map(
    ({ asset }) =>
      `SELECT '${asset}' AS name, list_sort(list(r::VARCHAR)) AS rows FROM (SELECT * EXCLUDE (_loaded_at) FROM ${asset}) AS r`,
  );
  const tables = Object.fromEntries(built.length ? await project.rows(selects.join(" UNION ALL ")) : []);
  for (const { asset, rows } of built) expect(tables[asset].length, asset).toBe(rows);
  return tables;
}

/** The faults to try at these points: all, or a sample. */
function faultsAt(points, name) {
  const faults = points.flatMap((_, i) => ["kill", "io"].map((mode) => ({ mode, number: i + 1 })));
  const random = chance(Bun.hash(`${SEED} ${name}`));
  return ALL ? faults : Array.from({ length: SAMPLED }, () => random.pick(faults));
}

/** Runs a command of the checked build with a fault, or with none. */
async function withFault(project, args, fault, env = {}) {
  const log = new Project(null);
  const faults = { CROFT_FAULT_LOG: log.path("points"), ...(fault && { CROFT_FAULT: fault }) };
  const done = await project.plain([...args, "--json"], { binary, env: { ...env, ...faults } });
  return { done, points: log.exists("points") ? log.read("points").trim().split("\n") : [] };
}

const asking = (args) => async (project) => ["confirm", (await project.croft(args, 5)).token];

// `undone` says that the command may not have happened at all, which a plain run then does not make up for.
const SCENARIOS = {
  "a first build": { prepare() {}, command: () => ["run"] },
  "an update": {
    async prepare({ project, change }) {
      await project.run();
      change();
    },
    command: () => ["run"],
  },
  "a swap past a reader": {
    async prepare({ project }) {
      await project.run();
      project.edit("assets/texts.sql", "FROM notes", "FROM notes WHERE id > 1");
    },
    async command(project) {
      await openElsewhere(project, "read_only");
      return ["run", "texts", "--only", "--no-wait"];
    },
    recovery: ["--no-wait"],
  },
  "a rebuild": {
    async prepare({ project, remote }) {
      await project.run();
      remote.edition = "b";
    },
    command: asking(["run", "labels", "--rebuild"]),
    undone: true,
  },
  "an ingest's rebuild": {
    async prepare({ project, remote }) {
      await project.run();
      remote.events.shift();
    },
    command: asking(["run", "events", "--rebuild"]),
    undone: true,
  },
  "a delete": { prepare: ({ project }) => project.run(), command: asking(["delete", "words"]), undone: true },
  "a restore": {
    async prepare({ project, remote }) {
      await project.run();
      remote.edition = "b";
      await confirmed(project, ["run", "labels", "--rebuild"]);
    },
    command: asking(["restore", "labels"]),
    undone: true,
  },
  "an undo": {
    async prepare({ project, change, remote }) {
      await project.run();
      change();
      await project.run();
      project.write("files/1.csv", "id,text\n1,red fox\n2,old grey owl\n");
      project.remove("files/2.csv");
      remote.events.pop();
    },
    command: asking(["undo", "2"]),
    undone: true,
    sourcesMoved: true,
  },
  "a delete of rows": {
    prepare: ({ project }) => project.run(),
    command: asking(["delete", "notes", "--where", "id = 2"]),
    undone: true,
  },
  "a change too large for the log": {
    async prepare({ project }) {
      const lines = (value) => Array.from({ length: 10_001 }, (_, id) => `${id},${value}\n`).join("");
      project.write("files/many/rows.csv", `id,v\n${lines(1)}`);
      project.ingest("many", 'file: "files/many/rows.csv", key: "id"');
      await project.run();
      project.write("files/many/rows.csv", `id,v\n${lines(2)}`);
    },
    command: () => ["run", "many"],
  },
  "a rename": { prepare: ({ project }) => project.run(), command: () => ["rename", "labels", "tags"], undone: true },
};

test.each(Object.keys(SCENARIOS))(
  "every fault in %s leaves whole tables, and a run makes up for it",
  async (name) => {
    const scenario = SCENARIOS[name];
    const stage = world();
    await scenario.prepare(stage);

    /** Runs the command in a copy of the prepared project, and then a plain run. */
    async function attempt(fault) {
      const project = new Project(null);
      cpSync(stage.project.root, project.root, { recursive: true });
      await project.croft(["status"]);
      stage.api.requests.length = 0;
      const { done, points } = await withFault(project, await scenario.command(project), fault);
      const after = await tablesOf(project);
      const recovery = await project.run(scenario.recovery ?? [], 0, { binary });
      expect(recovery.codes.filter((code) => code !== "READER_LEFT_BEHIND")).toEqual([]);
      expect(readdirSync(project.path(".croft/scratch"))).toEqual([]);
      expect(readdirSync(project.root).filter((file) => /\.(croft-draft|wal)$/.test(file))).toEqual([]);
      const bought = stage.api.requests.filter(({ path }) => path === "/label").map(({ body }) => body.text);
      const trashed = (await project.croft(["restore"])).data.trash.length;
      return { points, done, after, settled: await tablesOf(project), bought, trashed };
    }

    /** What the plain run leaves where the command has not happened. */
    async function withoutCommand() {
      const project = new Project(null);
      cpSync(stage.project.root, project.root, { recursive: true });
      const run = await project.run(scenario.recovery ?? [], 0, { binary });
      return { settled: await tablesOf(project), requests: run.step("labels").requests };
    }

    const before = await tablesOf(stage.project);
    const untouched = scenario.sourcesMoved ? await withoutCommand() : { settled: before };
    const clean = await attempt();
    expect(clean.done.exit, clean.done.stdout).toBe(0);

    for (const { mode, number } of faultsAt(clean.points, name)) {
      const { points, done, after, settled, bought, trashed } = await attempt(`${mode}:${number}`);
      // A file's hash is noted only once it is some seconds old, so a run may have one point more or fewer.
      const point = points[number - 1];
      if (!point) continue;
      const where = `${mode} at point ${number} (${point}), seed ${SEED}\n${done.stdout}${done.stderr}`;
      expect(mode === "kill" ? [137] : [0, 1], where).toContain(done.exit);
      if (done.exit === 1) expect(done.stdout, where).toMatch(/DISK_FULL|is the disk full/);

      for (const table of new Set([...Object.keys(before), ...Object.keys(after)]))
        expect([before[table], clean.after[table]], `${table}: ${where}`).toContainEqual(after[table]);
      expect(
        scenario.undone && done.exit !== 0 ? [clean.settled, untouched.settled] : [clean.settled],
        where,
      ).toContainEqual(settled);
      if (!Bun.deepEquals(after, before)) expect(trashed, where).toBe(clean.trashed);
      // Only the answer that was on its way or being saved can be bought again. A request is counted as it leaves.
      expect(bought.length - new Set(bought).size, where).toBeLessThanOrEqual(/^(response|spend)/.test(point) ? 1 : 0);
      const needed = Bun.deepEquals(settled, clean.settled) ? 0 : (untouched.requests ?? 0);
      expect(new Set(bought).size, where).toBeLessThanOrEqual(clean.bought.length + needed);
    }
    if (ALL) console.log(`${name}: ${clean.points.length} fault points, each as a kill and as a full disk`);
  },
  HOURS_MS,
);

test(
  "after any fault in a run or a query that makes a replica, readers see whole tables",
  async () => {
    const project = new Project({ readCopy: true, concurrency: 1 });
    let count = 1;
    project.items(count);
    await project.run();
    const copyHas = async (...counts) => {
      const whole = `SELECT if(count(*) IN (${counts}) AND max(v) + 1 = count(*), 1, error('torn')) FROM items`;
      await (await openElsewhere({ path: () => project.path("warehouse.read.duckdb") }, "read_only", whole)).close();
    };
    async function update(fault) {
      project.items(++count);
      const { done, points } = await withFault(project, ["run"], fault);
      if (fault?.startsWith("io") && points[Number(fault.slice(3)) - 1]?.startsWith("replica"))
        expect(done.exit, done.stdout).toBe(0);
      await copyHas(count - 1, count);
      await project.run([], 0, { binary });
      await copyHas(count);
      return points;
    }
    for (const { mode, number } of faultsAt(await update(), "read copy")) await update(`${mode}:${number}`);

    project.sql("slow", "SELECT sleep_ms(600000)::INTEGER AS n FROM items");
    project.start(["run"]);
    await until(() => project.exists("warehouse.duckdb") && project.exists(".croft/logs/slow.log"));
    await until(async () => (await withFault(project, ["query", "FROM items"])).points.includes("replica.header"));
    for (const number of ALL ? [1, 2, 3] : [2]) {
      project.remove(".croft/replicas");
      expect((await withFault(project, ["query", "FROM items"], `kill:${number}`)).done.exit).toBe(137);
      expect(await project.value("SELECT count(*) FROM items")).toBe(count);
    }
  },
  HOURS_MS,
);

test(
  "after any fault in a publish, its copy is whole and the next run brings it level",
  async () => {
    const stage = new Project({ concurrency: 1 });
    stage.items(2);
    for (const ending of ["csv", "xlsx"]) stage.publish(ending, `input: "items", file: "exports/items.${ending}"`);
    await stage.run();
    stage.items(3);
    await stage.run(["items", "--only"]);
    const copiesOf = (project) => [project.read("exports/items.csv"), unzip(project.path("exports/items.xlsx"))];

    async function attempt(fault) {
      const project = new Project(null);
      cpSync(stage.root, project.root, { recursive: true });
      const { points } = await withFault(project, ["run"], fault);
      const after = copiesOf(project);
      await project.run([], 0, { binary });
      expect(readdirSync(project.path("exports")).sort(), fault).toEqual(["items.csv", "items.xlsx"]);
      expect((await project.croft(["status"])).data.healthy, fault).toBe(true);
      return { points, after, settled: copiesOf(project) };
    }
    const clean = await attempt();
    expect(clean.after[0]).toBe("id,v\n0,0\n1,1\n2,2\n");
    for (const { mode, number } of faultsAt(clean.points, "publish")) {
      const { after, settled } = await attempt(`${mode}:${number}`);
      const where = `${mode} at point ${number}, seed ${SEED}`;
      for (const [i, copy] of after.entries()) expect([copiesOf(stage)[i], clean.after[i]], where).toContainEqual(copy);
      expect(settled, where).toEqual(clean.after);
    }
  },
  HOURS_MS,
);

test(
  "after any fault in a scheduled run, later ones make up for it and the alert is not lost",
  async () => {
    const stage = await ScheduledProject.ran();
    stage.ingest("denied", `schedule: "hourly", ${fetching(`${stage.api.url}/denied`)}`);
    stage.write("croft.json", JSON.stringify({ notify: { webhook: "$ALERTS" }, concurrency: 1 }));
    await stage.run([], 0, at("10:06"));
    stage.answer = ({ path }) => (path === "/denied" ? refusal(401)() : [{ id: 1 }, { id: 2 }]);

    async function attempt(fault) {
      const project = new Project(null);
      cpSync(stage.root, project.root, { recursive: true });
      await project.croft(["status"], 0, { binary });
      stage.hook.requests.length = 0;
      const { done, points } = await withFault(project, ["run", "--due"], fault, at("11:00").env);
      const where = `${fault} of ${points}, seed ${SEED}\n${done.stdout}${done.stderr}`;
      // A full disk is no failure that may pass, and so waits for the next firing.
      await project.run(["--due"], null, { binary, ...at(fault?.startsWith("io") ? "12:00" : "11:01") });
      expect(await project.value("FROM totals"), where).toBe(2);
      const told = stage.hook.requests.filter(({ body }) => body.text.includes("denied is failing"));
      expect(new Set(told.map(({ headers }) => headers["idempotency-key"])).size, where).toBe(1);
      return points;
    }
    for (const { mode, number } of faultsAt(await attempt(), "due")) await attempt(`${mode}:${number}`);
  },
  HOURS_MS,
);

test(
  "after any fault in a long fetch or in a send to a database, a run loses and doubles no row",
  async () => {
    // Newest first, so that a cursor which moved early would pass over the later pages.
    const events = [1];
    const api = mockApi(({ query }) =>
      events
        .filter((id) => id > Number(query.since ?? 0))
        .slice(query.page, Number(query.page) + 1)
        .map((id) => ({ id })),
    );
    const stage = new Project({ concurrency: 1 });
    stage.ingest(
      "events",
      `key: "id", incremental: "id", async *rows({ http, since, resume, checkpoint }) {
        for (let page = resume ?? 0; ; page++) {
          const rows = (await http.get("${api.url}", { query: { since, page } })).json();
          if (!rows.length) return;
          yield rows;
          await checkpoint(page + 1);
        }
      }`,
    );
    stage.sql("keyless", "SELECT id FROM events");
    stage.publish("out", 'input: "keyless", database: "files/app.db", table: "copy"');
    await stage.run();
    events.unshift(4, 3, 2);

    async function attempt(fault) {
      const project = new Project(null);
      cpSync(stage.root, project.root, { recursive: true });
      await project.croft(["status"], 0, { binary });
      api.requests.length = 0;
      const { done, points } = await withFault(project, ["run"], fault);
      const where = `${fault} of ${points}, seed ${SEED}\n${done.stdout}${done.stderr}`;
      const copy = () => sqliteIn(project).run("SELECT id FROM copy ORDER BY id").join();
      expect(["1", "1,2,3,4"], where).toContain(copy());
      await project.run([], 0, { binary });
      expect(copy(), where).toBe("1,2,3,4");
      expect(api.requests.length, where).toBeLessThanOrEqual(5);
      return points;
    }
    for (const { mode, number } of faultsAt(await attempt(), "checkpoints")) await attempt(`${mode}:${number}`);
  },
  HOURS_MS,
);

test("after any fault in `schedule on` or `off`, the crontab is whole and `off` clears it", async () => {
  const crontab = fakeCrontab();
  const project = new Project();
  const others = "0 3 * * * backup\n";
  crontab.write("table", others);
  async function attempt(action, fault) {
    if (action === "off") await project.croft(["schedule", "on"], 0, { env: crontab.env });
    const { points } = await withFault(project, ["schedule", action], fault, crontab.env);
    expect(crontab.read("table"), fault).toMatch(/^0 3 \* \* \* backup\n(.* # croft \w+\n)?$/);
    expect((await project.croft(["schedule", "off"], 0, { env: crontab.env })).data.state).toBe("off");
    expect(crontab.read("table"), fault).toBe(others);
    return points;
  }
  for (const action of ["on", "off"])
    for (const { mode, number } of faultsAt(await attempt(action), action)) await attempt(action, `${mode}:${number}`);
});

test(
  "after any fault no job is started twice, beyond a request in flight, and a budget is not passed",
  async () => {
    const BUDGET = 12;
    async function attempt(stage, fault) {
      const { project, jobs } = jobProject(12, `budget: { requests: ${BUDGET}, per: "day" },`);
      const finish = () => jobs.map((job) => Object.assign(job, { done: true }));
      await project.run(["items", "--only"], 0, { binary });
      if (stage === "collecting") await project.run([], 0, { binary, ...on("01T09") }).then(finish);
      const { done, points } = await withFault(project, ["run"], fault, on("01T10").env);
      const point = points[fault?.split(":")[1] - 1];
      const where = `${fault} (${point}) while ${stage}, seed ${SEED}\n${done.stdout}${done.stderr}`;
      for (const time of ["01T11", "01T12"]) await project.run([], 0, { binary, ...on(time) }).then(finish);
      expect(await project.value("SELECT count(*) FROM t"), where).toBe(12);
      // The answer to a job's start may be lost between its arrival and its saving.
      expect(jobs.length, where).toBeLessThanOrEqual(/^(response\.save|spend\.add)$/.test(point) ? 3 : 2);
      const { spend } = (await project.croft(["describe", "t"], 0, on("01T12"))).data;
      expect(spend.today.requests, where).toBeWithin(project.api.requests.length, BUDGET + 1);
      return points;
    }
    for (const stage of ["starting", "collecting"])
      for (const { mode, number } of faultsAt(await attempt(stage), stage)) await attempt(stage, `${mode}:${number}`);
  },
  HOURS_MS,
);

test("after any fault in a clone, the environment has its old tables or the new ones", async () => {
  const DEV = ["--env", "dev"];
  const stage = new Project({ environments: { dev: {} } });
  stage.items(2);
  await stage.run(DEV);
  stage.items(3);
  await stage.run();

  async function attempt(fault) {
    const project = new Project(null);
    cpSync(stage.root, project.root, { recursive: true });
    const { done, points } = await withFault(project, [...DEV, "clone"], fault);
    const where = `${fault} of ${points}\n${done.stdout}${done.stderr}`;
    const counts = async () => [
      (await project.rows("SELECT count(*) FROM items", ...DEV))[0][0],
      (await project.croft([...DEV, "status"])).data.assets[0].rows,
    ];
    expect(await counts(), where).toEqual(done.exit === 0 ? [3, 3] : [2, 2]);
    await project.croft([...DEV, "clone"], 0, { binary });
    expect([await counts(), await project.value("SELECT count(*) FROM items")], where).toEqual([[3, 3], 3]);
    expect(
      readdirSync(project.root).filter((file) => /croft-(draft|tmp)|\.wal$/.test(file)),
      where,
    ).toEqual([]);
    return points;
  }
  const points = await attempt();
  const installing = { mode: "kill", number: points.indexOf("clone.install") + 1 };
  expect(installing.number).toBeGreaterThan(0);
  for (const { mode, number } of [installing, ...faultsAt(points, "clone")]) await attempt(`${mode}:${number}`);
});
