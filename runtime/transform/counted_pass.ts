// How far a position may go behind a loop that calls no checkpoint(). Only two things can be seen of it: when it
// takes a row, and when it yields one.
//
// A loop that yields nothing for a row looks exactly like one that holds the row back to yield for it later.
// So rows are never passed for having been taken. They are passed in order, one for each output, and only when
// the loop comes back for another row: until then the last one may give more. That is exact for one output a
// row, whether plain or read ahead; it lags for a loop that drops rows, which then come again.
//
// Behind a loop that gathers batches, the count is rounded down to the end of one. The next run then makes the
// same batches, whose answers are saved; and what is yielded between batches passes no row that waits in one.
import type { Pass } from "./passes.ts";

/** Rounding gives up no more rows than this, since a plain loop can look by chance as if it had gathered some. */
const MOST_ROUNDED_ROWS = 10_000;

export class CountedPass implements Pass {
  taken = 0;
  done = 0;
  exhausted = false;

  #outputs = 0; // since the loop last asked for a row
  #counted = 0; // one row for each output before those
  #safe = 0; // `done`, before it is rounded
  #inARow = 0; // rows taken since the last output
  #lastInARow = 0;
  #mostInARow = 0;
  #multiplies = false;

  /** Once the loop has yielded a batch: `taken` at the end of each that `done` has yet to pass. */
  #batchEnds: number[] | undefined;
  /** 1 if a batch seems to be closed by the first row of the next. A wrong guess costs answers, and no row. */
  #carried = 0;

  /** `#counted` when the rows ran out, if the loop was reading ahead and had yielded once for each row. */
  #countedAtEnd = Infinity;

  /** Whether rows that were taken may still give outputs. */
  get holdsRows(): boolean {
    return this.#counted + this.#outputs < this.taken;
  }

  take(): void {
    this.taken++;
    this.#inARow++;
  }

  give(outputs: number): void {
    this.#outputs += outputs;
    if (this.#inARow > 0) this.#lastInARow = this.#inARow;
    if (this.#inARow > this.#mostInARow) this.#mostInARow = this.#inARow;
    this.#inARow = 0;
  }

  /** The loop asks for a row. */
  settle(): void {
    if (this.#outputs === 0) return;
    const counted = this.#counted + this.#outputs;
    const gathers = this.#mostInARow > 1;
    if (gathers && this.#outputs > 1) this.#endBatch(this.taken - counted);
    this.#outputs = 0;
    this.#counted = Math.min(counted, this.taken);

    // A loop that gathers may hold its last row while another's second output makes up the count. Once there are
    // more outputs than rows, it may hold as many as it was ever seen to take without a yield.
    this.#multiplies ||= counted > this.taken;
    const held = !gathers ? 0 : this.#multiplies ? this.#mostInARow - 1 : 1;
    this.#safe = Math.min(this.#counted, this.taken - held);
    this.done = this.#batchEnds ? this.#rounded(this.#batchEnds) : this.#safe;
  }

  /** A loop that carries a row over takes one more before its first batch than before the others, and owes one. */
  #endBatch(owed: number): void {
    const fewer = this.#mostInARow - this.#lastInARow;
    if (fewer > 0) this.#carried = Number(owed === 1 || (owed !== 0 && fewer === 1));
    this.#batchEnds ??= [];
    this.#batchEnds.push(this.taken);
  }

  #rounded(ends: number[]): number {
    let end = 0;
    while (ends.length > 0 && ends[0] - this.#carried <= this.#safe) end = (ends.shift() as number) - this.#carried;
    return Math.max(end, this.done, this.#safe - MOST_ROUNDED_ROWS);
  }

  /** The loop has asked for a row, and there is none. */
  runOut(): void {
    const readsAhead = !this.#batchEnds && this.#counted > 0 && this.taken - this.#counted === this.#mostInARow - 1;
    if (readsAhead && !this.exhausted) this.#countedAtEnd = this.#counted;
    this.exhausted = true;
  }

  /**
   * The code has ended well. If it read all rows, they are settled, unless it `gaveUp` on those that it held or
   * stopped halfway through yielding for them. A loop that was left early may be halfway through its last row.
   */
  finish(gaveUp: boolean): void {
    this.settle();
    const halfway = this.#counted > this.#countedAtEnd && this.#counted < this.taken;
    const settled = this.exhausted && !halfway && !(gaveUp && this.#safe < this.taken);
    this.done = settled ? this.taken : Math.max(Math.min(this.done || this.#safe, this.taken - 1), 0);
  }
}
