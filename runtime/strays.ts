// Errors that nothing awaits. They end the step, unless it has stopped: then they are croft's own, and there are
// still rows to save.
//
// Code that has several requests under way awaits them one by one, so one may fail before its turn. In a transform
// that makes requests, a rejection therefore counts only if it is still unhandled when the code has ended.

import { suspectLastAnswered } from "./net/work.ts";
import { toProblem } from "./problem.ts";
import { stopReason } from "./stop.ts";

interface Stray {
  thrown: unknown;
  /** Those that may have caused it. */
  dropResponses(thrown: unknown): void;
}

const unhandled = new Map<Promise<unknown>, Stray>();

export function watchForStrays(patient: boolean, end: (thrown: unknown) => void): void {
  const endNow = (thrown: unknown) => {
    if (stopReason()) return;
    suspectLastAnswered()(thrown);
    end(thrown);
  };
  const note = (thrown: unknown, promise: Promise<unknown>) => {
    if (stopReason()) return;
    console.error(`nothing awaits this error yet: ${toProblem(thrown).message}`);
    unhandled.set(promise, { thrown, dropResponses: suspectLastAnswered() });
  };
  process.on("uncaughtException", endNow);
  process.on("unhandledRejection", patient ? note : endNow);
  process.on("rejectionHandled", (promise) => unhandled.delete(promise));
}

/** The code has ended: throws the first rejection that it never handled. */
export async function throwUnhandled(): Promise<void> {
  if (unhandled.size > 0) await new Promise(setImmediate); // the last `rejectionHandled` comes a turn late
  const [stray] = unhandled.values();
  if (!stray) return;
  stray.dropResponses(stray.thrown);
  throw stray.thrown;
}
