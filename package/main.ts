// "@zabaca/croft/read". read.d.ts has its public types.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ReadError as ErrorClass, failure, type Request } from "./envelope.ts";
import { askProgram } from "./program.ts";
import type * as Public from "./read.d.ts";
import { askServer, isUnreachable, runningServer } from "./server.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const ReadError: typeof Public.ReadError = ErrorClass;

const misuse = (message: string, hint = "`croft docs serve` describes the call.") =>
  failure("USAGE_ERROR", message, hint);

/** A number that JSON cannot carry exactly goes as text, which DuckDB casts. */
function encode(value: Public.Param, index: number): Request["params"][number] {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : String(value);
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (value === null || value === undefined) return null;
  const hint = `Pass a list or an object as JSON text, and cast it: \`id IN $${index + 1}::JSON::BIGINT[]\`.`;
  throw misuse(`$${index + 1} is not text, a number, a boolean, a valid Date or null`, hint);
}

function findRoot(folder: string): string {
  for (let at = existsSync(folder) ? realpathSync(folder) : undefined; at; at = at === "/" ? undefined : dirname(at))
    if (existsSync(join(at, "croft.json"))) return at;
  const hint = "Give `project` or CROFT_PROJECT the project's folder, or `url` the address of its server.";
  throw failure("PROJECT_NOT_FOUND", `there is no croft.json in ${resolve(folder)} or above it`, hint);
}

async function ask(request: Request, options: Public.QueryOptions): Promise<unknown[]> {
  const { env } = process;
  const url = options.url || env.CROFT_URL;
  if (url) return askServer({ url, token: options.token || env.CROFT_SERVE_TOKEN }, request);
  const root = findRoot(options.project || env.CROFT_PROJECT || ".");
  const server = runningServer(root);
  try {
    if (server) return await askServer(server, request);
  } catch (error) {
    if (!isUnreachable(error) || request.signal.aborted) throw error;
  }
  return askProgram(root, request);
}

export const query: typeof Public.query = async <T>(
  sql: string,
  params: readonly Public.Param[] = [],
  options: Public.QueryOptions = {},
) => {
  const { limit, timeoutMs } = options;
  if (typeof sql !== "string" || !Array.isArray(params))
    throw misuse("query takes SQL, an array of values, and options");
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 0))
    throw misuse(`\`limit\` must be a whole number from 0, not ${limit}`);
  if (timeoutMs !== undefined && !(timeoutMs > 0)) throw misuse(`\`timeoutMs\` must be above 0, not ${timeoutMs}`);

  const stop = new AbortController();
  const request = { sql, params: Array.from(params, encode), limit, signal: stop.signal };
  const timer = timeoutMs && setTimeout(() => stop.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  try {
    return (await ask(request, options)) as T[];
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    throw failure("TIMEOUT", `the query was stopped after ${timeoutMs} ms`, "Narrow the query, or raise `timeoutMs`.");
  } finally {
    clearTimeout(timer);
  }
};
