// Runs a transform that is written as rows().

import type { Context, Query, Reader, Row, RowsTransform, TransformContext } from "../croft.d.ts";
import { query } from "../input/query.ts";
import { sharedStreamOf, type Watcher } from "../input/reader.ts";
import { fresh } from "../net/fresh.ts";
import { finishRows, loopGaveUp, loopWentOn, rowsThrew, takeRow } from "../net/work.ts";
import { progress, send } from "../protocol.ts";
import { outputsOf } from "../rows.ts";
import { stopReason } from "../stop.ts";
import { throwUnhandled } from "../strays.ts";
import { Chunks, type Report, type Reporter } from "./chunks.ts";
import { CountedPass } from "./counted_pass.ts";
import { Inputs, isMistake, reportFailedRow, type TransformJob } from "./job.ts";
import { Passes, StatedPass } from "./passes.ts";

class Loop implements Reporter {
  readonly chunks: Chunks;
  readonly #inputs: Inputs;
  readonly #passes: Passes;
  /** rows() has returned, and so its outputs are taken as they come. */
  #streaming = false;
  #rowsIn = 0;
  #currentInput = "";
  #currentOrdinal = 0;

  constructor(private readonly job: TransformJob) {
    this.chunks = new Chunks(job, this);
    this.#inputs = new Inputs(job);
    this.#passes = new Passes(job.checkpoints ? StatedPass : CountedPass);
  }

  get settled(): number {
    return this.#passes.done;
  }

  report(): Report {
    const reach = this.job.feeds.map((input) => {
      const pass = this.#passes.of(input);
      return pass ? { taken: pass.taken, done: pass.done } : null;
    });
    return { rowsIn: this.#rowsIn, reach };
  }

  /** Beside feeds, rows() and query() are lookups. Without any, they are what the transform processes. */
  context(shared: Context): TransformContext {
    const looksUp = this.job.feeds.length > 0;
    const rows = (input: string) =>
      this.#inputs.whole(input, looksUp ? undefined : (ordinal, row) => this.#take(input, ordinal, row));
    const counted = async (sql: string, ...params: unknown[]) => {
      const result = await query(sql, ...params);
      this.#rowsIn += result.length;
      return result;
    };
    const newRows = (input: string) => {
      this.#inputs.check(input, "newRows");
      return this.job.incremental ? this.#newRows(input) : rows(input);
    };
    return {
      ...shared,
      rows: rows as Reader,
      newRows: newRows as Reader,
      query: looksUp ? query : (counted as Query),
      fresh,
      checkpoint: () => this.#checkpoint(),
    };
  }

  /** After a stop, the code may have caught a refused request, and have skipped its row. */
  async #checkpoint(): Promise<void> {
    const stop = stopReason();
    if (stop) throw stop;
    if (!this.#streaming) return;
    this.#passes.checkpoint();
    this.chunks.cutIfDue();
    await this.chunks.committing;
  }

  #take(input: string, ordinal: number, row: Row): void {
    this.#currentInput = input;
    this.#currentOrdinal = ordinal;
    takeRow(input, ordinal, row);
    progress(++this.#rowsIn);
  }

  #newRows(input: string): AsyncIterable<Row> {
    const watch = (): Watcher => {
      const pass = this.#passes.begin(input);
      return {
        asked: (more) => {
          // The code may have caught a refused request, and be skipping its row.
          const stop = stopReason();
          if (stop) return Promise.reject(stop);
          this.#passes.ask(pass);
          if (more) {
            this.chunks.cutIfDue();
          } else {
            pass.runOut();
            loopWentOn();
          }
          return this.chunks.committing;
        },
        taken: (row) => {
          this.#take(input, pass.taken, row);
          pass.take();
        },
      };
    };
    return sharedStreamOf(() => this.#inputs.open(input, "newRows"), watch);
  }

  /** A full chunk is cut only when the loop goes on, so that its position can pass the row that filled it. */
  #give(output: unknown): void {
    const { chunks } = this;
    if (chunks.full) chunks.cut();
    const before = chunks.spool.rows;
    chunks.spool.write(output);
    this.#passes.give(chunks.spool.rows - before);
    loopWentOn();
    progress();
  }

  /** The code threw on the row that it has, or on an earlier one whose answer came `late` and gave no output yet. */
  #suspects(input: string, ordinal: number, late: boolean): boolean {
    if (input === this.#currentInput && ordinal === this.#currentOrdinal) return true;
    return late && ordinal >= (this.#passes.of(input)?.done ?? this.chunks.spool.rows);
  }

  /** Takes all that the code yields. After a stop, what it yields may stand in for a refused request. */
  async drain(code: () => unknown): Promise<void> {
    let inCode = true;
    try {
      const outputs = await outputsOf(code());
      this.#streaming = true;
      for await (const output of outputs) {
        if (stopReason()) return;
        inCode = false;
        this.#give(output);
        if (this.chunks.committing) await this.chunks.committing;
        inCode = true;
      }
    } catch (thrown) {
      // The meter lags, and the next cost estimate divides the requests by it.
      send({ type: "progress", rowsIn: this.#rowsIn });
      if (stopReason()) return;
      if (inCode && !isMistake(thrown))
        rowsThrew((input, ordinal, late) => this.#suspects(input, ordinal, late), thrown);
      if (this.#passes.of(this.#currentInput)?.exhausted === false)
        reportFailedRow(this.#currentInput, this.#currentOrdinal);
      if (this.job.checkpoints && this.job.incremental && this.settled > 0 && !this.chunks.wouldReplaceTable) {
        this.chunks.cut();
        await this.chunks.committing;
      }
      throw thrown;
    }
  }

  async end(): Promise<void> {
    const stop = stopReason();
    if (!stop) {
      await throwUnhandled();
      finishRows();
      this.#passes.finish(loopGaveUp());
      await this.chunks.finish();
    } else if (stop.code === "BUDGET_SPENT") {
      this.chunks.cut();
      await this.chunks.committing;
    }
  }
}

export async function runLoop(job: TransformJob, options: RowsTransform, shared: Context): Promise<void> {
  const loop = new Loop(job);
  using _clock = loop.chunks;
  await loop.drain(() => options.rows(loop.context(shared)));
  await loop.end();
}
