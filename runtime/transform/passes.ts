// How far the positions may go behind a loop.

/** One pass over one input's new rows. */
export interface Pass {
  readonly taken: number;
  /** The rows that the position may pass. */
  readonly done: number;
  readonly exhausted: boolean;
  /** Whether rows that were taken may still give outputs. */
  readonly holdsRows: boolean;
  take(): void;
  give(outputs: number): void;
  /** The loop asks for a row. */
  settle(): void;
  /** It has asked for one, and there is none. */
  runOut(): void;
  checkpoint?(): void;
  /** The code has ended well; with `gaveUp`, just after a request that failed. */
  finish(gaveUp: boolean): void;
}

/** For code that says itself which rows are done. */
export class StatedPass implements Pass {
  taken = 0;
  done = 0;
  exhausted = false;
  readonly holdsRows = false;

  take(): void {
    this.taken++;
  }

  give(): void {}

  settle(): void {}

  runOut(): void {
    this.exhausted = true;
  }

  checkpoint(): void {
    this.done = this.taken;
  }

  finish(gaveUp: boolean): void {
    if (this.exhausted && !gaveUp) this.checkpoint();
  }
}

/** The passes of one run of rows(): for each input, the one that was begun last. */
export class Passes {
  readonly #byInput = new Map<string, Pass>();
  #current: Pass | undefined;
  #others: Pass[] = [];

  constructor(private readonly Kind: new () => Pass) {}

  begin(input: string): Pass {
    const pass = new this.Kind();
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

  checkpoint(): void {
    for (const pass of this.#byInput.values()) pass.checkpoint?.();
  }

  finish(gaveUp: boolean): void {
    for (const pass of this.#byInput.values()) pass.finish(gaveUp);
  }
}
