// The cases in which others read: through the server, or from the read copy.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Case } from "./case.ts";
import { measure } from "./measure.ts";
import { serve } from "./server.ts";
import { parcels, writeTree } from "./tables.ts";

const TABLES = 200;
const CONNECTIONS = 8;
const STOCK_ROWS = 10_000; // as in load.lua
const BALLAST_ROWS_PER_MB = 15_600;

const mebibytes = (samples: number[]) => `${Math.round(Math.max(...samples) / 2 ** 20)} MiB`;

export const pointQueries: Case["trials"] = async function* (project, size) {
  await project.duckdb(...writeTree(project, TABLES));
  await project.build(`t${TABLES - 1}`, { added: 1000 });
  const queries = Array.from(
    { length: size },
    (_, n) => `SELECT id, weight FROM t${n % TABLES} WHERE id = ${n % 1000}`,
  );
  await using server = await serve(project);
  async function ask(): Promise<number> {
    const start = performance.now();
    for (const [n, sql] of queries.entries()) await server.expect(sql, { id: n % 1000 });
    return (performance.now() - start) / 1000;
  }
  await ask();
  for (;;) {
    const croft = { seconds: await ask(), peakBytes: server.residentBytes() };
    yield { croft, floorSeconds: (await project.duckdb(...queries, ...queries)) - (await project.duckdb(...queries)) };
  }
};

/** One trial, whose time is the median request's. */
export const load: Case["trials"] = async function* (project, seconds) {
  function write(edition: number) {
    project.sql("stock", `SELECT range AS id, ${edition} AS edition FROM range(${STOCK_ROWS + edition})`);
    return project.build("stock", { total: STOCK_ROWS + edition });
  }
  await write(0);
  await using server = await serve(project);
  const options = ["-t1", `-c${CONNECTIONS}`, `-d${seconds}s`, "-H", `Authorization: ${server.authorization}`];
  const memory: number[] = [];
  async function writeEachSecond() {
    const start = performance.now();
    for (let edition = 1; performance.now() < start + seconds * 1000; edition++) {
      await write(edition);
      await server.expect("SELECT min(edition) AS edition FROM stock", { edition });
      memory.push(server.residentBytes());
      await Bun.sleep(start + edition * 1000 - performance.now());
    }
  }
  const [{ stdout }] = await Promise.all([
    measure(["wrk", ...options, "-s", join(import.meta.dir, "load.lua"), server.route], project.root),
    writeEachSecond(),
  ]);
  const { requests, bad, medianUs, tailUs } = JSON.parse(stdout.slice(stdout.lastIndexOf("{")));
  if (bad > 0 || requests === 0) throw new Error(`${bad} of ${requests} requests failed, or had a wrong count`);
  const third = Math.ceil(memory.length / 3);
  yield {
    croft: { seconds: medianUs / 1e6, peakBytes: Math.max(...memory) },
    remark:
      `${Math.round(requests / seconds)} requests a second beside ${memory.length} runs, none failed or wrong. ` +
      `The 99th percentile is ${(tailUs / 1000).toFixed(1)} ms. Memory peaks at ${mebibytes(memory.slice(0, third))} ` +
      `in the first third, and at ${mebibytes(memory.slice(-third))} in the last.`,
  };
};

export const readCopy: Case["trials"] = async function* (project, megabytes) {
  project.code("ingest", "parcels", 'file: "files/*.parquet", incremental: true');
  let total = 0;
  async function add(count: number) {
    await project.duckdb(`COPY (${parcels(count, total)}) TO 'files/${total}.parquet'`);
    total += count;
    return project.build("parcels", { added: count, total });
  }
  // Hashes do not compress, and so make the size at little cost.
  const noise = Array.from({ length: 8 }, (_, n) => `hash(range, ${n}) AS noise${n}`);
  project.sql("ballast", `SELECT range AS id, ${noise} FROM range(${megabytes * BALLAST_ROWS_PER_MB})`);
  await add(megabytes * 1000);
  const { size } = statSync(join(project.root, "warehouse.duckdb"));
  if (size < megabytes * 1e6) throw new Error(`the warehouse has only ${size} bytes`);
  for (;;) {
    // The first run after each change of the setting makes or removes the copies, and is not timed.
    project.configure({});
    await add(100);
    const without = await add(100);
    project.configure({ readCopy: true });
    await add(100);
    const croft = await add(100);
    const check = `SELECT if(count(*) = ${total}, 1, error('the read copy is behind')) FROM copy.parcels`;
    await project.duckdb("ATTACH 'warehouse.read.duckdb' AS copy (READ_ONLY)", check);
    yield { croft, floorSeconds: without.seconds };
  }
};
