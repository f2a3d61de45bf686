// Runs a transform that is written as each().
//
// Calls start in the rows' order, but for batches that are formed again, and end in any. A chunk's position passes
// the last row that has started, and lists those before it that have no result yet, which croft queues. So a slow
// row holds nothing back, and memory is bounded by the calls in flight.
//
// Calls may share a promise or a queue, so a refusal can reach any of them, and be caught. At the cap, refusals
// are therefore held back while other calls finish, and no call that ends after they are let go is saved.
import { isGeneratorObject } from "node:util/types";
import type { Context, EachContext, Reader, Row } from "../croft.d.ts";
import { query } from "../input/query.ts";
import type { InputReader } from "../input/reader.ts";
import { holdRefusals, requestsSettled, vacancy } from "../net/gateway.ts";
import { rowsThrew, wasRefused, withRows } from "../net/work.ts";
import { Problem, toProblem } from "../problem.ts";
import { progress } from "../protocol.ts";
import { encodeRow } from "../rows.ts";
import { stopReason } from "../stop.ts";
import { throwUnhandled } from "../strays.ts";
import { type Batch, Batches } from "./batches.ts";
import { Chunks, type Failure, type Report, type Reporter } from "./chunks.ts";
import { Inputs, isMistake, reportFailedRow, type TransformJob } from "./job.ts";

/** At the cap: how long calls have to end once the last answer has come, and how often they are looked at. */
const LAST_CALLS_MS = 1000;
const LAST_CALLS_POLL_MS = 10;

export interface EachCode {
  each(rows: Row | Row[], context: EachContext): unknown;
}

function resultsOf(returned: unknown, count: number): unknown[] {
  if (Array.isArray(returned) && returned.length === count) return returned;
  const got = Array.isArray(returned) ? `${returned.length} result${returned.length === 1 ? "" : "s"}` : "no array";
  throw new Problem("ASSET_CODE_ERROR", `each() got a batch of ${count} and returned ${got}`, {
    hint: "Return an array with one result for each row, in order; null stands for a row without output.",
    details: { rows: count, results: Array.isArray(returned) ? returned.length : null },
  });
}

function outputsIn(result: unknown): unknown[] {
  if (result instanceof Promise)
    throw new Problem("ROW_NOT_OBJECT", "each() returned a Promise as the result for a row of its batch", {
      hint: "Return Promise.all(rows.map(…)).",
    });
  if (isGeneratorObject(result))
    throw new Problem("ROW_NOT_OBJECT", "each() is a generator, but it has to return its rows", {
      hint: "Leave out the *, and return an array where a row gives several outputs.",
    });
  if (result === undefined)
    throw new Problem("ROW_NOT_OBJECT", "each() returned undefined for a row", {
      hint: "Return a row, an array of rows, or null for a row without output.",
    });
  return result === null ? [] : Array.isArray(result) ? result : [result];
}

class Calls implements Reporter {
  readonly chunks: Chunks;
  settled = 0;

  readonly #input: string;
  /** The calls without a result: the numbers of each one's rows, by the first of them. */
  readonly #open = new Map<number, number[]>();
  /** One past the last row that has started, and the rows before it that have not. */
  #started = 0;
  readonly #passed = new Set<number>();
  #inFlight = 0;
  #threw = 0;
  /** The row whose result is being recorded. */
  #recording = 0;
  #origins: number[] = [];
  #failed: number[] = [];
  #failures: Failure[] = [];
  #fatal: { thrown: unknown } | undefined;
  #wake: (() => void) | undefined;
  #lastCalls: Promise<void> | undefined;
  #refusalsThrown = false;

  constructor(
    private readonly job: TransformJob,
    private readonly call: (rows: Row[]) => unknown,
  ) {
    this.chunks = new Chunks(job, this);
    this.#input = job.feeds[0];
    holdRefusals(() => (this.#lastCalls ??= this.#letCallsFinish()));
  }

  report(): Report {
    return {
      rowsIn: this.settled,
      reach: [{ taken: this.#started, done: this.#started }],
      open: [...this.#open.values(), [...this.#passed]].flat().sort((a, b) => a - b),
      origins: this.#origins.splice(0),
      failed: this.#failed.splice(0),
      failures: this.#failures.splice(0),
    };
  }

  get #halted(): boolean {
    return this.#fatal !== undefined || stopReason() !== undefined;
  }

  #callEnded(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  async #startAll(reader: InputReader): Promise<void> {
    const batches = this.job.batch ? new Batches(reader, this.job.batch) : undefined;
    for (let startedInCommit = 0; ; ) {
      const batch = batches
        ? await batches.next()
        : (reader.ready || (await reader.fill())) && { ordinals: [this.#started], rows: [reader.take()] };
      while (this.#inFlight >= this.job.concurrency) await this.#callEnded();
      if (!batch || this.#halted) return;
      // A call that waited in the throttle would use up its own timeouts there.
      const vacant = vacancy();
      if (vacant) await vacant;
      this.chunks.cutIfDue();
      // The other lanes may each start one call while a chunk commits. If it is refused, their answers are saved.
      while (this.chunks.committing && startedInCommit >= this.job.concurrency - 1) await this.chunks.committing;
      startedInCommit = this.chunks.committing ? startedInCommit + 1 : 0;
      if (this.#halted) return;
      this.#start(batch);
    }
  }

  #start({ ordinals, rows }: Batch): void {
    const first = ordinals[0];
    for (const ordinal of ordinals) {
      while (this.#started < ordinal) this.#passed.add(this.#started++);
      if (ordinal === this.#started) this.#started++;
      else this.#passed.delete(ordinal);
    }
    this.#open.set(first, ordinals);
    this.#inFlight++;
    const returned = (value: unknown) => this.#end(first, () => this.#save(ordinals, value));
    const threw = (thrown: unknown) => this.#end(first, () => this.#fail(ordinals, thrown));
    try {
      const result = withRows(this.#input, first, rows, () => this.call(rows));
      if (typeof (result as PromiseLike<unknown> | null)?.then === "function")
        Promise.resolve(result).then(returned, threw);
      else returned(result);
    } catch (thrown) {
      threw(thrown);
    }
  }

  /** Whether the call's result can be trusted. One that croft cut short stays open, whatever the code made of it. */
  #counts(first: number): boolean {
    const stop = stopReason();
    return !stop || (stop.code === "BUDGET_SPENT" && !this.#refusalsThrown && !wasRefused(this.#input, first));
  }

  async #letCallsFinish(): Promise<void> {
    await requestsSettled();
    const deadline = performance.now() + LAST_CALLS_MS;
    while (this.#open.keys().some((first) => this.#counts(first)) && performance.now() < deadline)
      await Bun.sleep(LAST_CALLS_POLL_MS);
    this.#refusalsThrown = true;
  }

  #end(first: number, record: () => void): void {
    this.#recording = first;
    try {
      if (this.#counts(first)) {
        record();
        this.settled += this.#open.get(first)?.length ?? 0;
        this.#open.delete(first);
        progress(this.settled);
      }
    } catch (thrown) {
      if (!this.#fatal) reportFailedRow(this.#input, this.#recording);
      this.#fatal ??= { thrown };
    }
    this.#inFlight--;
    this.#wake?.();
    this.#wake = undefined;
  }

  /** All of a call's outputs are spooled, or none. */
  #save(ordinals: number[], returned: unknown): void {
    const { spool } = this.chunks;
    const results = this.job.batch ? resultsOf(returned, ordinals.length) : [returned];
    const origins: number[] = [];
    let lines = "";
    for (let i = 0; i < ordinals.length; i++) {
      this.#recording = ordinals[i];
      for (const output of outputsIn(results[i])) lines += encodeRow(output, spool.rows + origins.push(ordinals[i]));
    }
    spool.append(lines, origins.length);
    for (const origin of origins) this.#origins.push(origin);
  }

  #fail(ordinals: number[], thrown: unknown): void {
    if (isMistake(thrown)) throw thrown;
    rowsThrew((_, ordinal) => ordinal === ordinals[0], thrown);
    this.#threw += ordinals.length;
    const { code, message, own } = toProblem(thrown);
    if (own || this.#threw > this.job.maxFailures) throw thrown;
    for (const ordinal of ordinals) {
      this.#failed.push(ordinal);
      this.#failures.push({ code, message });
    }
  }

  async run(reader: InputReader): Promise<void> {
    await this.#startAll(reader);
    while (this.#inFlight > 0) {
      this.chunks.cutIfDue();
      await this.#callEnded();
    }
    await this.chunks.committing;
    // A call that throws leaves its other promises unawaited.
    if (!this.#halted && this.#threw === 0) await throwUnhandled();
    if (!this.#halted) return this.chunks.finish();
    if (stopReason()?.code === "BUDGET_SPENT" || !this.chunks.wouldReplaceTable) this.chunks.cut();
    await this.chunks.committing;
    if (this.#fatal) throw this.#fatal.thrown;
  }
}

export async function runEach(job: TransformJob, code: EachCode, shared: Context): Promise<void> {
  const inputs = new Inputs(job.inputs);
  const context: EachContext = { ...shared, query, rows: ((input: string) => inputs.whole(input)) as Reader };
  const calls = new Calls(job, (rows) => code.each(job.batch ? rows : rows[0], context));
  using _clock = calls.chunks;
  await calls.run(await inputs.open(job.feeds[0], "newRows"));
}
