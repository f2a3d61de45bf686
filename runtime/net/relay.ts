// Passes a response on to a transform's code while it is still being read for saving.
//
// Invariants:
// - A body that comes at once is not relayed: the code gets it whole, once it is saved.
// - The code gets a stream's closing event, and its end, only once the stream is saved or has failed. The one
//   exception is a server that stays on the line after an event that others could follow.
// - When the code leaves a stream, the rest is read for a while, since most of it is paid for.
import { CLOSING_EVENT, DONE_EVENT } from "./events.ts";
import type { Head } from "./reply.ts";

/** A body that takes longer than this after its headers is a stream. */
const AT_ONCE_MS = 100;
const LONGEST_HOLD_MS = 1000;
const READ_ON_MS = 5000;

/** Enough to see a closing event that two chunks share. */
const OVERLAP_LENGTH = 40;

export class Relay {
  /** The code has the response, and may act on what has come of it. */
  started = false;

  /** The stream was over for the code, and the server did not end it in time. */
  abandoned = false;

  private readonly upstream = new AbortController();
  private readonly opening = Promise.withResolvers<[Head, ReadableStream<Uint8Array>]>();
  private output: ReadableStreamDefaultController<Uint8Array> | undefined;
  private buffered: Uint8Array[] = [];
  private holding = false;
  private tail = "";
  private timer: Timer | undefined;

  /** `own` is the signal that the code passed. */
  constructor(private readonly own?: AbortSignal | null) {
    own?.addEventListener("abort", this.onAbort);
  }

  /** For the request itself. */
  get signal(): AbortSignal {
    return this.upstream.signal;
  }

  /** Settles only if the response turns out to be a stream. */
  get stream(): Promise<[Head, ReadableStream<Uint8Array>]> {
    return this.opening.promise;
  }

  /** The headers of a success have come. */
  open(head: Head): void {
    this.after(AT_ONCE_MS, () => {
      const start = (output: ReadableStreamDefaultController<Uint8Array>) => {
        this.output = output;
      };
      this.opening.resolve([head, new ReadableStream({ start, cancel: () => this.leave() })]);
      this.started = true;
      for (const chunk of this.buffered.splice(0)) this.push(chunk);
    });
  }

  push(chunk: Uint8Array): void {
    if (this.started && !this.holding) this.watchForClosing(chunk);
    if (!this.started || this.holding) this.buffered.push(chunk);
    else this.output?.enqueue(chunk.slice()); // the code may write to its copy
  }

  /** Nothing more will come from the server. */
  received(): void {
    clearTimeout(this.timer);
  }

  /** The response is saved, or is not going to be. */
  end(failure?: { thrown: unknown }): void {
    this.own?.removeEventListener("abort", this.onAbort);
    if (failure) this.output?.error(failure.thrown);
    else {
      this.release();
      this.output?.close();
    }
    this.output = undefined;
  }

  private watchForClosing(chunk: Uint8Array): void {
    const text = this.tail + Buffer.from(chunk).toString("latin1");
    this.holding = CLOSING_EVENT.test(text);
    this.tail = this.holding ? "" : text.length > OVERLAP_LENGTH ? `…${text.slice(-OVERLAP_LENGTH)}` : text;
    if (this.holding && this.output)
      this.after(LONGEST_HOLD_MS, () => (DONE_EVENT.test(text) ? this.abandon() : this.release()));
  }

  private release(): void {
    this.holding = false;
    for (const chunk of this.buffered.splice(0)) this.output?.enqueue(chunk.slice());
  }

  private leave(): void {
    if (!this.output) return;
    this.output = undefined;
    this.after(READ_ON_MS, () => this.abandon());
  }

  private abandon(): void {
    this.abandoned = true;
    this.upstream.abort();
  }

  private readonly onAbort = (): void => {
    if (!this.started) this.upstream.abort(this.own?.reason);
    this.output?.error(this.own?.reason);
    this.leave();
  };

  /** One wait at a time. */
  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }
}
