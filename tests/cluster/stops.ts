import { expect, test } from "bun:test";
import { Project, until } from "../harness.ts";
import { ENDLESS, Lake, useCluster } from "../trino.ts";

useCluster();

test("after a kill at each point between the cluster and the warehouse, the next run sets all right", async () => {
  const lake = new Lake();
  lake.remote("there", "-- key: id\nSELECT id, v FROM items");
  lake.sql("home", "SELECT max(v) AS v FROM there");
  const change = async (value) => {
    lake.items(20, `if(id = 3, ${value}, 0)`);
    await lake.run(["items", "--only"]);
  };
  await change(1);
  await lake.run();

  const log = new Project(null);
  await change(2);
  await lake.run([], 0, { env: { CROFT_FAULT_LOG: log.path("points") } });
  const points = log.read("points").trim().split("\n");
  const own = points.flatMap((point, index) => (point.includes("engine.") ? [index + 1] : []));
  expect(own).toHaveLength(6);

  for (const number of own) {
    await change(number + 2);
    const killed = await lake.plain(["run"], { env: { CROFT_FAULT: `kill:${number}` } });
    expect(killed.exit, points[number - 1]).toBe(137);
    const after = await lake.run();
    const seen = [await lake.value("SELECT v FROM home"), await lake.tables(), after.problems];
    expect(seen, points[number - 1]).toEqual([number + 2, ["items", "there"], []]);
  }
});

test("Ctrl-C, a kill and a timeout each end the query at the cluster", async () => {
  const lake = new Lake();
  lake.remote("slow", ENDLESS);
  for (const [signal, exit] of Object.entries({ SIGINT: 130, SIGKILL: 137 })) {
    const run = lake.start(["run"]);
    await until(() => lake.isStaging());
    run.kill(signal);
    expect((await run.done).exit).toBe(exit);
    await until(async () => !(await lake.isStaging()));
  }
  lake.remote("slow", `-- timeout: 10s\n${ENDLESS}`);
  (await lake.run([], 1)).problem("TIMEOUT");
  await until(async () => !(await lake.isStaging()));
  expect(await lake.tables()).toEqual([]);
});
