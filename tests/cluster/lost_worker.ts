import { expect, test } from "bun:test";
import { until } from "../harness.ts";
import { ENDLESS, Lake, trino, useCluster } from "../trino.ts";

useCluster();

test("a lost worker fails the step, for a reason that may pass", async () => {
  const lake = new Lake();
  lake.remote("slow", ENDLESS);
  const running = lake.run([], 1);
  const tasks = `SELECT 1 FROM system.runtime.tasks JOIN system.runtime.queries USING (query_id)
    WHERE node_id = 'worker' AND query LIKE 'CREATE TABLE%${lake.schema}%'`;
  await until(async () => (await trino(tasks)).length > 0);
  process.kill(Number(process.env.TRINO_WORKER_PID), "SIGKILL");
  const problem = (await running).problem("ENGINE_UNAVAILABLE");
  expect(problem).toMatchObject({ asset: "slow", effect: "No table was written.", details: { transient: true } });
});
