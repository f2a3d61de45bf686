// Groups the rows for each(). A saved answer serves only the very same request, so rows that were one batch when an
// answer was saved become that batch again, wherever they now stand among the others.
import type { Row } from "../croft.d.ts";
import type { InputReader } from "../input/reader.ts";
import { savedBatchOf } from "../net/work.ts";
import type { WaitingCall } from "./job.ts";

/** Rows that may wait for the rest of their batches. */
const MOST_WAITING = 20_000;

export interface Batch {
  /** Each row's number among the new rows. */
  ordinals: number[];
  rows: Row[];
  /** If they have waited. */
  call?: WaitingCall;
}

type Member = [ordinal: number, row: Row];

export class Batches {
  /** Rows of no saved batch, or of one that did not come together. */
  #loose: Member[] = [];
  /** By saved batch, oldest first: the rows that have come, each in its place. */
  readonly #forming = new Map<number, { members: Member[]; count: number }>();
  #waiting = 0;

  constructor(
    private readonly reader: InputReader,
    private readonly size: number,
    /** The number of the reader's next row. */
    private taken: number,
  ) {}

  /** Undefined at the end. */
  async next(): Promise<Batch | undefined> {
    const { reader, size } = this;
    while (this.#loose.length < size) {
      if (this.#waiting > Math.max(MOST_WAITING, size)) this.#dissolve(1);
      else if (reader.ready || (await reader.fill())) {
        const whole = this.#place([this.taken++, reader.take()]);
        if (whole) return batchOf(whole);
      } else if (this.#waiting > 0) this.#dissolve(this.#forming.size);
      else break;
    }
    return this.#loose.length > 0 ? batchOf(this.#loose.splice(0, size)) : undefined;
  }

  /** Returns the saved batch that this row completes, if any. */
  #place(member: Member): Member[] | undefined {
    const saved = savedBatchOf(member[1], this.size);
    const batch = saved && (this.#forming.get(saved.id) ?? { members: [], count: 0 });
    if (!batch || batch.members[saved.position]) return void this.#loose.push(member);
    batch.members[saved.position] = member;
    this.#forming.set(saved.id, batch);
    this.#waiting++;
    if (++batch.count < saved.size) return undefined;
    this.#forming.delete(saved.id);
    this.#waiting -= batch.count;
    return batch.members;
  }

  /** Gives up on the batches that have waited longest. */
  #dissolve(count: number): void {
    for (const [id, batch] of this.#forming.entries().take(count)) {
      this.#forming.delete(id);
      this.#waiting -= batch.count;
      for (const member of batch.members) if (member) this.#loose.push(member);
    }
    this.#loose.sort(([a], [b]) => a - b);
  }
}

const batchOf = (members: Member[]): Batch => ({
  ordinals: members.map(([ordinal]) => ordinal),
  rows: members.map(([, row]) => row),
});
