// What is measured. A floor is the same work written by hand for the same DuckDB and Bun: it checks the key, and
// keeps no state, finds no difference and survives no crash.

import type { Case } from "./case.ts";
import { followChange, manyRuns, recent, scattered, tenfold } from "./changes.ts";
import { sqlTests, validateCold, validateEdited } from "./checking.ts";
import { firstBuildOnCluster } from "./cluster.ts";
import { postgres, publishChanges } from "./databases.ts";
import type { Measurement } from "./measure.ts";
import { firstView } from "./page.ts";
import type { Project } from "./project.ts";
import { load, pointQueries, readCopy } from "./serving.ts";
import { keyedTable, parcels, writeTree } from "./tables.ts";

const LATENCY_MS = 200;
const CALLS_AT_ONCE = 32;

/** The per-row work, as source text. */
const PRICE = `(parcel) => ({
  id: parcel.id, heavy: parcel.weight > 1000, price: parcel.weight * 1.5 + 4, bay: parcel.route + parcel.label[0] })`;

function writePrices(project: Project, options = ""): void {
  project.code(
    "transform",
    "prices",
    `inputs: ["parcels"], incremental: true, ${options}
     async *rows({ newRows }) {
       const price = ${PRICE};
       for await (const parcel of newRows("parcels")) yield price(parcel);
     }`,
  );
}

/** The first run of the per-row transform, over an input that is already built. */
async function buildPrices(project: Project, count: number, options = ""): Promise<Measurement> {
  project.forget();
  project.sql("parcels", parcels(count));
  writePrices(project, options);
  await project.build("parcels", { added: count }, "parcels", "--only");
  return project.build("prices", { added: count });
}

async function writeCsv(project: Project, count: number): Promise<void> {
  await project.duckdb(`COPY (${parcels(count)}) TO 'files/parcels.csv'`);
  project.code("ingest", "parcels", 'file: "files/parcels.csv"');
}

/** An API on loopback that answers each request after a delay. */
function slowApi(delayMs: number) {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => Bun.sleep(delayMs).then(() => Response.json({ id: 1, verdict: "fragile" })),
  });
}

/** A command on a project that is up to date. */
const settled = (command: string): Case["trials"] =>
  async function* (project, size) {
    writeTree(project, size);
    await writeCsv(project, 100);
    writePrices(project);
    await project.build("prices", { added: 100 });
    for (;;) yield { croft: await project.croft(command), floorSeconds: await project.duckdb("SELECT 1") };
  };

/** The same where a schedule leads to every SQL asset. The first `run --due` after a run reads the assets. */
const scheduled = (...command: string[]): Case["trials"] =>
  async function* (project, size) {
    writeTree(project, size);
    project.sql("t0", "SELECT id, route, weight FROM parcels");
    await writeCsv(project, 1000);
    project.code("ingest", "parcels", 'file: "files/parcels.csv", schedule: "yearly", maxAge: "1 day"');
    await project.build(`t${size - 1}`, { added: 1000 });
    await project.croft("run", "--due");
    for (;;) yield { croft: await project.croft(...command), floorSeconds: await project.duckdb("SELECT 1") };
  };

const graph: Case["trials"] = async function* (project, size) {
  const statements = writeTree(project, size);
  for (;;) {
    project.forget();
    const croft = await project.build(`t${size - 1}`, { added: 1000 });
    yield { croft, floorSeconds: await project.duckdb(...statements) };
  }
};

const diff: Case["trials"] = async function* (project, size) {
  const weighed = (extra: number) =>
    `SELECT id, sender, route, sent, weight + if(id % 100 = 0, ${extra}, 0) AS weight, label FROM parcels`;
  project.sql("parcels", parcels(size));
  project.sql("weighed", weighed(0));
  await project.build("weighed", { added: size });
  await project.duckdb(...keyedTable("parcels", parcels(size)), ...keyedTable("weighed", weighed(0)));
  for (let extra = 1; ; extra++) {
    project.sql("weighed", weighed(extra));
    const croft = await project.build("weighed", { updated: Math.ceil(size / 100) });
    yield { croft, floorSeconds: await project.duckdb(...keyedTable("weighed", weighed(extra))) };
  }
};

const csv = (memoryLimit?: string): Case["trials"] =>
  async function* (project, size) {
    project.configure({ memoryLimit });
    await writeCsv(project, size);
    const limit = memoryLimit ? [`SET memory_limit = '${memoryLimit}'`] : [];
    for (;;) {
      project.forget();
      const croft = await project.build("parcels", { added: size });
      yield {
        croft,
        floorSeconds: await project.duckdb(...limit, ...keyedTable("parcels", "FROM 'files/parcels.csv'")),
      };
    }
  };

/** The floor has the same rows as CSV. */
const workbook: Case["trials"] = async function* (project, size) {
  const rows = `SELECT *, id % 2 = 0 AS signed, DATE '2026-01-01' + (id % 365)::INT AS due FROM (${parcels(size)})`;
  project.sql("made", rows);
  project.write(
    "assets/saved.ts",
    `import { publish } from "@zabaca/croft";
     export default publish({ input: "made", file: "files/parcels.xlsx" });`,
  );
  await project.build("saved", { total: size });
  await project.duckdb(`COPY (${rows}) TO 'files/parcels.csv'`);
  project.code("ingest", "parcels", 'file: "files/parcels.xlsx"');
  for (;;) {
    project.forget();
    const croft = await project.build("parcels", { added: size }, "parcels");
    yield { croft, floorSeconds: await project.duckdb(...keyedTable("parcels", "FROM 'files/parcels.csv'")) };
  }
};

const records: Case["trials"] = async function* (project, size) {
  project.write(
    "lib/scans.ts",
    `const scan = (id) => ({ id, depot: "depot " + (id % 300), weight: id / 4, at: "2025-06-01T12:30:00Z",
                             courier: { name: "courier " + (id % 80), vehicles: ["van", "bike"] } });
     export function* pages() {
       for (let first = 0; first < ${size}; first += 1000)
         yield Array.from({ length: Math.min(1000, ${size} - first) }, (_, n) => scan(first + n));
     }`,
  );
  project.code("ingest", "scans", 'async *rows() { yield* (await import("../lib/scans.ts")).pages(); }');
  for (;;) {
    project.forget();
    const croft = await project.build("scans", { added: size });
    const writing = await project.bun(`
      import { pages } from "./lib/scans.ts";
      const file = Bun.file("scans.ndjson").writer();
      for (const page of pages()) file.write(page.map((row) => JSON.stringify(row)).join("\\n") + "\\n");
      await file.end();`);
    const loading = await project.duckdb(...keyedTable("scans", "FROM read_ndjson('scans.ndjson', maximum_depth = 1)"));
    yield { croft, floorSeconds: writing + loading };
  }
};

const perRow: Case["trials"] = async function* (project, size) {
  for (;;) {
    const croft = await buildPrices(project, size);
    await project.duckdb(...keyedTable("parcels", parcels(size)));
    const exporting = await project.duckdb("COPY parcels TO 'parcels.ndjson'");
    const computing = await project.bun(`
      const price = ${PRICE};
      const lines = (await Bun.file("parcels.ndjson").text()).trimEnd().split("\\n");
      const file = Bun.file("prices.ndjson").writer();
      for (let at = 0; at < lines.length; at += 2048)
        file.write(lines.slice(at, at + 2048).map((line) => JSON.stringify(price(JSON.parse(line)))).join("\\n") + "\\n");
      await file.end();`);
    const loading = await project.duckdb(...keyedTable("prices", "FROM 'prices.ndjson'"));
    yield { croft, floorSeconds: exporting + computing + loading };
  }
};

const growth: Case["trials"] = async function* (project, size) {
  for (;;) {
    const tenth = await buildPrices(project, Math.ceil(size / 10));
    yield { croft: await buildPrices(project, size), floorSeconds: 10 * tenth.seconds };
  }
};

const watched: Case["trials"] = async function* (project, size) {
  for (;;) {
    const plain = await buildPrices(project, size);
    yield {
      croft: await buildPrices(project, size, 'watch: ["weight", "route", "label"],'),
      floorSeconds: plain.seconds,
    };
  }
};

const bounded: Case["trials"] = async function* (project, size) {
  project.configure({ memoryLimit: "512MB" });
  for (;;) yield { croft: await buildPrices(project, size) };
};

const paid: Case["trials"] = async function* (project, size) {
  await using api = slowApi(LATENCY_MS);
  project.sql("parcels", parcels(size));
  project.code(
    "transform",
    "verdicts",
    `inputs: ["parcels"], incremental: true, concurrency: ${CALLS_AT_ONCE}, confirmAbove: ${size},
     async each({ id, label }, { http }) {
       return { id, verdict: (await http.post("${api.url}", { label })).json().verdict };
     }`,
  );
  for (;;) {
    project.forget();
    await project.build("parcels", { added: size }, "parcels", "--only");
    const croft = await project.build("verdicts", { added: size });
    yield { croft, floorSeconds: (Math.ceil(size / CALLS_AT_ONCE) * LATENCY_MS) / 1000 };
  }
};

const together: Case["trials"] = async function* (project, delayMs) {
  await using api = slowApi(delayMs);
  project.configure({ concurrency: 5 });
  for (let n = 0; n < 5; n++)
    project.code("ingest", `feed${n}`, `rows: async ({ http }) => [(await http.get("${api.url}")).json()]`);
  for (;;) {
    project.forget();
    const alone = await project.build("feed0", { added: 1 }, "feed0");
    project.forget();
    yield { croft: await project.build("feed4", { added: 1 }), floorSeconds: alone.seconds };
  }
};

const increment: Case["trials"] = async function* (project, size) {
  project.code("ingest", "parcels", 'file: "files/*.parquet", incremental: true');
  writePrices(project);
  await project.duckdb(`COPY (${parcels(size)}) TO 'files/0.parquet'`);
  await project.build("prices", { added: size });
  for (let total = size; ; total += 100) {
    await project.duckdb(`COPY (${parcels(100, total)}) TO 'files/${total}.parquet'`);
    yield { croft: await project.build("prices", { added: 100, total: total + 100 }) };
  }
};

export const CASES: Case[] = [
  { name: "noop", size: 200, work: "`run` with nothing to do, N SQL assets and 2 of code", trials: settled("run") },
  { name: "status", size: 200, work: "`status` of that project", trials: settled("status") },
  { name: "validate", size: 200, work: "`validate` of that project", trials: settled("validate") },
  { name: "cold", size: 2000, work: "`validate` of N SQL assets, in a fresh clone", trials: validateCold },
  { name: "edited", size: 2000, work: "the same after one edit", trials: validateEdited },
  { name: "tests", size: 50, work: "`test` with N tests of a SQL asset", trials: sqlTests },
  {
    name: "tick",
    size: 200,
    work: "`run --due` with nothing due, N SQL assets behind a schedule",
    trials: scheduled("run", "--due"),
  },
  { name: "watch", size: 200, work: "`status` of that project", trials: scheduled("status") },
  { name: "graph", size: 200, work: "first build of N keyed SQL assets", trials: graph },
  { name: "diff", size: 3_000_000, work: "an SQL asset of N rows, 1% of them changed", trials: diff },
  {
    name: "change",
    size: 3_000_000,
    work: "five SQL assets over N rows, after 100 new and 20 recent ones",
    trials: followChange(recent),
  },
  {
    name: "scatter",
    size: 3_000_000,
    work: "the same, after 300 rows all over the table",
    trials: followChange(scattered),
  },
  { name: "csv", size: 1_000_000, work: "a CSV file of N rows", trials: csv() },
  { name: "workbook", size: 200_000, work: "an .xlsx workbook of N rows by 8", trials: workbook },
  { name: "postgres", size: 1_000_000, work: "a PostgreSQL table of N rows", trials: postgres() },
  { name: "publish", size: 1_000_000, work: "100 changed rows of N, sent to PostgreSQL", trials: publishChanges },
  { name: "records", size: 500_000, work: "N nested records from code", trials: records },
  { name: "perrow", size: 1_000_000, work: "a per-row transform of N rows", trials: perRow },
  { name: "watched", size: 1_000_000, work: "the same with `watch`", trials: watched },
  { name: "growth", size: 2_000_000, work: "that transform of N rows", trials: growth },
  { name: "bounded", size: 5_000_000, work: "that transform of N rows, `memoryLimit` 512MB", trials: bounded },
  {
    name: "increment",
    size: 5_000_000,
    work: "100 new rows through an ingest and a transform of N",
    trials: increment,
  },
  { name: "paid", size: 960, work: `N calls of ${LATENCY_MS} ms, ${CALLS_AT_ONCE} at once`, trials: paid },
  { name: "together", size: 2000, work: "five ingests that each wait N ms", trials: together },
  { name: "serve", size: 1000, work: "N point queries over HTTP in turn, on 200 tables", trials: pointQueries },
  { name: "load", size: 60, work: "`wrk` for N seconds, while a run writes each second", trials: load },
  { name: "page", size: 200, work: "the page's first view of N assets, in Chromium", trials: firstView },
  { name: "readcopy", size: 1000, work: "100 new rows into a warehouse of N MB, with `readCopy`", trials: readCopy },
  { name: "tenfold", size: 30_000_000, work: "`change` over N rows", trials: tenfold, onRequest: true },
  { name: "runs", size: 1000, work: "the last of N small runs, over 500,000 rows", trials: manyRuns, onRequest: true },
  {
    name: "lowpostgres",
    size: 10_000_000,
    work: "a PostgreSQL table of N rows, `memoryLimit` 128MB",
    trials: postgres("128MB"),
    onRequest: true,
  },
  {
    name: "cluster",
    size: 1_500_000,
    work: "first build of two assets on Trino, over TPC-H at sf1",
    trials: firstBuildOnCluster,
    onRequest: true,
  },
  { name: "bigpostgres", size: 10_000_000, work: "a PostgreSQL table of N rows", trials: postgres(), onRequest: true },
  {
    name: "bigcsv",
    size: 28_000_000,
    work: "a CSV file of N rows, `memoryLimit` 1GB",
    trials: csv("1GB"),
    onRequest: true,
  },
];
