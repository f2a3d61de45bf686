// Runs the statements that src/engine/trino/client.c sends, one at a time. Each ends with one message.
import { GrowingFile } from "../disk.ts";
import { toProblem } from "../problem.ts";
import { listen, send } from "../protocol.ts";
import { type Cluster, failureOf, type QueryResults, Session } from "./trino.ts";

export interface EngineJob extends Cluster {
  job: "engine";
}

interface Statement {
  sql: string;
  source: string;
  /** Where the rows go, unless they are few and go in the answer. */
  path: string | null;
  limit: number;
}

/** The rows of one statement. */
class Result {
  columns: unknown[] = [];
  readonly rows: unknown[][] = [];
  count = 0;
  more = false;
  longestLine = 0;

  constructor(
    private readonly file: GrowingFile | undefined,
    private readonly limit: number,
  ) {}

  add({ columns, data = [] }: QueryResults): void {
    this.columns = columns ?? this.columns;
    if (!this.file) {
      this.rows.push(...data);
      return;
    }
    const lines = data.slice(0, this.limit - this.count).map((row) => Buffer.from(`${JSON.stringify(row)}\n`));
    for (const line of lines) this.longestLine = Math.max(this.longestLine, line.length);
    this.file.append(Buffer.concat(lines));
    this.count += lines.length;
    this.more = lines.length < data.length;
  }
}

function report({ stats = {} }: QueryResults): void {
  const [rows, splitsDone, splits] = [stats.processedRows, stats.completedSplits, stats.totalSplits].map(Number);
  send({ type: "progress", queued: stats.queued, rows, splitsDone, splits });
}

async function execute(
  session: Session,
  { sql, source, path, limit }: Statement,
  signal: AbortSignal,
): Promise<object> {
  const file = path ? new GrowingFile(path, "save the engine's rows") : undefined;
  const result = new Result(file, limit);
  let queryId: string | undefined;
  try {
    for await (const page of session.pages(sql, source, signal)) {
      if (!queryId) send({ type: "started", queryId: page.id });
      queryId = page.id;
      if (page.error) return { failure: failureOf(page) };
      result.add(page);
      if (result.more) break;
      report(page);
    }
  } finally {
    file?.close();
  }
  const { columns, rows, count, more, longestLine } = result;
  return { columns, rows, path, count, more, longestLine };
}

/** Returns what to do when croft hangs up: it may have been killed, and its query must not go on. */
export function serveEngine(job: EngineJob): () => Promise<void> {
  let session: Session | undefined;
  let controller = new AbortController();
  let running: Promise<unknown> = Promise.resolve();

  async function answer(statement: Statement): Promise<void> {
    controller = new AbortController();
    try {
      session ??= new Session(job);
      send({ type: "ended", ...(await execute(session, statement, controller.signal)) });
    } catch (thrown) {
      const problem = { ...toProblem(thrown), file: undefined, line: 0 };
      send({ type: "ended", problem, unreachable: problem.code === "ENGINE_UNAVAILABLE" });
    }
  }

  listen("cancel", () => controller.abort());
  listen<Statement>("statement", (statement) => {
    // Once croft has gone, there is nobody to send the answer to.
    running = answer(statement).catch(() => {});
  });
  return async () => {
    controller.abort();
    await running;
  };
}
