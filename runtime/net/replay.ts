// Which saved response answers a request.
//
// A Work is a row, a batch, or the code outside any row. It holds its responses until its rows commit.
//
// Invariants:
// - The nth answer to a row's identical requests goes to the nth of them; a failure takes no number.
// - A response left by an earlier run is served once, and only after its row has come again unchanged.
// - Where code gathers rows or reads ahead, a request is put down to the row taken last, which may be another
//   one the next time. So there, what one row leaves unclaimed is open to those taken after it; and while
//   requests of several rows are under way, a row's further ones are saved for whichever row makes them next.
// - A queue that calls of each() share starts one row's request in the context of another, whose call may have
//   returned. Such an answer too is saved for any row, and a run that finds one lets all rows borrow.
import { printJson } from "../json.ts";
import type { Problem } from "../problem.ts";
import { ask, progress, send } from "../protocol.ts";
import { stop } from "../stop.ts";
import { hasLastEvent } from "./events.ts";
import { identify, type Owner } from "./owners.ts";
import type { Relay } from "./relay.ts";
import { isSuccess, isTransientReply, type Reply } from "./reply.ts";
import { ownerOfCall, ResponseStore, type Saved, type Slot } from "./responses.ts";

export interface ReplayOptions {
  folder: string;
  /** Serve nothing that is saved. */
  fresh: boolean;
  /** 0 without `reuse`. */
  reuseMs: number;
  /** The step's first commit replaces a table. */
  rebuilds: boolean;
  /** The code shows that it makes requests, so each row is identified before the code can change it. */
  expected: boolean;
  /** The columns that identify a row, by input. */
  keys: Record<string, string[]>;
  /** With `batch`: the input whose rows are batched. */
  batched?: string;
  /** This build of croft has fault points. */
  faults: boolean;
}

/** A request, as far as replay needs to know it. */
interface Question {
  digest: string;
  signal?: AbortSignal | null;
  okStatus?: readonly number[];
  relay?: Relay;
  send(idempotencyKey: string): Promise<Reply>;
}

interface Leftover extends Saved {
  holder: Work;
}

interface HeldResponse {
  id: number;
  /** It was saved before: the server may say something else by now. */
  replayed: boolean;
  /** How often a loop had gone on when it came. */
  round: number;
}

export interface Subject {
  input: string;
  ordinal: number;
  rows: readonly object[];
  /** In a loop: how many rows it has taken since one had a request. The requests may be for any of them. */
  gathered?: number;
  /** The id of the call, if these rows have waited. */
  call?: string;
}

/** The owner of a response whose row cannot be told. */
const ANY_ROW = "*";

/** The state of replay in this worker, which runs one step. */
export class Replay {
  readonly store: ResponseStore;

  /** Those that have made a request, or hold responses from an earlier run. */
  readonly open = new Set<Work>();

  /** By request: what earlier runs left to the rows that have come again, until it is claimed. */
  readonly leftovers = new Map<string, Set<Leftover>>();
  readonly lastLeftoverId: number;

  /** The newest batch that earlier runs saved; 0 when none is to be formed again. */
  readonly lastBatchId: number;

  /** Ids of the leftovers that open works hold. A keyless input may have the same row twice. */
  readonly inherited = new Set<number>();

  /** Under `reuse`, by slot: requests on their way, which identical ones wait for. */
  readonly coming = new Map<string, Promise<unknown>>();

  /** The code outside any row. */
  readonly outside: Work;

  /** Holds the leftovers of ANY_ROW. It never closes. */
  readonly anyRow: Work;

  /** An earlier run could not tell whose some requests were. */
  readonly mixesRows: boolean;

  /** The id under which each reply is saved. */
  readonly ids = new WeakMap<Reply, number>();

  lastAnswered: Work | undefined;
  lastFailed: Work | undefined;
  underWay = 0;

  /** How many rows a loop has taken, and whether it ever took one while a request was under way. */
  rowsTaken = 0;
  readsAhead = false;

  /** How often a loop has gone on, and whether it ever did while a request was under way. */
  round = 0;
  overlaps = false;

  constructor(
    readonly options: ReplayOptions,
    readonly preview: boolean,
  ) {
    this.store = new ResponseStore(options.folder, preview, options.reuseMs, options.rebuilds);
    this.lastLeftoverId = this.store.newestOwned();
    this.lastBatchId = options.batched && !options.fresh ? this.store.newestBatch() : 0;
    this.outside = new Work(this, { input: "", ordinal: -1, rows: [] }, [{ name: "" }]);
    this.anyRow = new Work(this, { input: "", ordinal: -1, rows: [] }, [{ name: ANY_ROW }]);
    this.mixesRows = this.open.has(this.anyRow);
  }

  keyOf(input: string, row: object): [column: string, value: unknown][] {
    const isKey = (name: string) => this.options.keys[input]?.some((key) => key.toLowerCase() === name.toLowerCase());
    return [...Object.keys(row), "_file"].filter(isKey).map((name) => [name, (row as Record<string, unknown>)[name]]);
  }

  /** A batch knows its rows by their keys, since a change to a row need not change the request. */
  memberOf(row: object): string {
    const key = this.keyOf(this.options.batched ?? "", row).filter(([name]) => name in row);
    return Bun.hash(printJson(key)).toString(36);
  }
}

export class Work {
  refused = false;

  /** The method of a request that has succeeded: POST, if any was. */
  answered: string | undefined;

  /** Its last request under ctx.fresh() failed. */
  pollFailed = false;

  /** Its rows have waited, so nothing takes its responses from them. */
  readonly waited: boolean;

  /** The key of each of its rows. */
  readonly keys: object[];

  /** Its call of each() has returned, so an answer that comes now is for another row. */
  returned = false;

  /** One of its answers arrived after the loop had taken another row. */
  late = false;

  /** A request failed for a reason that was not its own, such as a 503, and none made since then has ended. */
  inOutage = false;
  private outages = 0;

  private readonly owner: string;
  private readonly begunAt: number;
  private answers: HeldResponse[] = [];
  private readonly unclaimed = new Set<Leftover>();

  /** By request: the numbers that are answered or on their way. */
  private readonly taken = new Map<string, Set<number>>();

  /** The requests whose latest try failed. */
  private readonly failed = new Set<string>();

  /** By slot: the Idempotency-Key of a request that an SDK may try again. */
  private readonly idempotencyKeys = new Map<string, string>();

  /** The streams that are on their way, and whether the code has thrown while it had part of one. */
  private readonly relays = new Map<Relay, { suspect: boolean }>();

  /** The rows of its batch, until they are saved with its first response. */
  private members: string[] | undefined;

  readonly input: string;
  readonly ordinal: number;
  private readonly gathered: number;
  private readonly borrows: boolean;

  constructor(
    private readonly replay: Replay,
    { input, ordinal, rows, gathered = 0, call }: Subject,
    identities: Owner[] = call
      ? [{ name: ownerOfCall(call) }]
      : (replay.lastLeftoverId ? rows : rows.slice(0, 1)).map((row) => identify(row, replay.options.keys[input])),
  ) {
    this.input = input;
    this.ordinal = ordinal;
    this.gathered = gathered;
    this.borrows = gathered > 0 || rows.length > 1;
    this.begunAt = replay.rowsTaken;
    this.owner = identities[0]?.name;
    this.waited = call !== undefined;
    this.keys = rows.map((row) => Object.fromEntries(replay.keyOf(input, row)));
    if (replay.options.batched && rows.length && !call) this.members = rows.map((row) => replay.memberOf(row));
    if (replay.lastLeftoverId) for (const identity of identities) this.inherit(identity);
  }

  /** Whether its requests look like one each for the rows that a loop gathered, rather than all for one row. */
  get pooled(): boolean {
    return this.gathered > 1 && this.taken.size <= this.gathered;
  }

  get hasAsked(): boolean {
    return this.taken.size > 0;
  }

  get hasFailure(): boolean {
    return this.failed.size > 0;
  }

  /** The saved reply to this request, or else the server's, which is saved first if it is a success. */
  async answer(question: Question): Promise<Reply> {
    const { replay } = this;
    const { digest: request, okStatus, relay } = question;
    const owner = this.gathered && replay.readsAhead && this.hasAsked ? ANY_ROW : this.owner;
    const numbers = this.taken.get(request) ?? new Set();
    const slot = { request, nth: 0 };
    while (numbers.has(slot.nth)) slot.nth++;
    this.taken.set(request, numbers.add(slot.nth));
    replay.open.add(this);
    replay.underWay++;
    if (relay) this.relays.set(relay, { suspect: false });

    const outagesBefore = this.outages;
    let reply: Reply | undefined;
    try {
      reply = await this.findOrFetch(owner, slot, question);
      return reply;
    } finally {
      replay.underWay--;
      replay.lastAnswered = this;
      this.late ||= replay.rowsTaken > this.begunAt;
      if (relay) this.relays.delete(relay);
      const succeeded = reply !== undefined && isSuccess(reply);
      const expected = succeeded || (reply !== undefined && okStatus?.includes(reply.status) === true);
      if (!expected && (!reply || reply.status < 300 || isTransientReply(reply))) this.outages++;
      this.inOutage = this.outages > outagesBefore;
      if (!succeeded) numbers.delete(slot.nth);
      if (expected) {
        this.failed.delete(request);
      } else {
        this.failed.add(request);
        replay.lastFailed = this;
      }
    }
  }

  /** The server's reply to a request under ctx.fresh(). */
  async poll(question: Question): Promise<Reply> {
    this.replay.open.add(this);
    this.pollFailed = true;
    const reply = await question.send(crypto.randomUUID());
    this.pollFailed = !isSuccess(reply);
    return reply;
  }

  /** Ends the work, and returns the ids of the responses that it had. */
  close(): number[] {
    const unclaimed = [...this.unclaimed].map((leftover) => this.withdraw(leftover));
    const ids = [...this.disown(), ...unclaimed];
    this.replay.open.delete(this);
    for (const id of ids) this.replay.inherited.delete(id);
    return ids;
  }

  /** Gives up those of its responses that pass the test, and returns their ids. */
  disown(test: (answer: HeldResponse, isLast: boolean) => boolean = () => true): number[] {
    const last = this.answers.at(-1);
    const { gone = [], kept = [] } = Object.groupBy(this.answers, (a) => (test(a, a === last) ? "gone" : "kept"));
    this.answers = kept;
    return gone.map(({ id }) => id);
  }

  /** Gives up what a throw may have come of. A loop that asks and yields by turns is done with its earlier answers. */
  disownSuspect(): number[] {
    for (const [relay, state] of this.relays) state.suspect ||= relay.started;
    const since = this.pooled && !this.replay.overlaps ? (this.answers.at(-1)?.round ?? 0) : 0;
    return this.disown(({ round }) => round >= since);
  }

  holds(id: number): boolean {
    return this.answers.some((answer) => answer.id === id);
  }

  private async findOrFetch(owner: string, slot: Slot, question: Question): Promise<Reply> {
    const { options, coming } = this.replay;
    const name = nameOf(slot);
    while (coming.has(name)) await coming.get(name);
    question.signal?.throwIfAborted();

    const saved = options.fresh && !this.waited ? undefined : (this.claim(slot) ?? this.reuse(slot));
    if (saved) {
      send({ type: "usage", replayed: 1 });
      progress();
      return saved;
    }
    const fetched = this.fetch(owner, slot, question);
    if (options.reuseMs && !options.fresh) {
      const leave = () => coming.delete(name);
      coming.set(name, fetched.then(leave, leave));
    }
    return fetched;
  }

  /** A try that got no answer, or a transient one, hands its key on to the next. */
  private async send(slot: Slot, question: Question): Promise<Reply> {
    const name = nameOf(slot);
    const key = this.idempotencyKeys.get(name) ?? crypto.randomUUID();
    this.idempotencyKeys.set(name, key);
    const reply = await question.send(key);
    if (!isTransientReply(reply) && reply.status !== 409) this.idempotencyKeys.delete(name);
    return reply;
  }

  private async fetch(owner: string, slot: Slot, question: Question): Promise<Reply> {
    const { store, options } = this.replay;
    const { faults } = options;
    const { relay } = question;
    store.prepare();
    const reply = await this.send(slot, question);
    const unfit = relay && ((relay.abandoned && !hasLastEvent(reply.body)) || this.relays.get(relay)?.suspect);
    if (unfit || !isSuccess(reply)) return reply;
    const replaced = this.ownLeftover(slot);
    if (replaced) store.drop([this.withdraw(replaced)]);
    if (faults) await passFaultPoint("response.save");
    // A call may return before the end of a stream that was its own.
    const saving = store.save(this.returned && !relay?.started ? ANY_ROW : owner, slot, reply, this.members);
    this.members = undefined;
    const id = await saving;
    if (relay && this.relays.get(relay)?.suspect) store.drop([id]);
    else this.hold(reply, { id, replayed: false });
    if (faults) await passFaultPoint("response.saved");
    return reply;
  }

  private ownLeftover({ request, nth }: Slot): Leftover | undefined {
    const candidates = this.replay.leftovers.get(request)?.values();
    return candidates?.find((leftover) => leftover.holder === this && leftover.nth === nth);
  }

  private claim(slot: Slot): Reply | undefined {
    const { store, leftovers, anyRow, mixesRows } = this.replay;
    const own = this.ownLeftover(slot);
    const others = this.borrows || mixesRows ? leftovers.get(slot.request)?.values() : undefined;
    const leftover = own ?? others?.find(({ holder, nth }) => holder !== this || nth < slot.nth);
    if (!leftover) return undefined;

    const reply = store.read(this.withdraw(leftover), slot.request);
    if (!reply) store.drop([leftover.id]);
    else if (!own && leftover.holder !== anyRow) store.reassign(leftover.id, this.owner, slot.nth);
    if (reply) this.hold(reply, { id: leftover.id, replayed: true });
    return reply;
  }

  private reuse(slot: Slot): Reply | undefined {
    const id = this.replay.options.reuseMs ? this.replay.store.reusable(slot) : undefined;
    const reply = id ? this.replay.store.read(id, slot.request) : undefined;
    if (id && reply) this.hold(reply, { id, replayed: true });
    return reply;
  }

  private hold(reply: Reply, answer: Omit<HeldResponse, "round">): void {
    this.answers.push({ ...answer, round: this.replay.round });
    this.replay.ids.set(reply, answer.id);
    this.replay.open.add(this);
  }

  private inherit(identity: Owner): void {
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

const nameOf = ({ request, nth }: Slot): string => `${request} ${nth}`;
