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

/** Builds the reports. The result adds a file with the next change. Later ids have later days. */
async function buildReports(project: Project, size: number, change: Change): Promise<() => Promise<unknown>> {
  const dated = (where: string, extra = 0) =>
    `SELECT * REPLACE (DATE '2023-01-01' + (id // 3000)::INTEGER AS sent, weight + ${extra} AS weight)
     FROM (${parcels(size + 200_000)}) WHERE ${where}`;
  const senders = "SELECT range AS id, md5(range::VARCHAR) AS name FROM range(50000)";
  await project.duckdb(
    `CREATE TABLE parcels AS ${dated(`id < ${size}`)}`,
    `CREATE TABLE senders AS ${senders}`,
    "COPY parcels TO 'files/00000.parquet'",
  );
  project.code("ingest", "parcels", 'file: "files/*.parquet", incremental: true');
  project.sql("senders", senders);
  for (const [name, [key, select]] of Object.entries(REPORTS)) project.sql(name, select, key);
  await project.build("places", { added: size });
  let trial = 0;
  return () => {
    const file = `files/${String(++trial).padStart(5, "0")}.parquet`;
    return project.duckdb(`COPY (${dated(change(size, trial), trial)}) TO '${file}'`);
  };
}

/** Merges the next change in, and times the reports alone. */
async function follow(project: Project, addFile: () => Promise<unknown>): Promise<Measurement> {
  await addFile();
  const { added, updated } = JSON.parse((await project.croft("run", "parcels", "--only")).stdout).data.steps[0].rows;
  return project.build("named", { added, updated });
}

export const followChange = (change: Change): Case["trials"] =>
  async function* (project, size) {
    const addFile = await buildReports(project, size, change);
    const rebuild = Object.entries(REPORTS).map(([name, [, sql]]) => `CREATE OR REPLACE TABLE ${name} AS ${sql}`);
    for (;;) yield { croft: await follow(project, addFile), floorSeconds: await project.duckdb(...rebuild) };
  };

export const tenfold: Case["trials"] = async function* (project, size) {
  using smaller = new Project();
  const addFile = await buildReports(project, size, recent);
  const addToSmaller = await buildReports(smaller, Math.ceil(size / 10), recent);
  for (;;) yield { croft: await follow(project, addFile), floorSeconds: (await follow(smaller, addToSmaller)).seconds };
};

/** The last twentieth of many runs against the first, each with its ingest. */
export const manyRuns: Case["trials"] = async function* (project, count) {
  const addFile = await buildReports(project, 500_000, recent);
  const mebibytes = () => Math.round(Bun.file(`${project.root}/warehouse.duckdb`).size / 2 ** 20);
  const before = mebibytes();
  const runs: Measurement[] = [];
  while (runs.length < count) {
    await addFile();
    runs.push(await project.build("named", { added: 100, updated: 20 }));
  }
  const middle = (some: Measurement[]) => some.sort((a, b) => a.seconds - b.seconds)[some.length >> 1];
  const part = Math.ceil(count / 20);
  yield {
    croft: middle(runs.slice(-part)),
    floorSeconds: middle(runs.slice(0, part)).seconds,
    remark: `the file grew from ${before} to ${mebibytes()} MiB, and the table by ${100 * count} rows.`,
  };
};
