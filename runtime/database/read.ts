// A database ingest's fetch: asks the source for its rows, and spools them. src/run/ingest/database.c gives the job.
import { GrowingFile } from "../disk.ts";
import type { FetchJob } from "../fetch_job.ts";
import { LIMIT_ROW_BYTES } from "../limits.ts";
import { Problem } from "../problem.ts";
import { ask, send } from "../protocol.ts";
import { secret } from "../secrets.ts";
import { decodeLine } from "./copy_text.ts";
import { descriptionOf, type Location, withSource } from "./open.ts";
import { afterSql, type Column, type Select, type Source } from "./source.ts";

export interface DatabaseJob extends FetchJob {
  kind: "database";
  source: Location;
}

/** A checkpoint's state: the last row's values in the order that `of` stands for. */
interface ResumeState {
  of: string;
  after: string[];
}

const REPORT_BYTES = 4 << 20;
const REPORT_MS = 500;
const LINE_FEED = 10;

/** Spools whole lines, and tells croft how far they go, and where a read would go on after them. */
class LineSpool {
  private readonly file: GrowingFile;
  private chunks: Uint8Array[] = [];
  private bytes = 0;
  private reportAt = REPORT_BYTES;

  constructor(
    path: string,
    private readonly resumeAfter: (line: string) => string | undefined,
  ) {
    this.file = new GrowingFile(path, "stage rows");
  }

  add(chunk: Uint8Array): void {
    this.chunks.push(chunk);
    this.bytes += chunk.length;
    if (this.bytes >= this.reportAt) this.report();
  }

  report(): void {
    const bytes = Buffer.concat(this.chunks);
    const end = bytes.lastIndexOf(LINE_FEED) + 1;
    if (bytes.length - end > LIMIT_ROW_BYTES)
      throw new Problem("LIMIT_EXCEEDED", `a row of the source is larger than ${LIMIT_ROW_BYTES >> 20} MiB`, {
        hint: "Leave out or shorten its largest column with `sql`.",
      });
    this.chunks = [bytes.subarray(end)];
    this.bytes = bytes.length - end;
    this.reportAt = this.bytes + REPORT_BYTES;
    if (end === 0) return;
    this.file.append(bytes.subarray(0, end));
    const lastLine = bytes.toString("utf8", bytes.lastIndexOf(LINE_FEED, end - 2) + 1, end - 1);
    send({ type: "rows", bytes: this.file.size, resume: this.resumeAfter(lastLine) });
  }

  end(cut: boolean): void {
    this.file.close();
    send({ type: "rows", bytes: this.file.size, cut });
  }
}

/** A keyed ingest takes the rows at `since` again, for those that came later with the same cursor. */
function sinceSql(job: DatabaseJob, cursor: Column | undefined): string[] {
  if (cursor && !cursor.literal)
    throw new Problem("CURSOR_INVALID", `the cursor \`${cursor.name}\` holds values that have no order to follow`, {
      hint: "Name a column of times or numbers, or convert this one with `sql`.",
    });
  if (job.since === undefined || !cursor) return [];
  const text = cursor.tag ? job.since : `${job.quoted ? "s" : "n"}${job.since}`;
  const [operator, literal] = [job.merges ? ">=" : ">", String(cursor.literal?.(text))] as const;
  return [cursor.since?.(operator, literal) ?? `${cursor.ref} ${operator} ${literal}`];
}

/**
 * An attempt that resumes has a later snapshot, and its cursors say nothing of the rows that were read before. So
 * the cursor may not pass what was the largest at first. For instants, the start of the fetch sees to that.
 */
async function reportCeiling(source: Source, cursor: Column, where: string[]): Promise<void> {
  const { chunks } = await source.read({
    columns: [cursor],
    where: [...where, `${cursor.ref} IS NOT NULL`],
    order: [cursor],
    descending: true,
    limit: 1,
  });
  const [largest] = decodeLine(
    Buffer.concat(await Array.fromAsync(chunks))
      .toString()
      .trimEnd(),
  );
  if (largest) send({ type: "ceiling", ceiling: cursor.tag ? largest : largest.slice(1) });
}

function countLines(chunk: Uint8Array): number {
  let lines = 0;
  for (let at = chunk.indexOf(LINE_FEED); at >= 0; at = chunk.indexOf(LINE_FEED, at + 1)) lines++;
  return lines;
}

async function spoolRows(job: DatabaseJob, source: Source): Promise<void> {
  const { columns, primaryKey, from } = source;
  const told = await ask<{ key: number[]; cursor?: number }>({
    type: "description",
    description: descriptionOf(source),
  });
  const cursor = told.cursor === undefined ? undefined : columns[told.cursor];
  const key = [primaryKey, told.key.map((i) => columns[i])].find((list) => list.length && list.every((c) => c.literal));
  const order = job.checkpoints && key ? key : [];
  const select: Select = { columns, where: sinceSql(job, cursor), order, key, limit: job.limit };

  // A key that the source does not vouch for may repeat, or be NULL.
  const of = String(Bun.hash(JSON.stringify([from, order.map(({ name }) => name)])));
  const place: ResumeState | undefined = job.resume === undefined ? undefined : JSON.parse(job.resume);
  if (order.length && place?.of === of)
    select.where.push(
      key === primaryKey ? afterSql(order, place.after, ">") : `${afterSql(order, place.after, ">=")} IS NOT FALSE`,
    );
  else if (order.length && cursor && cursor !== order[0] && !(cursor.tag && cursor.types[0].endsWith("ZONE")))
    await reportCeiling(source, cursor, select.where);

  const { ordered, chunks } = await source.read(select);
  const spool = new LineSpool(job.spool, (line) => {
    const values = ordered && order.length ? decodeLine(line) : [];
    const after = order.map((column) => values[columns.indexOf(column)]);
    return values.length && !after.includes(null) ? JSON.stringify({ of, after }) : undefined;
  });
  const timer = setInterval(() => spool.report(), REPORT_MS);
  let room = job.limit ?? Number.POSITIVE_INFINITY;
  try {
    for await (const chunk of chunks) {
      spool.add(chunk);
      if (job.limit !== undefined) room -= countLines(chunk);
    }
  } finally {
    clearInterval(timer);
    spool.report();
  }
  spool.end(room <= 0);
}

export function readDatabase(job: DatabaseJob): Promise<void> {
  const url = job.source.secret === undefined ? "" : secret(job.source.secret);
  return withSource(job.source, url, (source) => spoolRows(job, source));
}
