// build() of "@zabaca/croft/test". src/api/test/builder.c answers.
import { writeFileSync } from "node:fs";
import { readAll } from "../input/query.ts";
import type { Exported } from "../input/reader.ts";
import { Problem } from "../problem.ts";
import { ask } from "../protocol.ts";
import { encodeRow } from "../rows.ts";
import { openRelay } from "./relay.ts";
import type { BuildOptions } from "./test.d.ts";

/** Where croft wants an input's rows, and under which field each column; null if its columns are not known. */
interface Fixture {
  path: string;
  fields: Record<string, string> | null;
}

/** What a build can throw. The whole problem is in its message, which is all that a failed test shows. */
class BuildError extends Error {
  readonly code: string;
  readonly problem: object;

  constructor({ code, message, fields }: Problem, caller: Error) {
    const { file, line, hint, details } = fields;
    const failures = (details?.failures ?? []) as { samples?: string[] }[];
    const place = file && !file.endsWith(".test.ts") ? ` (${file}${line ? `:${line}` : ""})` : "";
    const samples = failures.flatMap(({ samples = [] }) => samples.map((sample) => `  ${sample}`));
    super([`${code}: ${message}${place}`, ...samples, ...(hint ? [hint] : [])].join("\n"));
    this.code = code;
    this.problem = { code, message, ...fields };
    this.stack = caller.stack?.replace(/^.*/, () => `Error: ${this.message}`);
  }
}

function writeRows({ path, fields }: Fixture, rows: readonly object[]): void {
  const byName = new Map(Object.entries(fields ?? {}).map(([name, field]) => [name.toLowerCase(), field]));
  const lines = rows.map((row, i) => {
    const plain = fields && typeof row === "object" && row !== null && !Array.isArray(row);
    const entries = plain && Object.entries(row).map(([name, value]) => [byName.get(name.toLowerCase()), value]);
    return encodeRow(entries ? Object.fromEntries(entries) : row, i + 1);
  });
  writeFileSync(path, lines.join(""));
}

function checkOptions(options: BuildOptions): void {
  const stray = Object.keys(options).find((name) => !["inputs", "http", "secrets"].includes(name));
  const unlisted = Object.entries(options.inputs ?? {}).find(([, rows]) => !Array.isArray(rows))?.[0];
  const hint = 'Write build("daily", { inputs: { orders: [{ id: 1 }] }, http, secrets }).';
  if (stray) throw new Problem("USAGE_ERROR", `build() does not take \`${stray}\``, { hint });
  if (unlisted) throw new Problem("USAGE_ERROR", `the input \`${unlisted}\` is not an array of rows`, { hint });
}

/** A diff shows plain objects best. And whoever writes a test expects 3 of a sum(), not the 3n of its HUGEINT. */
function plainRow(row: object): object {
  const simple = (value: unknown) =>
    typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, simple(value)]));
}

async function buildRows(asset: string, options: BuildOptions): Promise<unknown[]> {
  checkOptions(options);
  const { inputs = {}, http, secrets } = options;
  const given = Object.fromEntries(
    Object.entries(inputs).map(([name, rows]) => [name, [...new Set(rows.flatMap((row) => Object.keys(row ?? {})))]]),
  );
  const fixtures = await ask<Record<string, Fixture>>({ type: "fixtures", asset: String(asset), given });
  for (const [name, fixture] of Object.entries(fixtures))
    writeRows(fixture, Object.hasOwn(inputs, name) ? inputs[name] : []);
  using relay = openRelay(http);
  try {
    const rows = await readAll(await ask<Exported>({ type: "build", asset, fixtures, secrets, relay: relay.name }));
    return rows.map(plainRow);
  } catch (failure) {
    throw relay.thrown[0] ?? failure;
  }
}

/** The builds that have not ended, by where they were called. */
const running = new Set<Error>();

/** A test that does not await its build would pass whatever that gives. */
export function requireNoneRunning(): void {
  const [caller] = running;
  if (!caller) return;
  const hint = "Put `await` before build(), or before the expect() that takes it.";
  throw new BuildError(new Problem("USAGE_ERROR", "a build was still running when the tests ended", { hint }), caller);
}

export async function build(asset: string, options: BuildOptions = {}): Promise<unknown[]> {
  const caller = new Error();
  running.add(caller);
  try {
    return await buildRows(asset, options);
  } catch (thrown) {
    throw thrown instanceof Problem ? new BuildError(thrown, caller) : thrown;
  } finally {
    running.delete(caller);
  }
}
