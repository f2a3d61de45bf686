// Streams the rows of the files that src/run/host/code_rows.c wrote.

import type { Row } from "../croft.d.ts";
import { stop } from "../stop.ts";
import { type Block, readBlock } from "./blocks.ts";
import { type ExportedColumn, type RowOrigin, rowMaker } from "./values.ts";

export interface Exported {
  path: string;
  /** How many of the file's rows to read. */
  rows: number;
  columns: ExportedColumn[];
  /** Under `watch`: all of the input's columns. */
  allColumns?: string[];
  /** When the file is a slice and more follow: the number of the next one's first row. */
  next?: number;
}

/** Asks for the slice that begins at a row. */
type Slicer = (first: number) => Promise<Exported>;

/**
 * Rows are taken without a promise for each: `while (reader.ready || (await reader.fill())) reader.take()`.
 * It holds no descriptor, so it can be dropped at any point.
 */
export class InputReader {
  readonly #slice: Slicer | undefined;
  readonly #make: (block: Block, row: number) => Row;
  #path = "";
  #following: Promise<Exported> | undefined;
  #block: Block = [];
  #rows = 0;
  #next = 0;
  #offset = 0;
  #unread = 0;

  constructor(exported: Exported, origin: RowOrigin, slice?: Slicer) {
    this.#slice = slice;
    this.#make = rowMaker(exported.columns, { ...origin, allColumns: exported.allColumns });
    this.#enter(exported);
  }

  get ready(): boolean {
    return this.#next < this.#rows;
  }

  take(): Row {
    return this.#make(this.#block, this.#next++);
  }

  /** Reads on, once all that was read has been taken. False at the end. One call at a time. */
  async fill(): Promise<boolean> {
    // A slice that croft cannot write is no fault of the code's, so the row at hand keeps its responses.
    if (this.#unread === 0 && this.#following)
      this.#enter(await this.#following.catch((refusal) => Promise.reject(stop(refusal))));
    if (this.#unread === 0) return false;
    ({ block: this.#block, end: this.#offset } = await readBlock(this.#path, this.#offset));
    this.#rows = Math.min(this.#block[0].length, this.#unread);
    this.#unread -= this.#rows;
    this.#next = 0;
    return true;
  }

  /** Croft writes the following slice while this one is read. Its failure counts only if the code gets there. */
  #enter({ path, rows, next }: Exported): void {
    this.#path = path;
    this.#offset = 0;
    this.#unread = rows;
    this.#following = next === undefined ? undefined : this.#slice?.(next);
    this.#following?.catch(() => {});
  }
}

/** What a stream tells of its use. */
export interface Watcher {
  /** The code wants a row, or the end; it gets it once the returned promise, if any, has settled. */
  asked(more: boolean): Promise<unknown> | undefined;
  taken(row: Row): void;
}

/** An input as code sees it: each `for await` reads it from the start. */
export function streamOf(open: () => Promise<InputReader>, watch: () => Watcher): AsyncIterable<Row> {
  return { [Symbol.asyncIterator]: () => new Stream(open, watch()) };
}

/**
 * An input whose rows cost money: loops that overlap, such as a pool of workers, share its rows as they would
 * a generator's. A loop that begins once those have ended reads from the start.
 */
export function sharedStreamOf(open: () => Promise<InputReader>, watch: () => Watcher): AsyncIterable<Row> {
  let stream: Stream | undefined;
  return {
    [Symbol.asyncIterator]() {
      if (!stream || stream.ended) stream = new Stream(open, watch());
      return stream;
    },
  };
}

/** An async generator would do, at twice the cost for each row. */
class Stream implements AsyncIterableIterator<Row> {
  /** It ran out, or a loop over it was left. */
  ended = false;

  #reader: InputReader | undefined;
  /** The calls of next() that have to wait, in order. */
  #queue: Promise<unknown> = Promise.resolve();
  #queued = 0;

  constructor(
    private readonly open: () => Promise<InputReader>,
    private readonly watcher: Watcher,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Row>> {
    const reader = this.#reader;
    if (this.#queued > 0 || !reader?.ready) return this.#enqueue(() => this.#fillAndTake());
    const wait = this.watcher.asked(true);
    return wait ? this.#enqueue(() => wait.then(() => this.#take(reader))) : Promise.resolve(this.#take(reader));
  }

  async return(): Promise<IteratorResult<Row>> {
    this.ended = true;
    return { done: true, value: undefined };
  }

  #enqueue(call: () => Promise<IteratorResult<Row>>): Promise<IteratorResult<Row>> {
    const started = this.#queued++ > 0 ? this.#queue.then(call) : call();
    const result = started.finally(() => this.#queued--);
    this.#queue = result;
    return result;
  }

  async #fillAndTake(): Promise<IteratorResult<Row>> {
    this.#reader ??= await this.open();
    const more = this.#reader.ready || (await this.#reader.fill());
    await this.watcher.asked(more);
    this.ended ||= !more;
    return more ? this.#take(this.#reader) : { done: true, value: undefined };
  }

  #take(reader: InputReader): IteratorResult<Row> {
    const value = reader.take();
    this.watcher.taken(value);
    return { done: false, value };
  }
}
