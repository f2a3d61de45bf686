// How far a position may go behind a loop, of which only two things can be seen: when it takes a row, and when
// it yields one.
//
// A loop that yields nothing for a row looks exactly like one that holds the row back to yield for it later.
// So rows are never passed for having been taken. They are passed in order, one for each output, and only when
// the loop comes back for another row: until then the last one may give more. That is exact for one output a
// row, whether plain, batched or read ahead; it lags for a loop that drops rows, which then come again.

/** One pass over one input's new rows. */
export class Pass {
  taken = 0;
  /** The rows whose outputs have all been yielded. */
  done = 0;
  exhausted = false;

  #outputs = 0; // since the loop last asked for a row
  #inARow = 0; // rows taken since the last output
  #mostInARow = 0;
  #multiplies = false;

  /** Whether rows that were taken may still give outputs. */
  get holdsRows(): boolean {
    return this.done + this.#outputs < this.taken;
  }

  take(): void {
    this.taken++;
    this.#inARow++;
  }

  give(outputs: number): void {
    this.#outputs += outputs;
    if (this.#inARow > this.#mostInARow) this.#mostInARow = this.#inARow;
    this.#inARow = 0;
  }

  /** The loop asks for a row. */
  settle(): void {
    if (this.#outputs === 0) return;
    const counted = this.done + this.#outputs;
    this.#outputs = 0;
    // Once a row has given several outputs, counting them proves nothing. The loop may then be holding as many
    // rows as it was ever seen to take without a yield.
    this.#multiplies ||= counted > this.taken;
    this.done = Math.min(counted, this.#multiplies ? this.taken - Math.max(this.#mostInARow - 1, 0) : this.taken);
  }

  /** The code has ended well. A loop that was left early may have been left halfway through its last row. */
  finish(): void {
    this.settle();
    this.done = this.exhausted ? this.taken : Math.max(Math.min(this.done, this.taken - 1), 0);
  }
}

/** The passes of one run of rows(): for each input, the one that was begun last. */
export class Passes {
  readonly #byInput = new Map<string, Pass>();
  #current: Pass | undefined;
  #others: Pass[] = [];

  begin(input: string): Pass {
    const pass = new Pass();
    this.#byInput.set(input, pass);
    return pass;
  }

  of(input: string): Pass | undefined {
    return this.#byInput.get(input);
  }

  get done(): number {
    return this.#byInput.values().reduce((sum, pass) => sum + pass.done, 0);
  }

  /** The loop asks `pass` for a row. */
  ask(pass: Pass): void {
    if (pass !== this.#current) {
      if (this.#current?.exhausted) this.#current.settle();
      this.#current = pass;
      this.#others = [...this.#byInput.values()].filter((other) => other !== pass);
    }
    pass.settle();
  }

  /** An output counts for no pass while it could belong to another. */
  give(outputs: number): void {
    if (outputs > 0 && !this.#others.some((other) => other.holdsRows)) this.#current?.give(outputs);
  }

  finish(): void {
    for (const pass of this.#byInput.values()) pass.finish();
  }
}
