// What reading needs of a database, whichever kind it is.

/** What kind a value is: boolean, exact number, double, text, JSON, or bytes in base64. */
export type Tag = "b" | "n" | "d" | "s" | "j" | "x";

/** A column as croft is told of it: see src/load/read/declared.h. */
interface Field {
  name: string;
  /** DuckDB's, best first. */
  types: string[];
  /** Without one, each value starts with its own. */
  tag?: Tag;
}

export interface Column extends Field {
  /** SQL for the column itself, to compare and to order by. */
  ref: string;
  /** SQL for the form in which its values are read. */
  value: string;
  /** SQL for a value that was read, if comparing with that agrees with the column's order. */
  literal?(text: string): string;
  /** A cursor's condition, where the column's order may not be that of time. */
  since?(operator: ">" | ">=", literal: string): string;
}

export interface Select {
  columns: Column[];
  where: string[];
  order: Column[];
  descending?: boolean;
  /** Columns with literals that probably tell each row from the others. They are the `order`, if that is any. */
  key?: Column[];
  limit?: number;
}

export interface Reading {
  /** Whether the rows come in the order that was asked for. */
  ordered: boolean;
  /** In the format of src/load/read/copy_reader.c. A chunk may end within a row. */
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** A table or a query, in a read-only transaction. */
export interface Source {
  /** What stands after FROM. */
  from: string;
  columns: Column[];
  primaryKey: Column[];
  read(select: Select): Promise<Reading>;
  /** The names of the columns that come first in one of the table's indexes. */
  indexed(): Promise<string[]>;
}

/** Either `table` or `sql`. */
export interface TableOrQuery {
  table?: string;
  sql?: string;
}

/** As the standard has it, and so for PostgreSQL and SQLite. */
export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export function selectSql(from: string, select: Select, lead = ""): string {
  const { columns, where, order, descending, limit } = select;
  return [
    `SELECT ${lead}${columns.map((column) => column.value).join(", ")} FROM ${from}`,
    where.length ? `WHERE ${where.join(" AND ")}` : "",
    order.length ? `ORDER BY ${order.map(({ ref }) => (descending ? `${ref} DESC` : ref)).join(", ")}` : "",
    limit === undefined ? "" : `LIMIT ${limit}`,
  ].join(" ");
}

/**
 * The condition that a row comes after the one with these values, or is that one. It is spelt out, with a range on
 * the first column, as only then do all planners use an index.
 */
export function afterSql(order: Column[], values: string[], last: ">" | ">="): string {
  const literals = order.map((column, i) => column.literal?.(values[i]));
  const from = (i: number): string => {
    const [ref, literal] = [order[i].ref, literals[i]];
    if (i === order.length - 1) return `${ref} ${last} ${literal}`;
    return `${ref} >= ${literal} AND (${ref} > ${literal} OR ${from(i + 1)})`;
  };
  return `(${from(0)})`;
}

/** A user's query in parentheses, without the semicolon that may end it. */
export const subquery = (sql: string): string => `(${sql.replace(/;(\s|--.*)*$/, "")}\n)`;

/** The parts of `orders`, `public.orders` or `"my.schema"."Order lines"`. A part is taken as it is spelt. */
export function nameParts(table: string): string[] {
  const part = String.raw`"(?:[^"]|"")+"|\x60(?:[^\x60]|\x60\x60)+\x60|[^.]+`;
  const [, ...parts] = new RegExp(String.raw`^(?:(${part})\.)?(${part})$`, "s").exec(table) ?? ["", table];
  const unquoted = (text: string) =>
    /^(["`]).+\1$/s.test(text) ? text.slice(1, -1).replaceAll(text[0].repeat(2), text[0]) : text;
  return parts.filter((text) => text !== undefined).map(unquoted);
}
