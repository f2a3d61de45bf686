// Saves and serves the responses of one asset, in the store that responses.sql describes.
//
// A response is served only if its checksum holds. A damaged file is replaced: that costs requests, not rows.
import type { Database, SQLQueryBindings } from "bun:sqlite";
import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { diskProblem, NO_PLACE, Problem, projectPath } from "../problem.ts";
import { warn } from "../protocol.ts";
import { cutSecrets, restoreSecrets } from "../secrets.ts";
import { stop } from "../stop.ts";
import type { Owner } from "./owners.ts";
import { isSuccess, type Reply } from "./reply.ts";
import statements from "./responses.sql" with { type: "text" };

/** Which of a row's requests a response answers. */
export interface Slot {
  request: string;
  nth: number;
}

export interface Saved extends Slot {
  id: number;
}

/** Where a row stood in a batch whose answer is saved. */
export interface BatchPlace {
  id: number;
  position: number;
  size: number;
}

const SCHEMA = statements.split(/^-- name: .*$/m)[1];
const DISCARDED = "the saved responses were damaged, and have been discarded";
const AMONG_IDS = "id IN (SELECT value FROM json_each(?))";

/** Values of `previewed`. */
const PREVIEWED = 1;
const TO_COME = 2;
const WAITING = 3;

/** The owner of the responses of a call that waits. */
export const ownerOfCall = (id: string): string => `wait:${id}`;

const nowUs = () => Date.now() * 1000;
const checksumOf = (record: Buffer) => Bun.SHA256.hash(record, "hex");

/** The digest of a request for a part of what `request` asks for. */
export const withRange = (request: string, range: string | null): string =>
  range === null ? request : Bun.SHA256.hash(`${request} ${range}`, "hex");

/** In a store of version 0, a part is filed as if it were the whole. Its headers tell which part it is. */
function upgrade(db: Database): void {
  if (db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version) return;
  const parts = `SELECT id, request, CAST(record AS TEXT) AS text FROM responses
    WHERE CAST(substr(record, 1, 14) AS TEXT) = '{"status":206,'`;
  const rangeOf = (text: string) => `bytes=${/"content-range","bytes (\d+-\d+)/.exec(text)?.[1]}`;
  const moves = Array.from(db.query<Saved & { text: string }, []>(parts).iterate(), ({ id, request, text }) => [
    withRange(request, rangeOf(text)),
    id,
  ]);
  db.transaction(() => {
    for (const move of moves) db.run("UPDATE responses SET request = ?, nth = 0 WHERE id = ?", move);
    db.run("PRAGMA user_version = 1");
  })();
}

function pack({ body, headers, tokens: _, ...head }: Reply): Buffer {
  const kept = [...headers].filter(([name]) => name !== "set-cookie");
  return Buffer.concat([Buffer.from(`${JSON.stringify({ ...head, headers: kept })}\n`), body]);
}

function unpack(record: Buffer): Reply {
  const end = record.indexOf("\n");
  const head = JSON.parse(record.toString("utf8", 0, end));
  return { ...head, headers: new Headers(head.headers), body: record.subarray(end + 1) };
}

export class ResponseStore {
  private readonly path: string;
  private db: Database | undefined;
  private inode: bigint | undefined;
  private lastId = 0;
  private warned = false;

  /** Writes that wait for one commit. Many answers arrive in one turn of the event loop, and share its fsync. */
  private writes: [sql: string, ...SQLQueryBindings[]][] = [];
  private committed: Promise<void> | undefined;

  constructor(
    private readonly folder: string,
    private readonly preview: boolean,
    private readonly reuseMs: number,
    /** The step is a rebuild, and has yet to commit. */
    public rebuilds: boolean,
  ) {
    this.path = join(folder, "responses.sqlite");
  }

  private get previewed(): number {
    return this.preview ? PREVIEWED : this.rebuilds ? TO_COME : 0;
  }

  /** The newest id that any row still owns; 0 when there is none. Creates nothing. */
  newestOwned(): number {
    if (!existsSync(this.path)) return 0;
    return (
      this.all<{ id: number }>("SELECT max(id) AS id FROM responses INDEXED BY by_owner WHERE owner >= ''")[0]?.id ?? 0
    );
  }

  /** Fails now, before anything is paid for, if responses cannot be saved. */
  prepare(): void {
    this.restoreIfRemoved();
    this.use(() => {});
  }

  /** The newest id of a batch that is saved; 0 when there is none. Creates nothing. */
  newestBatch(): number {
    if (!existsSync(this.path)) return 0;
    return this.all<{ id: number }>("SELECT max(id) AS id FROM batch_rows")[0]?.id ?? 0;
  }

  /** Of the batches up to an id and a size that a row was in, the largest, and then the newest. */
  batchOf(member: string, upToId: number, upToSize: number): BatchPlace | undefined {
    const sql = `SELECT id, position, size FROM batch_rows INDEXED BY by_member
      WHERE member = ? AND id <= ? AND size <= ? ORDER BY size DESC, id DESC LIMIT 1`;
    return this.all<BatchPlace>(sql, member, upToId, upToSize)[0];
  }

  /** What a row owned up to an id, oldest first. A run takes it over from a preview or a rebuild. */
  ownedBy({ name, versions, formerName = name }: Owner, upToId: number): Saved[] {
    const sql = `SELECT id, request, nth, owner FROM responses
      WHERE (owner = ? OR owner BETWEEN ? AND ?) AND +id <= ? ORDER BY +id`;
    const [first, last] = versions ? [versions.prefix, `${versions.prefix}~`] : [name, name];
    const saved = this.all<Saved & { owner: string }>(sql, formerName, first, last, upToId).filter(
      ({ owner }) => owner === formerName || versions?.includes(owner),
    );
    const takeOver = `UPDATE responses SET previewed = ?1 WHERE id = ?2 AND previewed NOT IN (?1, ${WAITING})`;
    if (!this.preview) for (const { id } of saved) this.later(takeOver, this.previewed, id);
    return saved;
  }

  /** The newest response for this slot of any row, within `reuse`. */
  reusable({ request, nth }: Slot): number | undefined {
    const sql = "SELECT max(id) AS id FROM responses INDEXED BY by_request WHERE request = ? AND nth = ? AND id > ?";
    return this.all<{ id?: number }>(sql, request, nth, nowUs() - this.reuseMs * 1000)[0]?.id ?? undefined;
  }

  read(id: number, request: string): Reply | undefined {
    const sql = `SELECT checksum, iif(json_valid(cuts), cuts, '[]') AS cuts, record
      FROM responses WHERE id = ? AND request = ?`;
    const [row] = this.all<{ checksum: string; cuts: string; record: Uint8Array }>(sql, id, request);
    const record = row && restoreSecrets(row.record, JSON.parse(row.cuts));
    const reply = record && checksumOf(record) === row.checksum ? unpack(record) : undefined;
    if (record && !reply) this.warnOnce("a saved response is damaged, or holds a secret that has changed");
    return reply && isSuccess(reply) ? reply : undefined;
  }

  /** Settles, with the response's id, once it is on disk. `members` are the rows of its batch. */
  async save(owner: string, { request, nth }: Slot, reply: Reply, members?: string[]): Promise<number> {
    const record = pack(reply);
    const { rest, cuts } = cutSecrets(record);
    this.lastId = Math.max(this.lastId + 1, nowUs());
    if (this.lastId % 2 !== Number(this.preview)) this.lastId++;
    const id = this.lastId;
    const keepUntil = this.reuseMs ? id + this.reuseMs * 1000 : 0;
    const previewed = owner.startsWith(ownerOfCall("")) ? WAITING : this.previewed;
    const values = [id, request, nth, owner, previewed, keepUntil, checksumOf(record), JSON.stringify(cuts), rest];
    this.later("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
    if (members) {
      const sql = "INSERT INTO batch_rows SELECT ?, key, ?, value FROM json_each(?)";
      this.later(sql, id, members.length, JSON.stringify(members));
    }
    await this.committed;
    return id;
  }

  reassign(id: number, owner: string, nth: number): void {
    this.later("UPDATE responses SET owner = ?, nth = ? WHERE id = ?", owner, nth, id);
  }

  /** Their rows have committed: they stay only for reuse. */
  release(ids: number[]): void {
    if (!ids.length) return;
    const list = JSON.stringify(ids);
    if (!this.reuseMs) this.later(`DELETE FROM responses WHERE ${AMONG_IDS} AND keep_until < ?`, list, nowUs());
    this.later(`UPDATE responses SET owner = NULL, previewed = 0 WHERE ${AMONG_IDS}`, list);
  }

  /** Keeps them past the end of the run, for rows that wait or that are to be tried again. Takes effect at once. */
  keep(ids: number[], why: "waiting" | "to come"): void {
    if (!ids.length || this.preview) return;
    const previewed = why === "waiting" ? WAITING : TO_COME;
    this.later(`UPDATE responses SET previewed = ? WHERE ${AMONG_IDS}`, previewed, JSON.stringify(ids));
    this.commit();
  }

  /**
   * Gives each call that waits its responses, which its rows could otherwise claim when they come by themselves. Those
   * of a call that waits no more go. One whose wait never committed stays with its rows.
   */
  assignToCalls(calls: { id: string; answers: number[] }[]): void {
    if (this.preview || this.rebuilds || !existsSync(this.path)) return;
    if (!this.all(`SELECT 1 FROM responses WHERE owner >= '' AND previewed = ${WAITING} LIMIT 1`).length) return;
    for (const { id, answers } of calls) {
      this.later(`UPDATE responses SET owner = ? WHERE ${AMONG_IDS}`, ownerOfCall(id), JSON.stringify(answers));
      this.later(`DELETE FROM batch_rows WHERE ${AMONG_IDS}`, JSON.stringify(answers));
    }
    const owners = JSON.stringify(calls.map(({ id }) => ownerOfCall(id)));
    const others = `previewed = ${WAITING} AND owner NOT IN (SELECT value FROM json_each(?))`;
    this.later(`DELETE FROM responses WHERE ${others} AND owner GLOB ?`, owners, ownerOfCall("*"));
    this.later(`UPDATE responses SET previewed = ${TO_COME} WHERE ${others}`, owners);
    this.commit();
  }

  /** Takes effect at once, so that no other row reuses them. */
  drop(ids: number[], { evenIfCommitted = true } = {}): void {
    if (!ids.length) return;
    const sql = `DELETE FROM responses WHERE ${AMONG_IDS} AND (? OR owner IS NOT NULL) AND previewed <> ${WAITING}`;
    this.later(sql, JSON.stringify(ids), evenIfCommitted);
    this.commit();
  }

  commit(): void {
    const writes = this.writes.splice(0);
    if (!writes.length) return;
    this.restoreIfRemoved();
    this.use((db) =>
      db.transaction(() => {
        for (const [sql, ...values] of writes) db.query(sql).run(...values);
      })(),
    );
  }

  private later(sql: string, ...values: SQLQueryBindings[]): void {
    this.writes.push([sql, ...values]);
    if (this.committed) return;
    this.committed = new Promise(setImmediate).then(() => {
      this.committed = undefined;
      this.commit();
    });
  }

  private all<T>(sql: string, ...values: SQLQueryBindings[]): T[] {
    return this.use((db) => db.query<T, SQLQueryBindings[]>(sql).all(...values));
  }

  private open(): Database {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // SQLite would take it for a new store.
    if (statSync(this.path, { throwIfNoEntry: false })?.size === 0) this.warnOnce(DISCARDED);
    const sqlite: typeof import("bun:sqlite") = require("bun:sqlite");
    const db = new sqlite.Database(this.path);
    this.db = db;
    db.run(SCHEMA);
    upgrade(db);
    this.inode = this.inodeNow();
    const newest = db.query<{ id: number | null }, []>("SELECT max(id) AS id FROM responses").get();
    this.lastId = Math.max(this.lastId, newest?.id ?? 0);
    return db;
  }

  private inodeNow(): bigint | undefined {
    return statSync(this.path, { bigint: true, throwIfNoEntry: false })?.ino;
  }

  /**
   * SQLite goes on writing to a file that has been removed, which nobody could read again. What it holds is copied
   * back. A run also stops, since its staged rows may have gone the same way.
   */
  private restoreIfRemoved(): void {
    if (!this.db || this.use(() => this.inodeNow()) === this.inode) return;
    this.use((db) => {
      const copy = `${this.path}.${process.pid}`;
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      db.run("VACUUM INTO ?", [copy]);
      db.close();
      this.db = undefined;
      for (const ending of ["-wal", "-shm"]) rmSync(this.path + ending, { force: true });
      renameSync(copy, this.path);
    });
    if (this.preview) return;
    const hint = "They have been written back. Run again, and leave .croft/ alone while croft runs.";
    const message = `the saved responses in ${projectPath(this.folder)} were removed during the run`;
    stop(new Problem("IO_ERROR", message, { hint, ...NO_PLACE }));
  }

  private warnOnce(message: string): void {
    const effect = "The requests that were answered there are sent, and paid for, again.";
    const hint = `If that is unexpected, check the disk, and what else writes to ${projectPath(this.folder)}.`;
    if (!this.warned) warn({ code: "IO_ERROR", message, effect, hint });
    this.warned = true;
  }

  /** A store that cannot be written stops the step, since what it went on to pay for would not be kept. */
  private use<T>(operation: (db: Database) => T, mayReplace = true): T {
    try {
      return operation(this.db ?? this.open());
    } catch (cause) {
      const damaged = /^SQLITE_(CORRUPT|NOTADB)/.test((cause as { code?: string }).code ?? "");
      if (!damaged || !mayReplace) throw stop(diskProblem(cause, "save responses"));
      this.warnOnce(DISCARDED);
      this.db?.close();
      this.db = undefined;
      rmSync(this.folder, { recursive: true, force: true });
      return this.use(operation, false);
    }
  }
}
