// Five SQL assets that follow a small change to a large table.
import type { Case } from "./case.ts";
import type { Measurement } from "./measure.ts";
import { Project } from "./project.ts";
import { parcels } from "./tables.ts";

/** By name: a key and a SELECT, one of each common shape. */
const REPORTS = {
  heavy: ["id", "SELECT id, sender, sent, weight, upper(label) AS label FROM parcels WHERE weight > 250"],
  named: ["id", "SELECT p.id, p.sent, p.weight, s.name FROM parcels p JOIN senders s ON s.id = p.sender"],
  days: [
    "sent, route",
    "SELECT sent, route, count(DISTINCT sender) AS n, median(weight) AS mid FROM parcels GROUP BY ALL",
  ],
  totals: ["sender", "SELECT sender, count(*) AS n, max(weight) AS most FROM parcels GROUP BY ALL"],
  places: ["id", "SELECT id, row_number() OVER (PARTITION BY sender ORDER BY id) AS place FROM parcels"],
};

/** The condition for the parcels that change in a trial. */
type Change = (size: number, trial: number) => string;

export const recent: Change = (size, trial) => `id >= ${size + 100 * trial - 120} AND id < ${size + 100 * trial}`;
export const scattered: Change = (size, trial) => `id % ${Math.ceil(size / 300)} = ${trial} AND id < ${size}`;

/** Builds the reports. The result merges the next change in, and times the reports. Later ids have later days. */
async function buildReports(project: Project, size: number, change: Change): Promise<() => Promise<Measurement>> {
  const dated = (where: string, extra = 0) =>
    `SELECT * REPLACE (DATE '2023-01-01' + (id // 3000)::INTEGER AS sent, weight + ${extra} AS weight)
     FROM (${parcels(size + 10_000)}) WHERE ${where}`;
  const senders = "SELECT range AS id, md5(range::VARCHAR) AS name FROM range(50000)";
  await project.duckdb(
    `CREATE TABLE parcels AS ${dated(`id < ${size}`)}`,
    `CREATE TABLE senders AS ${senders}`,
    "COPY parcels TO 'files/0.parquet'",
  );
  project.code("ingest", "parcels", 'file: "files/*.parquet", incremental: true');
  project.sql("senders", senders);
  for (const [name, [key, select]] of Object.entries(REPORTS)) project.sql(name, select, key);
  await project.build("places", { added: size });
  let trial = 0;
  return async () => {
    trial++;
    await project.duckdb(`COPY (${dated(change(size, trial), trial)}) TO 'files/${trial}.parquet'`);
    const { added, updated } = JSON.parse((await project.croft("run", "parcels", "--only")).stdout).data.steps[0].rows;
    return project.build("named", { added, updated });
  };
}

export const followChange = (change: Change): Case["trials"] =>
  async function* (project, size) {
    const follow = await buildReports(project, size, change);
    const rebuild = Object.entries(REPORTS).map(([name, [, sql]]) => `CREATE OR REPLACE TABLE ${name} AS ${sql}`);
    for (;;) yield { croft: await follow(), floorSeconds: await project.duckdb(...rebuild) };
  };

export const tenfold: Case["trials"] = async function* (project, size) {
  using smaller = new Project();
  const follow = await buildReports(project, size, recent);
  const followTenth = await buildReports(smaller, Math.ceil(size / 10), recent);
  for (;;) yield { croft: await follow(), floorSeconds: (await followTenth()).seconds };
};
