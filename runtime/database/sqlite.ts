// Reading a SQLite file. Any column may hold any kind of value there, so each value is tagged with its own.
import { Database } from "bun:sqlite";
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { Problem } from "../problem.ts";
import { encodeValue } from "./copy_text.ts";
import { unknownTable } from "./server.ts";
import {
  type Column,
  nameParts,
  quoteName,
  type Select,
  type Source,
  selectSql,
  subquery,
  type TableOrQuery,
} from "./source.ts";

export type Value = string | number | bigint | Uint8Array;

const CHUNK_LENGTH = 256 << 10;
const BUSY_MS = 60_000;

/** SQLite has no schemas, so a dot is part of the name. */
export const tableName = (table: string): string => nameParts(table.replace(/^main\./, "")).join(".");

export function openFile(path: string, readonly: boolean): Database {
  const database = new Database(path, { readonly, create: !readonly, safeIntegers: true });
  database.run(`PRAGMA busy_timeout = ${BUSY_MS}`);
  return database;
}

/** The names that people give to what SQLite has no type for, and then its own rules of affinity. */
const TYPES: [RegExp, ...string[]][] = [
  [/^BOOL/, "BOOLEAN"],
  [/^DATE$/, "DATE", "TIMESTAMP"],
  [/^(DATETIME|TIMESTAMP)/, "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"],
  [/^JSON$/, "JSON"],
  [/^(DECIMAL|NUMERIC)/, "DECIMAL"],
  [/INT/, "BIGINT"],
  [/CHAR|CLOB|TEXT/, "VARCHAR"],
  [/BLOB/, "BLOB"],
  [/REAL|FLOA|DOUB/, "DOUBLE"],
];

function typesOf(declared: string): string[] {
  const [, ...types] = TYPES.find(([pattern]) => pattern.test(declared)) ?? [/^/];
  const [, digits, scale = "0"] = /\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)/.exec(declared) ?? [];
  const sized = types[0] === "DECIMAL" && Number(digits) <= 38 && Number(digits) >= Math.max(Number(scale), 1);
  return sized ? [`DECIMAL(${Number(digits)},${Number(scale)})`, ...types] : types;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function tagged(value: Value, type: string | undefined): string {
  if (typeof value === "string") return `${type === "JSON" && isJson(value) ? "j" : "s"}${value}`;
  if (typeof value === "bigint")
    return type === "BOOLEAN" && value >> 1n === 0n ? `b${value ? "t" : "f"}` : `n${value}`;
  if (typeof value !== "number") return `x${Buffer.from(value).toString("base64")}`;
  const digits = Object.is(value, -0) ? "-0" : String(value);
  return /^-?\d+$/.test(digits) ? `d${digits}.0` : `d${digits}`;
}

function literal(taggedText: string): string {
  const [tag, text] = [taggedText[0], taggedText.slice(1)];
  if (tag === "b") return text === "t" ? "1" : "0";
  if (tag === "x") return `X'${Buffer.from(text, "base64").toString("hex")}'`;
  if ("nd".includes(tag) && /^-?[\d.]+(e[-+]?\d+)?$|Infinity$/i.test(text)) return text.replace("Infinity", "9e999");
  return `('${text.replaceAll("'", "''").replaceAll("\0", "' || char(0) || '")}')`;
}

/**
 * Times are text there, and one column often has several spellings: `T` or a space, and any offset. The range, which
 * an index can serve, starts early enough for all of them. SQLite's own functions keep only milliseconds.
 */
function sinceSql(ref: string, operator: string, start: string): string {
  if (!/^\('\d{4}-\d\d-\d\d/.test(start)) return `${ref} ${operator} ${start}`;
  const moment = (text: string) => `(unixepoch(${text}), CAST('0' || substr(${text}, 20) AS REAL))`;
  return `${ref} >= coalesce(date(${start}, '-1 day'), ${start}) AND
    coalesce(${moment(ref)} ${operator} ${moment(start)}, ${ref} ${operator} ${start})`;
}

/** Bun puts U+FFFD in the place of bytes that do not decode, so a column that has one is looked at again. */
function requireUtf8(database: Database, from: string, { name, ref }: Column): void {
  if (database.query("PRAGMA encoding").values()[0][0] !== "UTF-8") return;
  const texts = database.query<{ bytes: Uint8Array }, []>(
    `SELECT CAST(${ref} AS BLOB) AS bytes FROM ${from} WHERE typeof(${ref}) = 'text'`,
  );
  for (const { bytes } of texts.iterate())
    if (!isUtf8(bytes))
      throw new Problem(
        "SOURCE_ERROR",
        `\`${name}\` holds text that is not UTF-8: ${JSON.stringify(Buffer.from(bytes).toString().slice(0, 60))}`,
        {
          hint: `Mend it at the source, or load its bytes with \`sql\`: CAST(${quoteName(name)} AS BLOB).`,
        },
      );
}

function* encodeRows(database: Database, from: string, select: Select): Iterable<Uint8Array> {
  const { columns } = select;
  const names = columns.map((_, i) => `c${i}`);
  const aliased = columns.map((column, i) => ({ ...column, value: `${column.value} AS ${names[i]}` }));
  const statement = database.prepare<Record<string, Value | null>, []>(
    selectSql(from, { ...select, columns: aliased }),
  );
  const decodable = new Set<Column>();
  let lines = "";
  for (const row of statement.iterate()) {
    for (let i = 0; i < columns.length; i++) {
      const value = row[names[i]];
      if (typeof value === "string" && value.includes("\uFFFD") && !decodable.has(columns[i])) {
        requireUtf8(database, from, columns[i]);
        decodable.add(columns[i]);
      }
      lines += encodeValue(value === null ? null : tagged(value, columns[i].types[0]));
    }
    lines += "\n";
    if (lines.length < CHUNK_LENGTH) continue;
    yield Buffer.from(lines);
    lines = "";
  }
  yield Buffer.from(lines);
}

function describe(database: Database, from: string): Column[] {
  const statement = database.prepare(`SELECT * FROM ${from} LIMIT 0`);
  statement.values();
  return statement.columnNames.map((name, i) => {
    const ref = `source.${quoteName(name)}`;
    const types = typesOf(statement.declaredTypes[i]?.toUpperCase() ?? "");
    return { name, ref, value: ref, types, literal, since: (operator, start) => sinceSql(ref, operator, start) };
  });
}

export function openSqlite(path: string, { table, sql }: TableOrQuery): Source {
  if (!existsSync(path))
    throw new Problem("SOURCE_ERROR", `there is no SQLite file ${path}`, {
      hint: "Give its path from the project's folder. For a server, write `$NAME`: a secret that holds its URL.",
      details: { connecting: true },
    });
  const database = openFile(path, true);
  const list = (query: string, ...params: string[]) =>
    database
      .query(query)
      .values(...params)
      .map(([name]) => String(name));
  database.run("BEGIN");
  const name = table === undefined ? "" : tableName(table);
  const from = `${table === undefined ? subquery(String(sql)) : quoteName(name)} AS source`;
  let columns: Column[];
  try {
    columns = describe(database, from);
  } catch (thrown) {
    if (table === undefined || !String(thrown).includes("no such table")) throw thrown;
    const tables = list("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')");
    throw unknownTable(thrown, table, tables);
  }
  const key = list("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", name);
  const firsts = "SELECT c.name FROM pragma_index_list(?) AS i, pragma_index_info(i.name) AS c WHERE c.seqno = 0";
  return {
    from,
    columns,
    primaryKey: key.flatMap((part) => columns.filter((column) => column.name === part)),
    read: async (select) => ({ ordered: true, chunks: encodeRows(database, from, select) }),
    indexed: async () => [...key.slice(0, 1), ...list(firsts, name)],
  };
}
