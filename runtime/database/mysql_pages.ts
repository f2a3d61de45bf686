// Bun holds all of a MySQL result in memory, so rows are read in pages, all in one snapshot. With a unique key each
// page starts after the last. Without one, each is a pass over the source for the rows whose hash falls to it.
import { Problem } from "../problem.ts";
import { progress } from "../protocol.ts";
import { encodeValue } from "./copy_text.ts";
import { execute, type Server, textRows } from "./server.ts";
import { afterSql, type Column, type Reading, type Select, selectSql } from "./source.ts";

interface Paged {
  server: Server;
  from: string;
  primaryKey: Column[];
}

type RawRow = (Buffer | null)[];

/** A pass costs as much as the whole source, and so may a page that no index finds. Those are the larger. */
const INDEXED_PAGE_BYTES = 16 << 20;
const SCANNED_PAGE_BYTES = 128 << 20;
/** What Bun needs for a value, beside its bytes. */
const VALUE_OVERHEAD_BYTES = 100;
/** The server sorts by only the start of a longer text. */
const LONGEST_KEY_BYTES = 255;
const FIRST_PAGE_ROWS = 64;
const PAGE_GROWTH = 16;
const CHUNK_LENGTH = 256 << 10;

const fetchRows = ({ server, from }: Paged, select: Select): Promise<RawRow[]> =>
  execute(server, selectSql(from, select)).raw();

/** As Latin-1, in which bytes pass unchanged: it is for croft to find text that is no UTF-8. */
function* encodeRows(rows: RawRow[], columns: Column[]): Iterable<Uint8Array> {
  const encodings = columns.map(({ tag }) => (tag === "x" ? "base64" : "latin1"));
  let lines = "";
  for (const row of rows) {
    for (let i = 0; i < row.length; i++) lines += encodeValue(row[i]?.toString(encodings[i]) ?? null);
    lines += "\n";
    if (lines.length < CHUNK_LENGTH) continue;
    yield Buffer.from(lines, "latin1");
    lines = "";
  }
  yield Buffer.from(lines, "latin1");
}

async function* byKey(paged: Paged, select: Select, pageBytes: number): AsyncIterable<Uint8Array> {
  const { columns, order } = select;
  let limit = FIRST_PAGE_ROWS;
  let rows = await fetchRows(paged, { ...select, limit });
  for (;;) {
    let bytes = rows.length * columns.length * VALUE_OVERHEAD_BYTES;
    for (const chunk of encodeRows(rows, columns)) {
      bytes += chunk.length;
      yield chunk;
    }
    if (rows.length < limit) return;
    const last = rows[limit - 1];
    const values = order.map((column) =>
      String(last[columns.indexOf(column)]?.toString(column.tag === "x" ? "base64" : "utf8")),
    );
    limit = Math.ceil(limit * Math.min(pageBytes / bytes, PAGE_GROWTH));
    rows = await fetchRows(paged, { ...select, where: [...select.where, afterSql(order, values, ">")], limit });
  }
}

async function* byHash(paged: Paged, select: Select, count: number, passes: number): AsyncIterable<Uint8Array> {
  const hash = select.columns.map(({ value }) => `COALESCE(CRC32(${value}), 0)`).join(" + ");
  let read = 0;
  for (let pass = 0; pass < passes; pass++) {
    const where = passes > 1 ? [...select.where, `(${hash}) % ${passes} = ${pass}`] : select.where;
    const rows = await fetchRows(paged, { ...select, where, order: [] });
    read += rows.length;
    progress();
    yield* encodeRows(rows, select.columns);
  }
  if (passes > 1 && read !== count)
    throw new Problem("SOURCE_ERROR", `the source had ${count} rows when they were counted, and gave ${read}`, {
      hint: "It is read in several passes, which must agree. Give the ingest a `key`, or leave RAND() and UUID() out of `sql`.",
    });
}

/** Of the rows to be read: their number, their size in memory, and whether the order tells each from the others. */
async function measure({ server, from }: Paged, { columns, where, order }: Select) {
  const size = columns.map(({ value }) => `COALESCE(LENGTH(${value}), 0)`).join(" + ");
  const distinct = order.length ? `COUNT(DISTINCT ${order.map(({ ref }) => ref)})` : "NULL";
  const longest = order.length ? `MAX(${order.map(({ ref }) => `LENGTH(${ref})`).join(" + ")})` : "0";
  const [[count, bytes, keys, keyBytes]] = await textRows(
    server,
    `SELECT COUNT(*), SUM(${size}), ${distinct}, ${longest} FROM ${from} WHERE ${["true", ...where].join(" AND ")}`,
  );
  const overhead = Number(count) * columns.length * VALUE_OVERHEAD_BYTES;
  return {
    count: Number(count),
    bytes: Number(bytes) + overhead,
    unique: keys === count && Number(keyBytes) <= LONGEST_KEY_BYTES,
  };
}

export async function readInPages(paged: Paged, select: Select): Promise<Reading> {
  if (select.limit !== undefined)
    return { ordered: true, chunks: encodeRows(await fetchRows(paged, select), select.columns) };
  const { primaryKey } = paged;
  if (primaryKey.length && primaryKey.every(({ literal }) => literal))
    return { ordered: true, chunks: byKey(paged, { ...select, order: primaryKey }, INDEXED_PAGE_BYTES) };
  const { count, bytes, unique } = await measure(paged, { ...select, order: select.key ?? [] });
  if (unique)
    return { ordered: true, chunks: byKey(paged, { ...select, order: select.key ?? [] }, SCANNED_PAGE_BYTES) };
  return { ordered: false, chunks: byHash(paged, select, count, Math.max(Math.ceil(bytes / SCANNED_PAGE_BYTES), 1)) };
}
