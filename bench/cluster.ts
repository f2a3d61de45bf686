// A first build on a Trino cluster, which scripts/cluster starts.
import type { Trial } from "./case.ts";
import type { Project } from "./project.ts";

/** Each has a key and a check, which the floor goes without. */
const PIPELINE = {
  order_totals: {
    key: "orderkey",
    select: `SELECT o.orderkey, o.custkey, o.orderdate, count(*) AS lines,
      sum(CAST(l.extendedprice AS DECIMAL(12,2)) * (1 - CAST(l.discount AS DECIMAL(3,2)))) AS revenue
      FROM tpch.sf1.orders o JOIN tpch.sf1.lineitem l ON l.orderkey = o.orderkey GROUP BY 1, 2, 3`,
  },
  nation_years: {
    key: "nation, year",
    select: `SELECT n.name AS nation, year(t.orderdate) AS year, sum(t.revenue) AS revenue FROM order_totals t
      JOIN tpch.sf1.customer c ON c.custkey = t.custkey JOIN tpch.sf1.nation n ON n.nationkey = c.nationkey GROUP BY 1, 2`,
  },
};

const WARMING_ROUNDS = 2;

interface Page {
  nextUri?: string;
  data?: unknown[][];
  error?: { message: string };
}

async function trino(url: string, schema: string, sql: string): Promise<unknown[][]> {
  const headers = { "X-Trino-User": "bench", "X-Trino-Catalog": "lake", "X-Trino-Schema": schema };
  const rows: unknown[][] = [];
  for (let response = await fetch(`${url}/v1/statement`, { method: "POST", headers, body: sql }); ; ) {
    const page = (await response.json()) as Page;
    if (page.error) throw new Error(page.error.message);
    rows.push(...(page.data ?? []));
    if (!page.nextUri) return rows;
    response = await fetch(page.nextUri, { headers });
  }
}

/** Returns the seconds that CREATE TABLE AS takes for the pipeline. */
async function buildPlainly(url: string, schema: string): Promise<number> {
  await trino(url, schema, `CREATE SCHEMA ${schema}`);
  const started = performance.now();
  for (const [name, { select }] of Object.entries(PIPELINE))
    await trino(url, schema, `CREATE TABLE ${name} AS ${select}`);
  return (performance.now() - started) / 1000;
}

async function requireSameRows(url: string, schema: string, plain: string): Promise<void> {
  for (const name of Object.keys(PIPELINE)) {
    const columns = (await trino(url, plain, `DESCRIBE ${name}`)).map(([column]) => column).join(", ");
    const digest = `SELECT count(*), checksum(ROW(${columns})) FROM ${name}`;
    if (!Bun.deepEquals(await trino(url, schema, digest), await trino(url, plain, digest)))
      throw new Error(`${name} differs from the same SQL run directly`);
  }
}

export async function* firstBuildOnCluster(project: Project): AsyncGenerator<Trial> {
  const url = process.env.TRINO_URL;
  if (!url) throw new Error("it needs a cluster: scripts/cluster make bench BENCH=cluster");
  for (const [name, { key, select }] of Object.entries(PIPELINE))
    project.sql(name, `-- engine: lake\n-- check: revenue > 0\n${select}`, key);
  for (let round = 0; ; round++) {
    const schema = `bench_${Date.now()}`;
    project.forget();
    project.configure({ engines: { lake: { url, catalog: "lake", schema } } });
    // The JVMs keep getting faster, so each side goes first in turn.
    const early = round % 2 ? await buildPlainly(url, `${schema}_plain`) : undefined;
    const croft = await project.build("order_totals", { added: 1_500_000 });
    const floorSeconds = early ?? (await buildPlainly(url, `${schema}_plain`));
    await requireSameRows(url, schema, `${schema}_plain`);
    if (round >= WARMING_ROUNDS) yield { croft, floorSeconds };
  }
}
