// Cuts a transform's output into chunks, which src/run/transform/chunk.h describes and croft commits.

import { columnsRead } from "../input/reads.ts";
import { rowsCommitted } from "../net/work.ts";
import type { ProblemJson } from "../problem.ts";
import { ask, send } from "../protocol.ts";
import { Spool } from "../rows.ts";
import { stop } from "../stop.ts";
import type { TransformJob } from "./job.ts";

const CHUNK_ROWS = 500;
const CHUNK_MS = 60_000;
const CLOCK_MS = 1000;

/** A whole-table transform commits once. Its chunks only let croft look at the rows while more are made. */
const WHOLE_TABLE_CHUNK_ROWS = 20_000;

/** How far the code has come in one feed: it has had `taken` rows, and the position may pass `done` of them. */
interface FeedProgress {
  taken: number;
  done: number;
}

/** `transient`: its cause may pass. */
export type Failure = Pick<ProblemJson, "code" | "message"> & { transient?: true };

/** A call that ended in later(). */
export interface Wait {
  id: string;
  rows: number[];
  afterMs: number;
  answers: number[];
}

/** What a chunk says of the input rows. */
export interface Report {
  rowsIn: number;
  /** For each feed; null while the code has not read it. */
  reach: (FeedProgress | null)[];
  /** For each(): the rows under `done` that have no result. */
  open?: number[];
  /** For each(): the input row of each output row since the last chunk. */
  origins?: number[];
  /** For each(): the rows that threw since the last chunk, and what each threw. */
  failed?: number[];
  failures?: Failure[];
  /** For each(): the calls that have begun to wait, or go on waiting, since the last chunk. */
  waits?: Wait[];
}

export interface Reporter {
  /** A count that changes whenever a commit could move a position. */
  readonly settled: number;
  report(): Report;
}

export class Chunks implements Disposable {
  readonly spool: Spool;
  /** The commit that paid code is to wait for. If it fails, it rejects and stops the step. */
  committing: Promise<void> | undefined;

  readonly #size: number;
  readonly #clock: Timer;
  #rowsAtCut = 0;
  #settledAtCut = 0;
  #dueAt = performance.now() + CHUNK_MS;

  constructor(
    private readonly job: TransformJob,
    private readonly reporter: Reporter,
  ) {
    this.spool = new Spool(job.spool);
    this.#size = job.incremental ? CHUNK_ROWS : WHOLE_TABLE_CHUNK_ROWS;
    this.#clock = setInterval(() => this.cutIfDue(), CLOCK_MS);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#clock);
  }

  get full(): boolean {
    return this.spool.rows - this.#rowsAtCut >= this.#size;
  }

  /** Whether a cut would trade a whole table for less than one chunk of its rebuild. */
  get wouldReplaceTable(): boolean {
    return this.job.replacesTable && this.#rowsAtCut === 0 && !this.full;
  }

  /** Code that never waits starves the clock, so this is also called for each input row. */
  cutIfDue(): void {
    if (this.full || performance.now() >= this.#dueAt) this.cut();
  }

  /** Sends what is finished, if there is any. Only rows that wait are a reason to start a table with no output. */
  cut(waits = false): void {
    const hasNews = this.spool.rows > this.#rowsAtCut || this.reporter.settled !== this.#settledAtCut;
    if (hasNews && !(this.job.startsTable && this.spool.rows === 0 && !waits)) this.#send(false);
  }

  /** The code has ended well. */
  async finish(): Promise<void> {
    this.#send(true);
    await this.committing;
  }

  #send(last: boolean): void {
    const report = this.reporter.report();
    const rows = this.spool.rows - this.#rowsAtCut;
    const chunk = {
      type: "chunk",
      end: this.spool.flush(),
      rows,
      last,
      read: this.job.feeds.map(columnsRead),
      ...report,
    };
    this.#rowsAtCut = this.spool.rows;
    this.#settledAtCut = this.reporter.settled;
    this.#dueAt = performance.now() + CHUNK_MS;
    if (this.job.paid && this.job.incremental) this.#await(ask(chunk), report);
    else send(chunk);
  }

  #await(answer: Promise<unknown>, report: Report): void {
    const committing = answer.then(() => {
      const open = new Set(report.open);
      const done = new Map(this.job.feeds.map((input, i) => [input, report.reach[i]?.done ?? 0]));
      rowsCommitted((input, ordinal) => ordinal < (done.get(input) ?? 0) && !open.has(ordinal));
      if (this.committing === committing) this.committing = undefined;
    });
    committing.catch(stop);
    this.committing = committing;
  }
}
