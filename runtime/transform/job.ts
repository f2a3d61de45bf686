// What src/run/transform/step.c asks of the worker, and the inputs that it serves.
import type { Row } from "../croft.d.ts";
import { type Exported, InputReader, streamOf } from "../input/reader.ts";
import { observeReads } from "../input/reads.ts";
import { Problem } from "../problem.ts";
import { ask, progress, send } from "../protocol.ts";

export interface TransformJob {
  inputs: string[];
  incremental: boolean;
  /** The inputs whose new rows the code may read. Their rows are numbered from 0, in the order they come. */
  feeds: string[];
  /** The file for the output rows. */
  spool: string;
  /** The code makes requests, so it waits for each commit: a failing check stops the spending. */
  paid: boolean;
  /** The next commit starts the table, which a chunk without rows is no reason to do. */
  startsTable: boolean;
  /** It also sends the table that is there to the trash. */
  replacesTable: boolean;
  /** The code calls checkpoint(), so nothing else moves a position. */
  checkpoints: boolean;
  /** For each(). `batch` is 0 when it takes single rows. */
  batch: number;
  concurrency: number;
  maxFailures: number;
  /** A request of the asset has succeeded in some earlier step. */
  everAnswered: boolean;
  /** Every call that ended in later(). The rows of those that are due come first among the new rows, in this order. */
  waiting: WaitingCall[];
}

export interface WaitingCall {
  id: string;
  /** The ids of its saved responses. */
  answers: number[];
  /** Its time has not come. */
  pending: boolean;
  /** For one that is due: whether each of its rows has come again since, so that its result here is not wanted. */
  superseded?: boolean[];
  /** The input's columns that its rows did not have. */
  lacks?: string[];
}

const MISTAKES = ["SECRET_MISSING", "UNDECLARED_INPUT", "UNKNOWN_INPUT_COLUMN"];

/** Whether the code threw on a mistake of its own, for which neither a row nor an answer is to blame. */
export const isMistake = (thrown: unknown): boolean => thrown instanceof Problem && MISTAKES.includes(thrown.code);

/** Tells croft at which new row the code was when it failed, so that the problem can name its key. */
export const reportFailedRow = (input: string, row: number): void => send({ type: "failedRow", input, row });

export class Inputs {
  readonly #exports = new Map<string, Promise<Exported>>();

  constructor(private readonly job: TransformJob) {}

  /** `caller` is the function that the code passed the name to. */
  check(input: unknown, caller: string): void {
    if (this.job.inputs.includes(input as string)) return;
    const message = `${caller}() reads \`${String(input)}\`, which is not among this transform's inputs`;
    throw new Problem("UNDECLARED_INPUT", message, { suggest: { word: String(input), candidates: this.job.inputs } });
  }

  /** Croft exports an input once, however often it is read. */
  async open(input: string, which: "rows" | "newRows"): Promise<InputReader> {
    const slice = (first: number) => {
      const name = `${which} ${first} ${input}`;
      const exported = this.#exports.get(name) ?? ask<Exported>({ type: which, input, first });
      this.#exports.set(name, exported);
      return exported;
    };
    const onRead = this.job.paid && which === "newRows" ? observeReads(input) : undefined;
    return new InputReader(await slice(0), { name: `the input \`${input}\``, onRead }, slice);
  }

  /** ctx.rows(). `taken` hears of each row, with its number. */
  whole(input: string, taken?: (ordinal: number, row: Row) => void): AsyncIterable<Row> {
    this.check(input, "rows");
    return streamOf(
      () => this.open(input, "rows"),
      () => {
        let ordinal = 0;
        return { asked: () => void progress(), taken: (row) => taken?.(ordinal++, row) };
      },
    );
  }
}
