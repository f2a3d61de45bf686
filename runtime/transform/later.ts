// ctx.later(), and the calls that come back after it.
import type { Duration, Later } from "../croft.d.ts";
import type { InputReader } from "../input/reader.ts";
import { ask } from "../protocol.ts";
import type { Batch } from "./batches.ts";
import type { WaitingCall } from "./job.ts";

/** Croft reads the duration, as it does those of options. */
export class Postponed implements Later {
  constructor(readonly after: Duration) {}

  /** Throws if that is no duration. */
  delayMs(): Promise<number> {
    return ask({ type: "duration", text: String(this.after) });
  }
}

export const later = (after: Duration): Later => new Postponed(after);

/** Takes the rows of the calls that are due from the start of the input, and gives each call as it was. */
export async function* dueCalls(waiting: WaitingCall[], reader: InputReader): AsyncGenerator<Batch> {
  let taken = 0;
  for (const call of waiting.filter(({ superseded }) => superseded)) {
    const batch: Batch = { ordinals: [], rows: [], call };
    for (const _ of call.superseded ?? []) {
      if (!reader.ready) await reader.fill();
      const row = reader.take();
      for (const column of call.lacks ?? []) delete row[column];
      batch.rows.push(row);
      batch.ordinals.push(taken++);
    }
    yield batch;
  }
}
