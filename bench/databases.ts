// Loading from PostgreSQL and publishing to it, with the tests' server on loopback.
import { join } from "node:path";
import type { Trial } from "./case.ts";
import type { Project } from "./project.ts";
import { keyedTable, parcels } from "./tables.ts";

interface Database extends AsyncDisposable {
  run(sql: string): string[];
}

/** Gives the project the secret DB. The tests have no types, so they are imported out of the compiler's sight. */
async function startPostgres(project: Project): Promise<Database> {
  const server = await (await import(join(import.meta.dir, "../tests/servers.ts"))).Postgres.start();
  const { url, run } = server.database();
  project.write(".env", `DB=${url()}\n`);
  return { run, [Symbol.asyncDispose]: () => server.stop() };
}

export const postgres = (memoryLimit?: string) =>
  async function* (project: Project, size: number): AsyncGenerator<Trial> {
    await using database = await startPostgres(project);
    database.run(`CREATE TABLE parcels AS SELECT n::bigint AS id, (n * 37 % 40000 / 100.0)::numeric(12,2) AS weight,
      md5(n::text) AS label, date '2023-01-01' + n % 1000 AS sent, timestamptz '2023-01-01' + n * interval '0.7 s' AS scanned
      FROM generate_series(1, ${size}) AS n; ALTER TABLE parcels ADD PRIMARY KEY (id); VACUUM ANALYZE parcels`);
    project.configure({ memoryLimit });
    project.code("ingest", "parcels", 'database: "$DB", table: "parcels"');
    for (;;) {
      project.forget();
      const croft = await project.build("parcels", { added: size });
      const start = performance.now();
      database.run(`\\copy parcels TO '${project.root}/files/parcels.csv' CSV HEADER`);
      const copySeconds = (performance.now() - start) / 1000;
      yield {
        croft,
        floorSeconds: copySeconds + (await project.duckdb(...keyedTable("parcels", "FROM 'files/parcels.csv'"))),
      };
    }
  };

export async function* publishChanges(project: Project, size: number): AsyncGenerator<Trial> {
  await using _ = await startPostgres(project);
  const step = Math.ceil(size / 100);
  project.sql("parcels", parcels(size));
  project.write(
    "assets/copy.ts",
    `import { publish } from "@zabaca/croft";
     export default publish({ input: "parcels", database: "$DB", table: "parcels" });`,
  );
  await project.build("copy", { added: size });
  for (let trial = 1; ; trial++) {
    project.sql(
      "parcels",
      `SELECT * REPLACE (weight + if(id % ${step} = 0, ${trial}, 0) AS weight) FROM (${parcels(size)})`,
    );
    await project.croft("run", "parcels", "--only");
    yield { croft: await project.build("copy", { updated: Math.ceil(size / step) }) };
  }
}
