// Projects on the Trino cluster that scripts/cluster has started, each with schemas of its own.
import { setDefaultTimeout } from "bun:test";
import { onEnd, Project, useHarness } from "./harness.ts";

const CLUSTER = process.env.TRINO_URL;

export function useCluster() {
  useHarness();
  setDefaultTimeout(900_000);
}

/** The rows of a statement, asked of the cluster itself. */
export async function trino(sql) {
  const headers = { "X-Trino-User": "test", "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME" };
  const rows = [];
  let page = await (await fetch(`${CLUSTER}/v1/statement`, { method: "POST", headers, body: sql })).json();
  for (; ; page = await (await fetch(page.nextUri, { headers })).json()) {
    if (page.error) throw new Error(`${page.error.message} in ${sql}`);
    rows.push(...(page.data ?? []));
    if (!page.nextUri) return rows;
  }
}

export class Lake extends Project {
  schema = `s${crypto.randomUUID().slice(0, 8)}`;
  raw = `lake.${this.schema}_raw`;

  /** Each statement that croft has sent. Only the first request of one passes the proxy that notes it. */
  statements = [];

  /** The proxy answers for a cluster that has no memory for the statements that match this. */
  tooLarge = null;

  constructor(engine = {}, settings = {}) {
    super();
    const proxy = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      idleTimeout: 0,
      fetch: async (request) => {
        const body = await request.text();
        this.statements.push(body);
        const error = { message: "no memory", errorName: "CLUSTER_OUT_OF_MEMORY", errorType: "INSUFFICIENT_RESOURCES" };
        if (this.tooLarge?.test(body)) return Response.json({ id: "q", stats: { state: "FAILED" }, error });
        const headers = [...request.headers].filter(([name]) => name.startsWith("x-trino"));
        const answer = await fetch(`${CLUSTER}/v1/statement`, { method: "POST", headers, body });
        return new Response(await answer.text(), { status: answer.status });
      },
    });
    onEnd(() => void proxy.stop(true));
    this.write(".env", `LAKE=${proxy.url}\n`);
    this.configure(engine, settings);
  }

  configure(engine = {}, settings = {}) {
    const lake = { url: "$LAKE", catalog: "lake", schema: this.schema, ...engine };
    this.write("croft.json", JSON.stringify({ engines: { lake }, ...settings }));
  }

  /** An asset on the engine. `text` starts on line 2. */
  remote(name, text) {
    this.sql(name, `-- engine: lake\n${text}`);
  }

  /** Makes an Iceberg table outside the project, and returns its name. */
  async outside(name, select) {
    await trino(`CREATE SCHEMA IF NOT EXISTS ${this.raw}`);
    await trino(`CREATE TABLE ${this.raw}.${name} AS ${select}`);
    return `${this.raw}.${name}`;
  }

  /** `$.` stands for the project's schema. */
  ask(sql) {
    return trino(sql.replaceAll("$.", `lake.${this.schema}.`));
  }

  async tables(suffix = "") {
    return (await trino(`SHOW TABLES FROM lake.${this.schema}${suffix}`)).flat();
  }

  async snapshots(table) {
    return (await this.ask(`SELECT count(*) FROM $."${table}$snapshots"`))[0][0];
  }

  /** Whether the cluster is computing one of the project's tables. */
  async isStaging() {
    const own = `query LIKE 'CREATE TABLE%${this.schema}%' AND state NOT IN ('FINISHED', 'FAILED')`;
    return (await trino(`SELECT 1 FROM system.runtime.queries WHERE ${own}`)).length > 0;
  }
}

/** Takes far longer than any test. */
export const ENDLESS = "SELECT count(*) AS n FROM tpch.sf1000.lineitem WHERE length(comment) > 40";
