// Readers beside writers: `croft query`, the server's replicas, and the read copy.
import { expect, test } from "bun:test";
import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { chance, Project, until, useHarness } from "./harness.ts";
import { changeElsewhere, openElsewhere } from "./other_program.ts";
import { hasOpen } from "./processes.ts";
import { ENDLESS, serve } from "./server.ts";

useHarness();

const COPY = "warehouse.read.duckdb";
const holds = (query, value) => `SELECT if((${query})::VARCHAR = '${value}', 1, error('it does not hold ${value}'))`;
const openCopy = (project, sql) => openElsewhere({ path: () => project.path(COPY) }, "read_only", sql);

test("a query sees the commits before a long write, and holds up no write itself", async () => {
  const project = new Project({ concurrency: 1 });
  project.items(3);
  await project.run();
  expect([await project.value("SELECT count(*) FROM items"), project.exists(".croft/replicas")]).toEqual([3, false]);

  const query = project.start(["query", `${ENDLESS} FROM items`]);
  await until(() => hasOpen(query.pid, "warehouse.duckdb"));
  project.items(4);
  expect((await project.run()).codes).toEqual([]);
  query.kill("SIGKILL");

  // So many rows go to the file's free blocks, which only the log names.
  project.items(300_000, "hash(id)");
  project.sql("slow", `${ENDLESS}, count(*) AS items FROM items`.replace("AS n", "::INTEGER AS n"));
  const run = project.start(["run"]);
  await until(() => project.exists(".croft/logs/slow.log"));
  const sums = "SELECT count(*), bit_xor(v) = bit_xor(hash(id)) FROM items";
  expect(await project.rows(sums)).toEqual([[300_000, true]]);
  expect((await project.croft(["changes", "items"])).data).toMatchObject({ runId: "3", added: 300_000 });
  const server = await serve(project);
  expect(await server.rows(sums)).toEqual([[300_000, true]]);
  run.kill("SIGKILL");
  await run.done;
  expect(await server.rows(sums)).toEqual([[300_000, true]]);

  const slow = server.raw(server.request(`${ENDLESS} FROM items`));
  project.remove("assets/slow.sql");
  project.items(5);
  expect((await project.run()).codes).toEqual([]);
  expect([await server.value("SELECT count(*) FROM items"), slow.heard]).toEqual([5, ""]);
  slow.socket.destroy();
  await server.stop();
  expect(project.exists(".croft/replicas")).toBe(false);
});

test("through many writes, every reader sees a whole state, and the last once a run has ended", async () => {
  const random = chance(14);
  const project = new Project({ readCopy: true });
  project.sql("totals", "SELECT count(*) AS n FROM items");
  // Each edition's rows have its number, and values that can be checked.
  const state =
    "SELECT if(min(v.edition) = max(v.edition) AND bool_and(v.x = hash(id + v.edition)), max(v.edition) || ':' || count(*), 'torn') FROM items";
  const states = [];
  async function write(edition) {
    const count = random.pick([2, 3, 5000, 130_000]);
    project.items(count, `{edition: ${edition}, x: hash(id + ${edition})}`);
    states.push(`${edition}:${count}`);
    expect((await project.run()).codes).toEqual([]);
  }
  await write(0);
  const server = await serve(project);

  for (let edition = 1; edition <= 9; edition++) {
    if (edition === 4) copyFileSync(project.path("warehouse.duckdb"), project.path("backup"));
    let writing = true;
    const readers = [() => server.value(state), () => project.value(state)].map(async (read) => {
      const allowed = () => states.slice(edition - 1);
      for (; writing; await Bun.sleep(20)) {
        const seen = await read();
        expect(allowed()).toContain(seen);
      }
    });
    await write(edition).finally(() => (writing = false));
    await Promise.all(readers);
    expect(await server.value(state)).toBe(states.at(-1));
    await (await openCopy(project, holds(state, states.at(-1)))).close();

    if (edition !== 6) continue;
    copyFileSync(project.path("backup"), project.path("warehouse.duckdb"));
    states[edition] = states[3];
    expect(await server.value(state)).toBe(states[3]);
  }
  await server.stop();
});

test("the read copy follows the runs past programs that hold it, and only what changed is copied", async () => {
  const project = new Project({ readCopy: true });
  const note = "a text that stands in the file as it is";
  project.sql("still", `SELECT '${note}' AS note`);
  const grow = async (count) => {
    project.items(count);
    expect((await project.run()).codes).toEqual([]);
    return openCopy(project, holds("SELECT count(*) FROM items", count));
  };
  const first = await grow(1);
  const { ino } = statSync(project.path(COPY));
  await project.run();
  expect(statSync(project.path(COPY)).ino).toBe(ino);
  for (const count of [2, 3, 4]) await (await grow(count)).close();
  await first.run(holds(`SELECT max(note) || count(*) FROM items, still`, `${note}1`));

  // A change to a block that holds no news, made so that croft cannot notice it, outlasts an update.
  const spare = project.path(`${COPY}.spare`);
  const bytes = readFileSync(spare);
  const mark = bytes.indexOf(note);
  Bun.spawnSync(["touch", "-r", spare, project.path("then")]);
  writeFileSync(spare, bytes.fill("A", mark, mark + 1));
  Bun.spawnSync(["touch", "-r", project.path("then"), spare]);
  await (await grow(5)).close();
  expect(readFileSync(project.path(COPY)).toString("latin1", mark, mark + 6)).toBe("A text");

  // After another program's write, nothing is taken on trust.
  await changeElsewhere(project, "CREATE TABLE other AS SELECT 1");
  for (const count of [6, 7]) await (await grow(count)).close();
  await openCopy(project, holds("SELECT note FROM still, other", note));

  project.remove(COPY);
  await project.run();
  await openCopy(project, holds("SELECT count(*) FROM items", 7));
  project.write("croft.json", "{}");
  await project.run();
  expect([COPY, `${COPY}.spare`, ".croft/replicas"].map((name) => project.exists(name))).toEqual([true, false, false]);
});
