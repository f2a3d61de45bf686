// Whose request it is, and what becomes of a row's saved responses when it commits or the code throws on it.
import { AsyncLocalStorage } from "node:async_hooks";
import { isTransientStatus, isUnanswered, Problem, statusOf } from "../problem.ts";
import { stopReason } from "../stop.ts";
import { checkAnyCounted, checkCounted } from "./calls.ts";
import { Replay, type ReplayOptions, type Subject, Work } from "./replay.ts";
import type { Reply } from "./reply.ts";
import type { BatchPlace, ResponseStore } from "./responses.ts";

/** `late`: one of the row's answers arrived after the loop had taken another row. */
type RowTest = (input: string, ordinal: number, late: boolean) => boolean;

let replay: Replay | undefined;
const calls = new AsyncLocalStorage<Work>();

/** The row that a loop took last. Its Work is made by its first request, unless requests are expected. */
const loop = {
  input: "",
  ordinal: 0,
  gathered: 0,
  row: undefined as object | undefined,
  work: undefined as Work | undefined,
};

/** The reply that did not parse, by the error that said so. */
const unreadable = new WeakMap<object, Reply>();

export function startReplay(options: ReplayOptions, preview: boolean): void {
  replay = new Replay(options, preview);
}

/** Writes down what is still only in memory. Responses are saved by now, so a failure here loses none. */
export function stopReplay(): void {
  try {
    replay?.store.commit();
  } catch (cause) {
    console.error(String(cause));
  }
}

function loopWork(replay: Replay, row: object): Work {
  loop.work ??= new Work(replay, { input: loop.input, ordinal: loop.ordinal, rows: [row], gathered: loop.gathered });
  return loop.work;
}

/** The work that a request made now belongs to; none in an ingest. */
export function currentWork(): Work | undefined {
  return replay && (calls.getStore() ?? (loop.row ? loopWork(replay, loop.row) : replay.outside));
}

/** In a loop: requests from now on belong to this row. `ordinal` tells it from the input's other rows. */
export function takeRow(input: string, ordinal: number, row: object): void {
  if (!replay) return;
  if (loop.work) checkCounted(loop.work);
  replay.rowsTaken++;
  replay.readsAhead ||= replay.underWay > 0;
  loop.gathered = loop.work?.hasAsked ? 1 : loop.gathered + 1;
  loop.input = input;
  loop.ordinal = ordinal;
  loop.row = row;
  loop.work = undefined;
  if (replay.options.expected) loopWork(replay, row);
}

/** The loop has yielded, or has come to the end of an input. */
export function loopWentOn(): void {
  if (!replay) return;
  replay.round++;
  replay.overlaps ||= replay.underWay > 0;
  replay.lastFailed = undefined;
}

/** Whether a request has failed for good since the loop last went on. */
export const loopGaveUp = (): boolean => replay?.lastFailed?.hasFailure ?? false;

/** The code has ended well, and its last rows are to commit. */
export function finishRows(): void {
  for (const work of [loop.work, replay?.outside]) if (work) checkCounted(work);
  checkAnyCounted();
}

async function runAs(work: Work, call: () => unknown): Promise<unknown> {
  const result = await calls.run(work, call);
  work.returned = true;
  return result;
}

/** For each(): the requests of `call` belong to this row or batch, whose first row has `ordinal`. */
export function withRows(subject: Subject, call: () => unknown): unknown {
  if (replay && (replay.options.expected || subject.call)) return runAs(new Work(replay, subject), call);
  // Code that shows no request pays for no context. Should it make one, the row begun last answers for it.
  takeRow(subject.input, subject.ordinal, subject.rows[0] ?? {});
  return call();
}

export const assignToCalls: ResponseStore["assignToCalls"] = (waiting) => replay?.store.assignToCalls(waiting);

/** The saved batch, of at most `size` rows, that this row should join again. */
export const savedBatchOf = (row: object, size: number): BatchPlace | undefined =>
  replay?.lastBatchId ? replay.store.batchOf(replay.memberOf(row), replay.lastBatchId, size) : undefined;

const rowWorks = (test: RowTest): Work[] =>
  [...(replay?.open ?? [])].filter((work) => work.ordinal >= 0 && test(work.input, work.ordinal, work.late));

/** That of the call of each() whose first row has this number, if it has made a request or holds a response. */
export const workOfCall = (first: number): Work | undefined =>
  replay?.open.values().find((work) => work.ordinal === first);

/** Keeps the responses of a call that gave no result past the commit of its rows, and returns their ids. */
export function keepResponses(first: number, why: "waiting" | "to come"): number[] {
  const ids = workOfCall(first)?.close() ?? [];
  replay?.store.keep(ids, why);
  return ids;
}

/** Whether croft refused a request of this row, so that its output is not to be saved. */
export function wasRefused(input: string, ordinal: number): boolean {
  if (!stopReason()) return false;
  if (!replay?.options.expected) return true;
  return rowWorks((name, number) => name === input && number === ordinal).some((work) => work.refused);
}

/** Marks an error as caused by what this reply holds, and returns it. */
export function causedBy<E extends Error>(reply: Reply, error: E): E {
  unreadable.set(error, reply);
  return error;
}

/** If the error is ctx.http's or an SDK's word for a failed request: its status, or 0 when no whole answer came. */
export function failedStatus(thrown: unknown): number | undefined {
  if (!(thrown instanceof Error)) return undefined;
  const status = statusOf(thrown);
  if (status) return status;
  if (thrown instanceof Problem) return thrown.code === "HTTP_ERROR" && !unreadable.has(thrown) ? 0 : undefined;
  return thrown.name === "TimeoutError" || isUnanswered(thrown) ? 0 : undefined;
}

/**
 * Whether the code threw because a server was down or busy, for which no earlier answer is to blame. Code that has
 * its own words for a failed request is known by that request having been its last.
 */
function isOutage(replay: Replay, suspects: Work[], thrown: unknown): boolean {
  const reply = unreadable.get(thrown as object);
  if (reply && replay.ids.has(reply)) return false;
  const status = failedStatus(thrown);
  if (status === 0 || isTransientStatus(status ?? 0)) return true;
  const last = suspects.length === 1 && suspects[0].hasAsked ? suspects[0] : replay.lastAnswered;
  return last?.inOutage === true && (last === replay.outside || suspects.includes(last));
}

/**
 * The responses that a throw costs: those of the row at fault, or of every suspect when the error does not tell
 * which that is. A request that the server turned down may have been made from a stale answer of any of them.
 */
function responsesAtFault(replay: Replay, suspects: Work[], thrown: unknown): number[] {
  const reply = unreadable.get(thrown as object);
  const badId = reply && replay.ids.get(reply);
  const status = failedStatus(thrown);
  const atFault = suspects.filter((work) => (badId ? work.holds(badId) : status !== undefined && work.hasFailure));
  const turnedDown = status !== undefined && status >= 400 && status < 500;
  return suspects.flatMap((work) =>
    atFault.length === 0 || (atFault.includes(work) && !work.pooled)
      ? work.disownSuspect()
      : work.disown(({ id, replayed }) => id === badId || (turnedDown && replayed)),
  );
}

/**
 * The user's code threw on one of these rows, perhaps at what it was told: its responses are not replayed. Nor
 * are those from before the first row, such as a login that has run out; until a row has had an answer, only the
 * last of those goes. An answer that has led to a committed row stays, unless it is such a login.
 * Returns whether no answer was to blame.
 */
export function rowsThrew(test: RowTest, thrown?: unknown): boolean {
  if (!replay) return false;
  const suspects = rowWorks(test);
  if (suspects.some((work) => work.waited || work.pollFailed) || isOutage(replay, suspects, thrown)) return true;
  const rowless = replay.lastAnswered === replay.outside;
  const early = replay.outside.disown((_, isLast) => isLast || !rowless);
  replay.store.drop(early, { evenIfCommitted: failedStatus(thrown) === 401 && !replay.preview });
  replay.store.drop(responsesAtFault(replay, suspects, thrown), { evenIfCommitted: false });
  return false;
}

/** An error that nothing awaits most likely came of the last answer. Returns rowsThrew for that answer's row. */
export function suspectLastAnswered(): (thrown: unknown) => void {
  const last = replay?.lastAnswered;
  return (thrown) => last && rowsThrew((input, ordinal) => input === last.input && ordinal === last.ordinal, thrown);
}

/** These rows are in the table, so their responses have served. */
export function rowsCommitted(test: RowTest): void {
  if (!replay || replay.preview) return;
  replay.store.rebuilds = false;
  replay.store.release(rowWorks(test).flatMap((work) => work.close()));
}
