// An ingest's code: rows(), map(), and the download of its URLs. src/run/ingest/ gives the jobs.

import { closeSync, openSync, readSync, rmSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import type { CodeIngest, Context, FileIngest, IngestContext } from "./croft.d.ts";
import type { DatabaseJob } from "./database/read.ts";
import type { FetchJob } from "./fetch_job.ts";
import { query } from "./input/query.ts";
import { digitRestorer, parseJson } from "./json.ts";
import { lineSplitter } from "./lines.ts";
import { download, type Validators } from "./net/download.ts";
import { guardPaging } from "./net/gateway.ts";
import { Problem, toProblem } from "./problem.ts";
import { ask, progress, send } from "./protocol.ts";
import { encodeRow, isPending, kindOf, outputsOf, Spool } from "./rows.ts";

interface RowsJob extends FetchJob {
  kind: "rows";
}

interface Download extends Validators {
  /** Its place in the asset's `file` list. */
  entry: number;
  path: string;
}

interface MapTask {
  label: string;
  input: string;
  output: string;
}

type IngestJob = RowsJob | DatabaseJob | { kind: "download"; requests: Download[] } | { kind: "map" };

/** Croft profiles the rows so far while the code makes the next ones. */
const ROWS_PER_REPORT = 20_000;
const READ_BYTES = 256 << 10;

const LARGEST_STATE_BYTES = 1 << 20;

/** A checkpoint's state as JSON. What would come back as something else is refused. */
function encodeState(state: unknown): string | undefined {
  const refuse = (what: string): never => {
    throw new Problem("UNSERIALIZABLE_VALUE", `the state for checkpoint() ${what}`, {
      hint: "Pass a small JSON value, such as the next page's number or token.",
    });
  };
  const text = JSON.stringify(state, (_, value) => {
    if (typeof value === "bigint") return JSON.rawJSON(String(value));
    if (typeof value === "number" && !Number.isFinite(value)) refuse(`holds ${value}`);
    const exotic = typeof value === "function" || value instanceof Map || value instanceof Set || isPending(value);
    return exotic ? refuse(`holds ${kindOf(value)}`) : value;
  });
  return text !== undefined && text.length > LARGEST_STATE_BYTES ? refuse("is larger than 1 MiB") : text;
}

function refuseCheckpoint(reason: string, hint: string): never {
  throw new Problem("ASSET_INVALID", `checkpoint() ${reason}`, { hint });
}

async function fetchRows(job: RowsJob, options: CodeIngest, context: Context): Promise<void> {
  const since = (job.since === undefined || job.quoted ? job.since : parseJson(job.since)) as IngestContext["since"];
  const limit = job.limit ?? Number.POSITIVE_INFINITY;
  const spool = new Spool(job.spool);
  const paging = guardPaging();
  let reported = 0;

  /** Returns whether the preview has all that it wants. */
  const take = (output: unknown): boolean => {
    const room = limit - spool.rows;
    paging.yielded(spool.write(Array.isArray(output) && output.length > room ? output.slice(0, room) : output));
    progress(spool.rows);
    if (spool.rows - reported >= ROWS_PER_REPORT) {
      reported = spool.rows;
      send({ type: "rows", bytes: spool.flush() });
    }
    context.signal.throwIfAborted();
    return spool.rows >= limit;
  };

  let yielding = false;
  const checkpoint = async (state?: unknown): Promise<void> => {
    if (!job.merges)
      refuseCheckpoint("works only in an ingest that merges", 'Add a `key`, and `incremental` or `write: "merge"`.');
    if (!yielding)
      refuseCheckpoint("would pass over rows that rows() has yet to return", "Write `async *rows()`, and yield them.");
    const resume = encodeState(state);
    if (job.checkpoints) await ask({ type: "checkpoint", bytes: spool.flush(), resume });
  };

  const resume = job.resume === undefined ? undefined : parseJson(job.resume);
  const outputs = await outputsOf(options.rows({ ...context, since, query, resume, checkpoint }));
  yielding = true;
  const cut = await takeUntil(outputs, take);
  send({ type: "rows", bytes: spool.flush(), cut });
  spool.close();
}

/** Rows that a generator returns are a slip that a for loop would pass over in silence. */
function refuseReturned(value: unknown): void {
  if (typeof value !== "object" || value === null || (Array.isArray(value) && value.length === 0)) return;
  throw new Problem("ROW_NOT_OBJECT", "rows() is a generator, so the rows that it returns would be lost", {
    hint: "Write `yield` in place of `return`.",
  });
}

/** Returns whether `take` stopped it. A plain generator is spared the cost of a promise for each row. */
async function takeUntil(
  outputs: Iterable<unknown> | AsyncIterable<unknown>,
  take: (output: unknown) => boolean,
): Promise<boolean> {
  const iterator = Symbol.asyncIterator in outputs ? outputs[Symbol.asyncIterator]() : outputs[Symbol.iterator]();
  let finished = false;
  try {
    while (!finished) {
      const next = iterator.next();
      const { done, value } = isPending(next) ? await next : next;
      const output = isPending(value) ? await value : value;
      finished = done === true;
      if (finished) refuseReturned(output);
      else if (take(output)) return true;
    }
    return false;
  } finally {
    if (!finished) await iterator.return?.();
  }
}

async function downloadAll(requests: Download[], options: FileIngest): Promise<void> {
  const entries = [options.file].flat();
  for (const { entry, path, ...known } of requests) {
    const validators = await download(String(entries[entry]), path, known);
    send({ type: "downloaded", unchanged: !validators, ...validators });
  }
}

/** Reads a file once, and removes it. It does not wait, since a wait would cost more than a small file does. */
function* linesOf(path: string, buffer: Buffer): Iterable<string> {
  const fd = openSync(path, "r");
  rmSync(path);
  const decoder = new StringDecoder();
  const linesIn = lineSplitter();
  for (let length = readSync(fd, buffer); length > 0; length = readSync(fd, buffer))
    yield* linesIn(decoder.write(buffer.subarray(0, length)));
  closeSync(fd);
}

function withRow(thrown: unknown, label: string, row: number): Problem {
  const { code, message, ...fields } = toProblem(thrown);
  const details = { ...fields.details, source: label, row };
  return new Problem(code, fields.own ? message : `map() failed on row ${row} of ${label}: ${message}`, {
    ...fields,
    details,
  });
}

/** Fractions that the code passes on keep the digits that they have in `line`. */
function writeMapped(spool: Spool, mapped: unknown, line: string): void {
  const restore = digitRestorer(line);
  if (!restore) spool.write(mapped);
  else for (const row of [mapped].flat()) spool.append(restore(encodeRow(row, spool.rows + 1)));
}

async function mapFile(task: MapTask, options: FileIngest, buffer: Buffer): Promise<void> {
  const spool = new Spool(task.output);
  // The code can read a row's _file, and a copy of the row leaves it out.
  const origin = { value: task.label, writable: true, configurable: true };
  let row = 0;
  for (const line of linesOf(task.input, buffer)) {
    row++;
    try {
      const fields = parseJson(line) as Record<string, unknown>;
      const given = options.map?.("_file" in fields ? fields : Object.defineProperty(fields, "_file", origin));
      const mapped = isPending(given) ? await given : given;
      if (mapped === undefined)
        throw new Problem("ROW_NOT_OBJECT", "it returned nothing", { hint: "Return the row, or null to drop it." });
      if (mapped !== null) writeMapped(spool, mapped, line);
    } catch (thrown) {
      throw withRow(thrown, task.label, row);
    }
    progress();
  }
  spool.close();
}

async function mapFiles(options: FileIngest): Promise<void> {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  const next = () => ask<MapTask | null>({ type: "next" });
  for (let task = await next(); task; task = await next()) await mapFile(task, options, buffer);
}

export function run(job: IngestJob, options: CodeIngest | FileIngest, context: Context): Promise<void> {
  if (job.kind === "database") return import("./database/read.ts").then(({ readDatabase }) => readDatabase(job));
  if (job.kind === "rows") return fetchRows(job, options as CodeIngest, context);
  return job.kind === "map" ? mapFiles(options as FileIngest) : downloadAll(job.requests, options as FileIngest);
}
