// Whose request it is, and so which saved response answers it.
//
// A Work is a row, a batch, or the code outside any row. It holds its responses until its rows commit.
//
// Invariants:
// - The nth answer to a row's identical requests goes to the nth of them; a failure takes no number.
// - A response left by an earlier run is served once, and only after its row has come again unchanged.
// - Where code gathers rows or reads ahead, a request is put down to the row taken last, which may be another
//   one the next time. So there, what one row leaves unclaimed is open to those taken after it.
import { AsyncLocalStorage } from "node:async_hooks";
import { printJson } from "./json.ts";
import type { Problem } from "./problem.ts";
import { ask, progress, send } from "./protocol.ts";
import { type Reply, ResponseStore, type Saved, type Slot } from "./responses.ts";
import { stop, stopReason } from "./stop.ts";

export interface ReplayOptions {
  folder: string;
  /** Serve nothing that is saved. */
  fresh: boolean;
  /** 0 without `reuse`. */
  reuseMs: number;
  /** The code shows that it makes requests, so each row is identified before the code can change it. */
  expected: boolean;
  /** This build of croft has fault points. */
  faults: boolean;
}

/** `late`: one of the row's answers arrived after the loop had taken another row. */
export type RowTest = (input: string, ordinal: number, late: boolean) => boolean;

interface Leftover extends Saved {
  holder: Work;
}

/** The state of replay in this worker, which runs one step. */
class Replay {
  readonly store: ResponseStore;

  /** Those that hold responses, or were refused a request. */
  readonly open = new Set<Work>();

  /** By request: what earlier runs left to the rows that have come again, until it is claimed. */
  readonly leftovers = new Map<string, Set<Leftover>>();
  readonly lastLeftoverId: number;

  /** Ids of the leftovers that open works hold. A keyless input may have the same row twice. */
  readonly inherited = new Set<number>();

  /** Under `reuse`, by slot: requests on their way, which identical ones wait for. */
  readonly coming = new Map<string, Promise<unknown>>();

  lastAnswered: Work | undefined;

  constructor(
    readonly options: ReplayOptions,
    readonly preview: boolean,
  ) {
    this.store = new ResponseStore(options.folder, preview, options.reuseMs);
    this.lastLeftoverId = this.store.newestOwned();
  }
}

const identify = (row: object): string => Bun.SHA256.hash(printJson(row), "base64");

export class Work {
  refused = false;
  late = false;
  private readonly owner: string;

  /** Ids of the responses that it was given, in order; `shared` are other rows', which it reused. */
  private readonly answers: number[] = [];
  private readonly shared = new Set<number>();
  private readonly unclaimed = new Set<Leftover>();

  /** By request: the numbers that are answered or on their way. */
  private readonly taken = new Map<string, Set<number>>();

  constructor(
    private readonly replay: Replay,
    readonly input: string,
    readonly ordinal: number,
    rows: readonly object[],
    private readonly borrows: boolean,
  ) {
    const identities = (replay.lastLeftoverId ? rows : rows.slice(0, 1)).map(identify);
    this.owner = identities[0] ?? "";
    if (replay.lastLeftoverId) for (const identity of rows.length ? identities : [""]) this.inherit(identity);
  }

  /** The saved reply to this request, or else the one from `receive`, which is saved first if it is a success. */
  async answer(request: string, receive: () => Promise<Reply>): Promise<Reply> {
    const numbers = this.taken.get(request) ?? new Set();
    const slot = { request, nth: 0 };
    while (numbers.has(slot.nth)) slot.nth++;
    this.taken.set(request, numbers.add(slot.nth));

    let answered = false;
    try {
      const reply = await this.findOrFetch(slot, receive);
      answered = isSuccess(reply);
      this.replay.lastAnswered = this;
      this.late ||= loop.row !== undefined && loop.work !== this;
      return reply;
    } finally {
      if (!answered) numbers.delete(slot.nth);
    }
  }

  refuse(): void {
    this.refused = true;
    this.replay.open.add(this);
  }

  /** Ends the work, and returns the ids of the responses that are its own. */
  close(): number[] {
    const unclaimed = [...this.unclaimed];
    for (const leftover of unclaimed) this.withdraw(leftover);
    this.replay.open.delete(this);
    const own = this.answers.splice(0).filter((id) => !this.shared.has(id));
    const ids = [...own, ...unclaimed.map(({ id }) => id)];
    for (const id of ids) this.replay.inherited.delete(id);
    return ids;
  }

  /** Gives up the responses that it was given, or only the last of them, and returns their ids. */
  disown(onlyLast = false): number[] {
    return this.answers.splice(onlyLast ? -1 : 0);
  }

  private async findOrFetch(slot: Slot, receive: () => Promise<Reply>): Promise<Reply> {
    const { options, coming } = this.replay;
    const name = `${slot.request} ${slot.nth}`;
    while (coming.has(name)) await coming.get(name);

    const saved = options.fresh ? undefined : (this.claim(slot) ?? this.reuse(slot));
    if (saved) {
      send({ type: "usage", replayed: 1 });
      progress();
      return saved;
    }
    const fetched = this.fetch(slot, receive);
    if (options.reuseMs && !options.fresh) {
      const leave = () => coming.delete(name);
      coming.set(name, fetched.then(leave, leave));
    }
    return fetched;
  }

  private async fetch(slot: Slot, receive: () => Promise<Reply>): Promise<Reply> {
    this.replay.store.prepare();
    const reply = await receive();
    if (!isSuccess(reply)) return reply;
    const replaced = this.ownLeftover(slot);
    if (replaced) this.replay.store.drop([this.withdraw(replaced)]);
    const { faults } = this.replay.options;
    if (faults) await passFaultPoint("response.save");
    this.hold(await this.replay.store.save(this.owner, slot, reply));
    if (faults) await passFaultPoint("response.saved");
    return reply;
  }

  private ownLeftover({ request, nth }: Slot): Leftover | undefined {
    const candidates = this.replay.leftovers.get(request)?.values();
    return candidates?.find((leftover) => leftover.holder === this && leftover.nth === nth);
  }

  private claim(slot: Slot): Reply | undefined {
    const { store, leftovers } = this.replay;
    const own = this.ownLeftover(slot);
    const others = this.borrows ? leftovers.get(slot.request)?.values() : undefined;
    const leftover = own ?? others?.find(({ holder, nth }) => holder !== this || nth < slot.nth);
    if (!leftover) return undefined;

    const reply = store.read(this.withdraw(leftover), slot.request);
    if (!reply) store.drop([leftover.id]);
    else if (!own) store.reassign(leftover.id, this.owner, slot.nth);
    if (reply) this.hold(leftover.id);
    return reply;
  }

  private reuse(slot: Slot): Reply | undefined {
    const id = this.replay.options.reuseMs ? this.replay.store.reusable(slot) : undefined;
    const reply = id ? this.replay.store.read(id, slot.request) : undefined;
    if (id && reply) {
      this.shared.add(id);
      this.hold(id);
    }
    return reply;
  }

  private hold(id: number): void {
    this.answers.push(id);
    this.replay.open.add(this);
  }

  private inherit(identity: string): void {
    const { store, leftovers, lastLeftoverId, inherited, open } = this.replay;
    for (const saved of store.ownedBy(identity, lastLeftoverId)) {
      if (inherited.has(saved.id)) continue;
      inherited.add(saved.id);
      const leftover = { ...saved, holder: this };
      leftovers.set(saved.request, (leftovers.get(saved.request) ?? new Set()).add(leftover));
      this.unclaimed.add(leftover);
      open.add(this);
    }
  }

  /** Makes a leftover unavailable to any other request, and returns its id. */
  private withdraw(leftover: Leftover): number {
    const others = this.replay.leftovers.get(leftover.request);
    others?.delete(leftover);
    if (others?.size === 0) this.replay.leftovers.delete(leftover.request);
    leftover.holder.unclaimed.delete(leftover);
    return leftover.id;
  }
}

const passFaultPoint = (name: string): Promise<unknown> =>
  ask({ type: "fault", name }).catch((fault: Problem) => Promise.reject(stop(fault)));

const isSuccess = ({ status }: Reply): boolean => status >= 200 && status < 300;

let replay: Replay | undefined;
let outside: Work | undefined;
const calls = new AsyncLocalStorage<Work>();

/** The row that a loop took last. Its Work is made by its first request, unless requests are expected. */
const loop = { input: "", ordinal: 0, row: undefined as object | undefined, work: undefined as Work | undefined };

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

/** The work that a request made now belongs to; none in an ingest. */
export function currentWork(): Work | undefined {
  if (!replay) return undefined;
  const inCall = calls.getStore();
  if (inCall) return inCall;
  if (loop.row) loop.work ??= new Work(replay, loop.input, loop.ordinal, [loop.row], true);
  else outside ??= new Work(replay, "", -1, [], false);
  return loop.work ?? outside;
}

/** In a loop: requests from now on belong to this row. `ordinal` tells it from the input's other rows. */
export function takeRow(input: string, ordinal: number, row: object): void {
  loop.input = input;
  loop.ordinal = ordinal;
  loop.row = row;
  loop.work = undefined;
  if (replay?.options.expected) currentWork();
}

/** For each(): the requests of `call` belong to this row or batch, whose first row has `ordinal`. */
export function withRows<T>(input: string, ordinal: number, rows: readonly object[], call: () => T): T {
  // Code that shows no request pays for no context. Should it make one, the row begun last answers for it.
  if (!replay?.options.expected) {
    takeRow(input, ordinal, rows[0] ?? {});
    return call();
  }
  return calls.run(new Work(replay, input, ordinal, rows, rows.length > 1), call);
}

const rowWorks = (test: RowTest): Work[] =>
  [...(replay?.open ?? [])].filter((work) => work !== outside && test(work.input, work.ordinal, work.late));

/** Whether croft refused a request of this row, so that its output is not to be saved. */
export function wasRefused(input: string, ordinal: number): boolean {
  if (!stopReason()) return false;
  if (!replay?.options.expected) return true;
  return rowWorks((name, number) => name === input && number === ordinal).some((work) => work.refused);
}

/**
 * The user's code threw on these rows, perhaps at what it was told: their responses are not replayed. Nor are
 * those from before the first row, such as a login that has run out. Until a row has had an answer, only the last of those goes.
 */
export function rowsThrew(test: RowTest): void {
  const rowless = replay?.lastAnswered === outside;
  const ids = [...rowWorks(test).flatMap((work) => work.disown()), ...(outside?.disown(rowless) ?? [])];
  if (ids.length) replay?.store.drop(ids);
}

/** The code threw where nothing awaited it: most likely on the answer that came last. */
export function lastAnsweredThrew(): void {
  const ids = replay?.lastAnswered?.disown(replay.lastAnswered === outside) ?? [];
  if (ids.length) replay?.store.drop(ids);
}

/** These rows are in the table, so their responses have served. */
export function rowsCommitted(test: RowTest): void {
  if (!replay || replay.preview) return;
  const ids = rowWorks(test).flatMap((work) => work.close());
  if (ids.length) replay.store.release(ids);
}
