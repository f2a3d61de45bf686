// Saved responses: .croft/responses/ASSET/responses.sqlite. src/run/host/responses.c clears old ones away.
//
//   id          when it was saved, in microseconds since 1970; odd in a preview, which may save beside a run
//   request     SHA-256 of the request's method, URL and body. Nothing else of a request is stored
//   nth         how many identical requests of the same row were answered before it
//   owner       a hash of the row that asked, "" outside any, "*" if it is unknown; NULL once that row has committed
//   previewed   1 while only a preview has had that row, 2 while only a rebuild that has not committed has; else 0
//   keep_until  the end of its `reuse`, in microseconds; 0 without
//   checksum    SHA-256 of the record with its secrets in place
//   cuts        where secrets were cut out of the record, as JSON
//   record      a line of JSON with the status, URL and headers, and then the body
//
// A response is served only if its checksum holds. A damaged file is replaced: that costs requests, not rows.
import type { Database, SQLQueryBindings } from "bun:sqlite";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { diskProblem } from "../problem.ts";
import { cutSecrets, restoreSecrets } from "../secrets.ts";
import { stop } from "../stop.ts";

export interface Reply {
  status: number;
  statusText: string;
  url: string;
  headers: Headers;
  body: Buffer;
}

/** Which of a row's requests a response answers. */
export interface Slot {
  request: string;
  nth: number;
}

export interface Saved extends Slot {
  id: number;
}

const SCHEMA = `
  PRAGMA busy_timeout = 10000;
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  BEGIN;
  CREATE TABLE IF NOT EXISTS responses (
    id INTEGER PRIMARY KEY, request TEXT NOT NULL, nth INTEGER NOT NULL, owner TEXT, previewed INTEGER NOT NULL,
    keep_until INTEGER NOT NULL, checksum TEXT NOT NULL, cuts TEXT NOT NULL, record BLOB NOT NULL);
  CREATE INDEX IF NOT EXISTS by_request ON responses (request);
  CREATE INDEX IF NOT EXISTS by_owner ON responses (owner);
  COMMIT;`;

const AMONG_IDS = "id IN (SELECT value FROM json_each(?))";

const nowUs = () => Date.now() * 1000;
const checksumOf = (record: Buffer) => Bun.SHA256.hash(record, "hex");

function pack({ body, headers, ...head }: Reply): Buffer {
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
  private lastId = 0;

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
    return this.preview ? 1 : this.rebuilds ? 2 : 0;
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
    this.use(() => {});
  }

  /** What a row owned up to an id, oldest first. A run takes it over from a preview or a rebuild. */
  ownedBy(owner: string, upToId: number): Saved[] {
    const sql = "SELECT id, request, nth FROM responses WHERE owner = ? AND id <= ? ORDER BY id";
    const saved = this.all<Saved>(sql, owner, upToId);
    if (saved.length && !this.preview)
      this.later("UPDATE responses SET previewed = ?1 WHERE owner = ?2 AND previewed <> ?1", this.previewed, owner);
    return saved;
  }

  /** The newest response for this slot of any row, within `reuse`. */
  reusable({ request, nth }: Slot): number | undefined {
    const sql = "SELECT max(id) AS id FROM responses INDEXED BY by_request WHERE request = ? AND nth = ? AND id > ?";
    return this.all<{ id?: number }>(sql, request, nth, nowUs() - this.reuseMs * 1000)[0]?.id ?? undefined;
  }

  read(id: number, request: string): Reply | undefined {
    const sql = "SELECT checksum, cuts, record FROM responses WHERE id = ? AND request = ? AND json_valid(cuts)";
    const [row] = this.all<{ checksum: string; cuts: string; record: Uint8Array }>(sql, id, request);
    const record = row && restoreSecrets(row.record, JSON.parse(row.cuts));
    return record && checksumOf(record) === row.checksum ? unpack(record) : undefined;
  }

  /** Settles, with the response's id, once it is on disk. */
  async save(owner: string, { request, nth }: Slot, reply: Reply): Promise<number> {
    const record = pack(reply);
    const { rest, cuts } = cutSecrets(record);
    this.lastId = Math.max(this.lastId + 1, nowUs());
    if (this.lastId % 2 !== Number(this.preview)) this.lastId++;
    const id = this.lastId;
    const keepUntil = this.reuseMs ? id + this.reuseMs * 1000 : 0;
    const values = [id, request, nth, owner, this.previewed, keepUntil, checksumOf(record), JSON.stringify(cuts), rest];
    this.later("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...values);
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
    this.later(`UPDATE responses SET owner = NULL WHERE ${AMONG_IDS}`, list);
  }

  /** Takes effect at once, so that no other row reuses them. */
  drop(ids: number[]): void {
    if (!ids.length) return;
    this.later(`DELETE FROM responses WHERE ${AMONG_IDS}`, JSON.stringify(ids));
    this.commit();
  }

  commit(): void {
    const writes = this.writes.splice(0);
    if (!writes.length) return;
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
    const sqlite: typeof import("bun:sqlite") = require("bun:sqlite");
    const db = new sqlite.Database(this.path);
    this.db = db;
    db.run(SCHEMA);
    const newest = db.query<{ id: number | null }, []>("SELECT max(id) AS id FROM responses").get();
    this.lastId = Math.max(this.lastId, newest?.id ?? 0);
    return db;
  }

  /** A store that cannot be written stops the step, since what it went on to pay for would not be kept. */
  private use<T>(operation: (db: Database) => T, mayReplace = true): T {
    try {
      return operation(this.db ?? this.open());
    } catch (cause) {
      const damaged = /^SQLITE_(CORRUPT|NOTADB)/.test((cause as { code?: string }).code ?? "");
      if (!damaged || !mayReplace) throw stop(diskProblem(cause, "save responses"));
      console.error("The saved responses were damaged, and are discarded.");
      this.db?.close();
      this.db = undefined;
      rmSync(this.folder, { recursive: true, force: true });
      return this.use(operation, false);
    }
  }
}
