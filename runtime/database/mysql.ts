// Reading MySQL and MariaDB: their columns, and how each is spelt. mysql_pages.ts takes the rows.
import { readInPages } from "./mysql_pages.ts";
import { execute, type Server, textList, textRows, unknownTable } from "./server.ts";
import { type Column, nameParts, type Source, subquery, type TableOrQuery, type Tag } from "./source.ts";

export const quoteName = (name: string): string => `\`${name.replaceAll("`", "``")}\``;
export const quoteTable = (table: string): string => nameParts(table).map(quoteName).join(".");

/** What a backslash means in quotes depends on the server's mode. */
export const quoteText = (text: string): string => `_utf8mb4 X'${Buffer.from(text).toString("hex")}'`;

/** Without them, a server's own default can end a result early, and say nothing. */
export const SETTINGS = "SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615";

/** The protocol's numbers for types and flags. */
const INTEGERS: Record<number, string | undefined> = {
  1: "TINYINT",
  2: "SMALLINT",
  3: "INTEGER",
  8: "BIGINT",
  9: "INTEGER",
};
const [FLOAT, DOUBLE, TIMESTAMP, DATE, TIME, DATETIME, YEAR, BIT, JSON_TYPE, DECIMAL] = [
  4, 5, 7, 10, 11, 12, 13, 16, 245, 246,
];
const [NULL_TYPE, UNSIGNED, ZEROFILL, ENUM_OR_SET] = [6, 32, 64, 256 | 2048];

/** In quotes, a number would be compared as a double. */
const quoteNumber = (text: string) => (/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text) ? text : quoteText(text));

/** The session's zone is UTC, and MariaDB reads no offset. */
function quoteTime(text: string): string {
  const local = text.replace(/(Z|\+00(:00)?)$/, "");
  const inUtc = /:\d\d(\.\d+)?[-+]\d\d/.test(local) ? new Date(local).toISOString().slice(0, -1) : local;
  return quoteText(inUtc.replace("T", " "));
}

/** `probed` is how the server spells a decimal's 0, or else the column's character set. */
function columnOf(given: Bun.SQL.ResultColumn, probed: string): Column {
  const { name, type, length = 0, flags = 0 } = given;
  const ref = `source.${quoteName(name)}`;
  const column = (types: string[], tag: Tag, literal?: Column["literal"], value = ref): Column => ({
    name,
    ref,
    types,
    tag,
    literal,
    value,
  });
  const unpadded = flags & ZEROFILL ? `${ref} + 0` : ref;
  if (INTEGERS[type]) return column([`${flags & UNSIGNED ? "U" : ""}${INTEGERS[type]}`], "n", quoteNumber, unpadded);
  switch (type) {
    case DECIMAL: {
      const scale = probed.split(".")[1]?.length ?? 0;
      const digits = Math.max(length - (scale ? 1 : 0) - (flags & UNSIGNED ? 0 : 1), scale, 1);
      return column([digits > 38 ? "DECIMAL" : `DECIMAL(${digits},${scale})`], "n", quoteNumber, unpadded);
    }
    // A FLOAT is sent with six digits, and a DOUBLE(10,2) with two decimals.
    case FLOAT:
    case DOUBLE:
      return column(
        [type === FLOAT ? "FLOAT" : "DOUBLE"],
        "d",
        type === FLOAT ? undefined : quoteNumber,
        `${ref} * 1e0`,
      );
    case YEAR:
      return column(["SMALLINT"], "n", quoteNumber, `${ref} + 0`);
    case BIT:
      if (length === 1) return column(["BOOLEAN"], "b", undefined, `ELT(${ref} + 1, 'f', 't')`);
      return column(["UBIGINT"], "n", undefined, `CAST(${ref} AS UNSIGNED)`);
    case DATE:
      return column(["DATE"], "s", quoteTime);
    case DATETIME:
      return column(["TIMESTAMP"], "s", quoteTime);
    case TIMESTAMP:
      return column(["TIMESTAMP WITH TIME ZONE"], "s", quoteTime, `CONCAT(${ref}, '+00')`);
    case TIME:
      return column(["TIME", "INTERVAL"], "s");
    case JSON_TYPE:
      return column(["JSON"], "j");
  }
  if (probed === "binary" && type !== NULL_TYPE)
    return column(["BLOB"], "x", (text) => `X'${Buffer.from(text, "base64").toString("hex")}'`);
  // An enum is ordered by its members' numbers, and compared by their text.
  return column(["VARCHAR"], "s", flags & ENUM_OR_SET ? undefined : quoteText);
}

/** The client passes on neither a column's character set nor its scale, so a row of NULLs is asked for them. */
async function describe(server: Server, from: string): Promise<Column[]> {
  const none = `SELECT * FROM ${from} LIMIT 0`;
  const columns: Bun.SQL.ResultColumn[] = (await execute(server, none).raw()).columns;
  const probes = columns.map(({ name, type }) =>
    type === DECIMAL ? `COALESCE(${quoteName(name)}, 0)` : `CHARSET(${quoteName(name)})`,
  );
  const [found] = await textRows(
    server,
    `SELECT ${probes} FROM (SELECT 1 AS \`#\`) AS one LEFT JOIN (${none}) AS nothing ON true`,
  );
  return columns.map((column, i) => columnOf(column, String(found[i])));
}

/** Each index's name, and the place and name of each of its columns. */
async function indexes(server: Server, table: string): Promise<{ index: string; first: boolean; column: string }[]> {
  const rows = await textRows(server, `SHOW INDEX FROM ${quoteTable(table)}`);
  return rows.map(([, , index, place, column]) => ({
    index: String(index),
    first: place === "1",
    column: String(column),
  }));
}

export async function openMysql(server: Server, { table, sql }: TableOrQuery): Promise<Source> {
  // With the clock stopped, a query that reads it gives the same rows for every page.
  await execute(
    server,
    `${SETTINGS}, timestamp = UNIX_TIMESTAMP(NOW(6));
       SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; START TRANSACTION WITH CONSISTENT SNAPSHOT`,
  );
  const from = `${table === undefined ? subquery(String(sql)) : quoteTable(table)} AS source`;
  const columns = await describe(server, from).catch(async (thrown) => {
    if (table === undefined || thrown.sqlState !== "42S02") throw thrown;
    const tables = await textList(server, "SHOW TABLES").catch(() => []);
    throw unknownTable(thrown, table, tables);
  });
  const parts = table === undefined ? [] : await indexes(server, table);
  const key = parts.filter(({ index }) => index === "PRIMARY");
  const visible = key.flatMap((part) => columns.filter(({ name }) => name === part.column));
  const primaryKey = visible.length === key.length ? visible : [];
  return {
    from,
    columns,
    primaryKey,
    read: (select) => readInPages({ server, from, primaryKey }, select),
    indexed: async () => parts.filter(({ first }) => first).map(({ column }) => column),
  };
}
