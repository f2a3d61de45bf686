// Publishing to PostgreSQL. All of it is one transaction, changes of shape too. The mark is a constraint's comment.
import { createReadStream } from "node:fs";
import { Problem } from "../problem.ts";
import { progress } from "../protocol.ts";
import { batchesOf, type Contents, type Copy, type CopyColumn, MARKER, NO_MARK, namesOf } from "./copy.ts";
import { quoteTable, quoteText, SETTINGS } from "./postgres.ts";
import { execute, type Server, textRows } from "./server.ts";
import { nameParts, quoteName } from "./source.ts";

const KEYS_AT_ONCE = 1000;
const LONGEST_NAME_BYTES = 63;

/** As format_type() spells them. JSON is not jsonb, which would drop repeated keys, and respell numbers. */
const TYPES: Record<string, string | undefined> = {
  BOOLEAN: "boolean",
  TINYINT: "smallint",
  UTINYINT: "smallint",
  SMALLINT: "smallint",
  USMALLINT: "integer",
  INTEGER: "integer",
  UINTEGER: "bigint",
  BIGINT: "bigint",
  UBIGINT: "numeric(20,0)",
  HUGEINT: "numeric(39,0)",
  UHUGEINT: "numeric(39,0)",
  BIGNUM: "numeric",
  FLOAT: "real",
  DOUBLE: "double precision",
  DATE: "date",
  TIME: "time without time zone",
  "TIME WITH TIME ZONE": "time with time zone",
  "TIMESTAMP WITH TIME ZONE": "timestamp with time zone",
  INTERVAL: "interval",
  UUID: "uuid",
  BLOB: "bytea",
  JSON: "json",
};

function typeOf(column: CopyColumn, key: CopyColumn[]): string {
  if (column.type === "DECIMAL") return `numeric(${column.precision},${column.scale})`;
  if (/^TIMESTAMP(_|$)/.test(column.type)) return "timestamp without time zone";
  return (column.type === "JSON" && key.includes(column) ? undefined : TYPES[column.type]) ?? "text";
}

/** The server would cut it short, with a mere notice. */
function requireShort(name: string): void {
  if (Buffer.byteLength(name) > LONGEST_NAME_BYTES)
    throw new Problem("PUBLISH_VALUE_UNFIT", `PostgreSQL cannot hold the name \`${name}\``, {
      hint: `Choose one of at most ${LONGEST_NAME_BYTES} bytes. An SQL asset can rename a column.`,
    });
}

const oidOf = (quoted: string) => `to_regclass(${quoteText(quoted)})`;

const lock = (server: Server, name: string) =>
  execute(server, `SELECT pg_advisory_xact_lock(hashtext('${MARKER}'), hashtext(${quoteText(name)}))`);

async function insert(server: Server, quoted: string, { columns, rows }: Contents): Promise<void> {
  const writer = server
    .unsafe(`COPY ${quoted} (${namesOf(columns)}) FROM STDIN`)
    .writable()
    .getWriter();
  for await (const bytes of createReadStream(rows, { highWaterMark: 1 << 20 })) {
    await writer.write(bytes);
    progress();
  }
  // On a stream that has failed already, close() throws an error of its own, and `closed` has the cause.
  await writer.close().catch(() => writer.closed);
}

async function create(server: Server, table: string): Promise<void> {
  const parts = nameParts(table);
  const schema = parts.length > 1 ? quoteName(parts[0]) : undefined;
  // Even with IF NOT EXISTS, making a schema takes a right that few users have.
  if (schema && !(await textRows(server, `SELECT to_regnamespace(${quoteText(schema)})`))[0][0]) {
    await lock(server, schema);
    await execute(server, `CREATE SCHEMA IF NOT EXISTS ${schema}`);
  }
  await execute(server, `CREATE TABLE ${quoteTable(table)} (CONSTRAINT ${MARKER} CHECK (true))`);
}

/** The table is altered and not made anew, so that it keeps its grants and indexes. It has no rows by now. */
async function reshape(server: Server, quoted: string, { columns, key }: Contents): Promise<{ addsKey: boolean }> {
  const stored = new Map(
    (await textRows(
      server,
      `SELECT attname, format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute
       WHERE attrelid = ${oidOf(quoted)} AND attnum > 0 AND NOT attisdropped`,
    )) as [string, string][],
  );
  const storedKey = await textRows(
    server,
    `SELECT conname, attname FROM pg_catalog.pg_constraint, unnest(conkey) WITH ORDINALITY AS k(number, place),
     pg_catalog.pg_attribute WHERE conrelid = ${oidOf(quoted)} AND contype = 'p' AND attrelid = conrelid
     AND attnum = number ORDER BY place`,
  );
  const rekeyed = !Bun.deepEquals(
    storedKey.map(([, name]) => name),
    key.map(({ name }) => name),
  );
  const changes: string[] = [];
  if (rekeyed && storedKey.length) {
    changes.push(`DROP CONSTRAINT ${quoteName(String(storedKey[0][0]))}`);
    for (const [, name] of storedKey) changes.push(`ALTER ${quoteName(String(name))} DROP NOT NULL`);
  }
  for (const column of columns) {
    const [name, type] = [quoteName(column.name), typeOf(column, key)];
    requireShort(column.name);
    if (!stored.has(column.name)) changes.push(`ADD ${name} ${type}`);
    else if (stored.get(column.name) !== type) changes.push(`ALTER ${name} TYPE ${type} USING NULL`);
    stored.delete(column.name);
  }
  for (const name of stored.keys()) changes.push(`DROP ${quoteName(name)}`);
  if (changes.length) await execute(server, changes.map((change) => `ALTER TABLE ${quoted} ${change}`).join("; "));
  return { addsKey: rekeyed && key.length > 0 };
}

export async function openPostgresCopy(server: Server, table: string): Promise<Copy> {
  const run = (sql: string) => execute(server, sql);
  const parts = nameParts(table);
  const quoted = quoteTable(table);
  const oid = oidOf(quoted);
  parts.forEach(requireShort);
  await run(`BEGIN ISOLATION LEVEL READ COMMITTED; ${SETTINGS}`);
  await lock(server, parts[parts.length - 1]);
  const [[exists, marker, comment]] = await textRows(
    server,
    `SELECT ${oid}, c.oid, obj_description(c.oid, 'pg_constraint') FROM (SELECT) AS one
     LEFT JOIN pg_catalog.pg_constraint c ON c.conrelid = ${oid} AND c.conname = '${MARKER}'`,
  );
  const [owner, version] = comment?.split(" ") ?? [];

  return {
    found: !exists ? "nothing" : !marker ? "foreign" : version ? { owner, version } : NO_MARK,

    async applyChanges(contents) {
      const { key } = contents;
      const types = key.map((column) => typeOf(column, key));
      for await (const batch of batchesOf(contents.keys, KEYS_AT_ONCE)) {
        const values = batch.map((row) => `(${row.map((text, i) => `${quoteText(String(text))}::${types[i]}`)})`);
        await run(`DELETE FROM ${quoted} WHERE (${namesOf(key)}) IN (VALUES ${values})`);
      }
      await insert(server, quoted, contents);
    },

    // TRUNCATE would show an empty table to a reader whose snapshot is older.
    async replaceAll(contents) {
      await (exists ? run(`DELETE FROM ${quoted}`) : create(server, table));
      const { addsKey } = await reshape(server, quoted, contents);
      await insert(server, quoted, contents);
      if (addsKey) await run(`ALTER TABLE ${quoted} ADD PRIMARY KEY (${namesOf(contents.key)})`);
      await run(`ANALYZE ${quoted}`);
    },

    async commit(mark) {
      await run(
        `COMMENT ON CONSTRAINT ${MARKER} ON ${quoted} IS ${quoteText(`${mark.owner} ${mark.version}`)}; COMMIT`,
      );
    },
  };
}
