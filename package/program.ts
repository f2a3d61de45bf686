// Asking the croft program, where no server runs.
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { dataOf, failure, type Request } from "./envelope.ts";

const DEFAULT_LIMIT = 10_000;

interface Ended {
  stdout: string;
  error: Error | null;
}

function run(program: string, args: string[], cwd: string, { sql, signal }: Request): Promise<Ended> {
  return new Promise<Ended>((settle) => {
    const options = { cwd, maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(program, args, options, (error, stdout) => settle({ stdout, error }));
    // A query changes nothing, and some work in DuckDB heeds no gentler signal.
    signal.addEventListener("abort", () => child.kill("SIGKILL"));
    // If it ends before it has read the SQL, its output says why.
    child.stdin?.on("error", () => {}).end(sql);
  }).catch((error) => ({ stdout: "", error }));
}

export async function askProgram(root: string, request: Request): Promise<unknown[]> {
  const named = process.env.CROFT_BIN || "croft";
  const program = named.includes("/") ? resolve(named) : named;
  const limit = request.limit ?? DEFAULT_LIMIT;
  const args = ["query", "-", "--json", `--limit=${limit}`, `--params=${JSON.stringify(request.params)}`];
  const { stdout, error } = await run(program, args, root, request);
  const data = dataOf(stdout);
  if (!data) {
    const reason = (error as NodeJS.ErrnoException | null)?.code ?? "it printed no result";
    if (reason === "E2BIG") {
      const hint = "Start `croft serve` in the project: it takes up to 8 MiB.";
      throw failure("LIMIT_EXCEEDED", "without a server, the parameters may take 128 KiB", hint);
    }
    const message = `no server is running for ${root}, and \`${named}\` did not answer (${reason})`;
    const hint = "Put croft on the PATH or name it in CROFT_BIN, or start `croft serve` in the project.";
    throw failure("SERVE_UNAVAILABLE", message, hint, error ?? undefined);
  }
  if (data.truncatedRows > 0) {
    const message = `the query has more than ${limit.toLocaleString("en-US")} row${limit === 1 ? "" : "s"}`;
    throw failure("QUERY_TOO_MANY_ROWS", message, "Narrow the query with WHERE or LIMIT, or raise `limit`.");
  }
  return data.rows;
}
