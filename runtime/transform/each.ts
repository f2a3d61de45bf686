// Runs a transform that is written as each().
//
// Calls start in the rows' order, but for batches that are formed again, and end in any. A chunk's position passes
// the last row that has started, and lists those before it that have no result yet, which croft queues. So a slow
// row holds nothing back, and memory is bounded by the calls in flight.
//
// Calls may share a promise or a queue, so a refusal can reach any of them, and be caught. At the cap, refusals
// are therefore held back while other calls finish, and no call that ends after they are let go is saved.

import type { Context, EachContext, Reader, Row } from "../croft.d.ts";
import { query } from "../input/query.ts";
import type { InputReader } from "../input/reader.ts";
import { tokenCap } from "../net/calls.ts";
import { fresh } from "../net/fresh.ts";
import { holdRefusals, mayHoldBack, requestsSettled, vacancy } from "../net/gateway.ts";
import { assignToCalls, finishRows, keepResponses, wasRefused, withRows } from "../net/work.ts";
import { progress, warn } from "../protocol.ts";
import { isPending } from "../rows.ts";
import { stopReason } from "../stop.ts";
import { throwUnhandled } from "../strays.ts";
import { type Batch, Batches } from "./batches.ts";
import { Chunks, type Report, type Reporter } from "./chunks.ts";
import { Inputs, reportFailedRow, type TransformJob } from "./job.ts";
import { dueCalls, later, Postponed } from "./later.ts";
import { Outcomes } from "./outcomes.ts";

/** At the cap: how long calls have to end once the last answer has come, and how often they are looked at. */
const LAST_CALLS_MS = 1000;
const LAST_CALLS_POLL_MS = 10;

export interface EachCode {
  each(rows: Row | Row[], context: EachContext): unknown;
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
  readonly #outcomes: Outcomes;
  /** Halves of batches that were refused. The last is the next to start. */
  readonly #halves: Batch[] = [];
  #startedInCommit = 0;
  #fatal: { thrown: unknown } | undefined;
  #wake: (() => void) | undefined;
  #lastCalls: Promise<void> | undefined;
  #refusalsThrown = false;

  constructor(
    private readonly job: TransformJob,
    private readonly call: (rows: Row[]) => unknown,
  ) {
    this.chunks = new Chunks(job, this);
    this.#outcomes = new Outcomes(job, this.chunks.spool);
    this.#input = job.feeds[0];
    holdRefusals(() => (this.#lastCalls ??= this.#letCallsFinish()));
  }

  report(): Report {
    return {
      rowsIn: this.settled,
      reach: [{ taken: this.#started, done: this.#started }],
      open: [...this.#open.values(), [...this.#passed]].flat().sort((a, b) => a - b),
      ...this.#outcomes.take(),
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

  /** Whether a call could start now. Code that never waits is spared a promise for each row this way. */
  get #hasRoom(): boolean {
    const { chunks, job } = this;
    return this.#inFlight < job.concurrency && !(chunks.committing && this.#startedInCommit >= job.concurrency - 1);
  }

  /** The other lanes may each start one call while a chunk commits. If it is refused, their answers are saved. */
  async #awaitRoom(): Promise<void> {
    while (this.#inFlight >= this.job.concurrency) await this.#callEnded();
    // A call that waited in the throttle would use up its own timeouts there.
    if (!this.#halted) await vacancy();
    this.#cutIfDue();
    while (!this.#hasRoom) await this.chunks.committing;
  }

  /** A wait commits at once: from then on, its rows may change and still find their job. */
  #cutIfDue(): void {
    if (this.#halted) return;
    if (this.#outcomes.hasWaits && this.job.batch) this.chunks.cut(true);
    else this.chunks.cutIfDue();
  }

  async #startAll(reader: InputReader): Promise<void> {
    for await (const batch of dueCalls(this.job.waiting, reader)) {
      await this.#awaitRoom();
      if (this.#halted) return;
      this.#start(batch);
    }
    const batches = this.job.batch ? new Batches(reader, this.job.batch, this.#started) : undefined;
    for (;;) {
      const batch = batches
        ? await batches.next()
        : (reader.ready || (await reader.fill())) && { ordinals: [this.#started], rows: [reader.take()] };
      if (!batch) return;
      this.#cutIfDue();
      if (!this.#hasRoom || mayHoldBack()) await this.#awaitRoom();
      if (this.#halves.length > 0) await this.#startHalves();
      if (tokenCap() && !(await this.#awaitRoomBesideJobs())) return;
      if (this.#halted) return;
      this.#start(batch);
    }
  }

  /** A job's tokens are unknown until it ends, so under a cap on them it counts as a call in flight. */
  async #awaitRoomBesideJobs(): Promise<boolean> {
    const isFull = () => this.#inFlight + this.#outcomes.jobs >= this.job.concurrency;
    while (isFull() && this.#inFlight > 0) await this.#callEnded();
    if (!isFull() || this.#halted) return true;
    const { jobs } = this.#outcomes;
    warn({
      code: "JOBS_CAPPED",
      message: `${jobs === 1 ? "a job is" : `${jobs} jobs are`} running, whose tokens ${tokenCap()?.name} cannot count yet`,
      effect: "The other rows start as jobs end.",
    });
    return false;
  }

  /** Leaves room for another call. */
  async #startHalves(): Promise<void> {
    for (await this.#awaitRoom(); this.#halves.length > 0 && !this.#halted; await this.#awaitRoom())
      this.#start(this.#halves.pop() as Batch);
  }

  #start(batch: Batch): void {
    const { ordinals, rows } = batch;
    for (const ordinal of ordinals) {
      while (this.#started < ordinal) this.#passed.add(this.#started++);
      if (ordinal === this.#started) this.#started++;
      else this.#passed.delete(ordinal);
    }
    this.#open.set(ordinals[0], ordinals);
    this.#inFlight++;
    this.#startedInCommit = this.chunks.committing ? this.#startedInCommit + 1 : 0;
    const returned = (value: unknown) => this.#returned(batch, value);
    const threw = (thrown: unknown) => this.#threw(batch, thrown);
    try {
      const subject = { input: this.#input, ordinal: ordinals[0], rows, call: batch.call?.id };
      const result = withRows(subject, () => this.call(rows));
      if (isPending(result)) Promise.resolve(result).then(returned, threw);
      else returned(result);
    } catch (thrown) {
      threw(thrown);
    }
  }

  #returned(batch: Batch, value: unknown): void {
    const outcomes = this.#outcomes;
    if (value instanceof Postponed) {
      value.delayMs().then(
        (delayMs) => this.#end(batch, () => outcomes.wait(batch, delayMs)),
        (thrown) => this.#end(batch, () => this.#halt(thrown), false),
      );
      return;
    }
    outcomes.noteAnswers(batch);
    this.#end(batch, () => {
      const excess = outcomes.save(batch, value);
      if (excess) this.#halt(excess);
    });
  }

  #threw(batch: Batch, thrown: unknown): void {
    if (this.#outcomes.mayHalve(batch, thrown)) this.#end(batch, () => this.#halve(batch), false);
    else this.#end(batch, () => this.#outcomes.fail(batch, thrown));
  }

  #halve({ ordinals, rows }: Batch): void {
    const half = Math.ceil(rows.length / 2);
    this.#halves.push(
      { ordinals: ordinals.slice(half), rows: rows.slice(half) },
      { ordinals: ordinals.slice(0, half), rows: rows.slice(0, half) },
    );
    this.#open.delete(ordinals[0]);
    for (const ordinal of ordinals) this.#passed.add(ordinal);
    keepResponses(ordinals[0], "to come");
  }

  #halt(thrown: unknown): void {
    if (!this.#fatal) reportFailedRow(this.#input, this.#outcomes.row);
    this.#fatal ??= { thrown };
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

  /** With `settles`, the rows have their outcome once `record` has returned. */
  #end({ ordinals }: Batch, record: () => void, settles = true): void {
    const first = ordinals[0];
    this.#outcomes.row = first;
    try {
      if (this.#counts(first)) {
        record();
        if (settles && this.#open.delete(first)) this.settled += ordinals.length;
        progress(this.settled);
      }
    } catch (thrown) {
      this.#halt(thrown);
    }
    this.#inFlight--;
    this.#wake?.();
    this.#wake = undefined;
  }

  async run(reader: InputReader): Promise<void> {
    await this.#startAll(reader);
    while (this.#inFlight > 0 || (this.#halves.length > 0 && !this.#halted)) {
      this.#cutIfDue();
      await (this.#halves.length > 0 && !this.#halted ? this.#startHalves() : this.#callEnded());
    }
    await this.chunks.committing;
    // A call that throws leaves its other promises unawaited.
    if (!this.#halted && this.#outcomes.threw === 0) await throwUnhandled();
    if (!this.#halted) {
      finishRows();
      return this.chunks.finish();
    }
    const { hasWaits } = this.#outcomes;
    if (stopReason()?.code === "BUDGET_SPENT" || hasWaits || !this.chunks.wouldReplaceTable) this.chunks.cut(hasWaits);
    await this.chunks.committing;
    if (this.#fatal) throw this.#fatal.thrown;
  }
}

export async function runEach(job: TransformJob, code: EachCode, shared: Context): Promise<void> {
  const inputs = new Inputs(job);
  assignToCalls(job.waiting);
  const context: EachContext = {
    ...shared,
    query,
    fresh,
    later,
    rows: ((input: string) => inputs.whole(input)) as Reader,
  };
  const calls = new Calls(job, (rows) => code.each(job.batch ? rows : rows[0], context));
  using _clock = calls.chunks;
  await calls.run(await inputs.open(job.feeds[0], "newRows"));
}
