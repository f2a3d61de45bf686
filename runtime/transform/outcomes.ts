// What the calls of each() have come to since the last chunk: outputs, failed rows and waits.
import { checkCounted, hasAnswered } from "../net/calls.ts";
import { failedStatus, keepResponses, rowsThrew, workOfCall } from "../net/work.ts";
import { isTransient, toProblem } from "../problem.ts";
import { warn } from "../protocol.ts";
import { encodeRow, type Spool } from "../rows.ts";
import type { Batch } from "./batches.ts";
import type { Failure, Report, Wait } from "./chunks.ts";
import { isMistake, type TransformJob } from "./job.ts";
import { outputsIn, resultsOf } from "./results.ts";

/** A server says these of a request that it will not take, and does not bill. */
const REFUSALS = [400, 413, 422];
const BAD_KEY = [401, 402];

/** Rows that have waited go on waiting when the code throws. */
const WAIT_AFTER_THROW_MS = 10 * 60_000;

export class Outcomes {
  /** Rows that have failed in this step. */
  threw = 0;
  /** The row whose result is being recorded. */
  row = 0;
  /** Calls that wait with an answer, which has presumably started a job. */
  jobs: number;

  #origins: number[] = [];
  #failed: number[] = [];
  #failures: Failure[] = [];
  #waits: Wait[] = [];

  constructor(
    private readonly job: TransformJob,
    private readonly spool: Spool,
  ) {
    this.jobs = job.waiting.filter(({ pending, answers }) => pending && answers.length > 0).length;
  }

  get hasWaits(): boolean {
    return this.#waits.length > 0;
  }

  take(): Pick<Report, "origins" | "failed" | "failures" | "waits"> {
    return {
      origins: this.#origins.splice(0),
      failed: this.#failed.splice(0),
      failures: this.#failures.splice(0),
      waits: this.#waits.splice(0),
    };
  }

  /** All of a call's outputs are spooled, or none. Returns an error among its results that is one too many. */
  save({ ordinals, call }: Batch, returned: unknown): Error | undefined {
    const { spool } = this;
    const results = this.job.batch || ordinals.length > 1 ? resultsOf(returned, ordinals.length) : [returned];
    const origins: number[] = [];
    const errors: [row: number, error: Error][] = [];
    let lines = "";
    for (let i = 0; i < ordinals.length; i++) {
      if (call?.superseded?.[i]) continue;
      this.row = ordinals[i];
      const result = results[i];
      if (result instanceof Error) errors.push([this.row, result]);
      else for (const output of outputsIn(result)) lines += encodeRow(output, spool.rows + origins.push(this.row));
    }
    spool.append(lines, origins.length);
    for (const origin of origins) this.#origins.push(origin);
    for (const [row, error] of errors) this.#addFailure(row, error, isTransient(error));
    this.threw += errors.length;
    if (errors.length === 0 || this.threw <= this.job.maxFailures) return undefined;
    [this.row] = errors[0];
    return errors[0][1];
  }

  /** Call when each() has returned a result. */
  noteAnswers({ ordinals }: Batch): void {
    const work = this.job.paid ? workOfCall(ordinals[0]) : undefined;
    if (work) checkCounted(work);
  }

  wait({ ordinals, call }: Batch, afterMs: number): void {
    const answers = keepResponses(ordinals[0], "waiting");
    if (answers.length > 0) this.jobs++;
    this.#waits.push({ id: call?.id ?? crypto.randomUUID(), rows: ordinals, afterMs, answers });
  }

  /** Whether a server refused a batch before anything was paid for it, so that its halves may be tried. */
  mayHalve({ ordinals, call }: Batch, thrown: unknown): boolean {
    const refused = REFUSALS.includes(failedStatus(thrown) ?? 0);
    return refused && !call && ordinals.length > 1 && this.job.maxFailures > 0 && !workOfCall(ordinals[0])?.answered;
  }

  /** Throws on if the step is to stop, and the rows then have no result. */
  fail(batch: Batch, thrown: unknown): void {
    const { ordinals, call } = batch;
    if (isMistake(thrown)) throw thrown;
    const badKey = BAD_KEY.includes(failedStatus(thrown) ?? 0);
    const blameless = rowsThrew((_, ordinal) => ordinal === ordinals[0], thrown);
    const neverAnswered = !this.job.everAnswered && !hasAnswered();
    this.threw += ordinals.length;
    const problem = toProblem(thrown);
    if (problem.own || this.threw > this.job.maxFailures || (badKey && neverAnswered)) throw thrown;
    if (call) {
      const message = `the code threw on rows that were waiting: ${problem.message}`;
      warn({ ...problem, code: "ROWS_FAILED", message, effect: "They go on waiting, with their saved answers." });
      this.wait(batch, WAIT_AFTER_THROW_MS);
      return;
    }
    if (blameless) keepResponses(ordinals[0], "to come");
    for (const ordinal of ordinals) this.#addFailure(ordinal, thrown, badKey || isTransient(thrown));
  }

  #addFailure(row: number, thrown: unknown, transient: boolean): void {
    const { code, message } = toProblem(thrown);
    this.#failed.push(row);
    this.#failures.push({ code, message, transient: transient || undefined });
  }
}
