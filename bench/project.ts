// A throwaway project, in which both croft and the hand-written floors run.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { type Measurement, measure } from "./measure.ts";

export const CROFT = resolve(process.env.CROFT ?? join(import.meta.dir, "../build/bin/croft"));
const BUN = resolve(CROFT, "../../lib/croft/bun");
const LIBDUCKDB = resolve(CROFT, "../../lib/croft/libduckdb.so");

type RowCounts = Partial<Record<"added" | "updated" | "total", number>>;

export class Project implements Disposable {
  readonly root = fs.mkdtempSync(join(tmpdir(), "croft-bench-"));

  constructor() {
    this.configure({});
    for (const folder of ["assets", "files"]) fs.mkdirSync(join(this.root, folder));
  }

  [Symbol.dispose](): void {
    fs.rmSync(this.root, { recursive: true });
  }

  write(name: string, contents: string): void {
    const path = join(this.root, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, contents);
  }

  configure(config: object): void {
    this.write("croft.json", JSON.stringify(config));
  }

  sql(name: string, select: string, key = "id"): void {
    this.write(`assets/${name}.sql`, `-- key: ${key}\n${select}\n`);
  }

  code(kind: "ingest" | "transform", name: string, options: string): void {
    const head = `import { ${kind} } from "@zabaca/croft";`;
    this.write(`assets/${name}.ts`, `${head}\nexport default ${kind}({ key: "id", ${options} });\n`);
  }

  /** Removes all that croft or a floor has built. */
  forget(): void {
    for (const name of fs.readdirSync(this.root))
      if (name === ".croft" || name.includes(".duckdb")) fs.rmSync(join(this.root, name), { recursive: true });
  }

  croft(...args: string[]): Promise<Measurement> {
    return measure([CROFT, ...args, "--json"], this.root);
  }

  /** A run, which throws unless `asset` was written with these counts: a fast wrong answer is no result. */
  async build(asset: string, expected: RowCounts, ...args: string[]): Promise<Measurement> {
    const run = await this.croft("run", ...args);
    const steps: { asset: string; rows: RowCounts }[] = JSON.parse(run.stdout).data.steps;
    const rows = steps.find((step) => step.asset === asset)?.rows;
    if (!rows || !Bun.deepMatch(expected, rows))
      throw new Error(`${asset}: expected ${JSON.stringify(expected)}, and got ${JSON.stringify(rows)}`);
    return run;
  }

  /** Seconds that plain DuckDB takes for the statements, in a database of its own. */
  async duckdb(...statements: string[]): Promise<number> {
    const command = [BUN, join(import.meta.dir, "duckdb.ts"), LIBDUCKDB, "floor.duckdb"];
    return Number((await measure(command, this.root, statements.join(";\n"))).stdout);
  }

  /** Seconds that plain Bun takes for the script. */
  async bun(script: string): Promise<number> {
    this.write("floor.ts", script);
    return (await measure([BUN, "--no-install", "floor.ts"], this.root)).seconds;
  }
}
