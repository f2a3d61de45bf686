// What publishing needs of a database, whichever kind it is, and the rows that croft gives it.
import { createReadStream } from "node:fs";
import { lineSplitter } from "../lines.ts";
import { Problem } from "../problem.ts";
import { progress } from "../protocol.ts";
import { decodeValue } from "./copy_text.ts";
import { quoteName } from "./source.ts";

export interface CopyColumn {
  name: string;
  /** DuckDB's, without arguments. All that is nested is JSON. */
  type: string;
  precision: number;
  scale: number;
}

/**
 * In the files, a value is as DuckDB spells it. But a TIMESTAMPTZ is in UTC and has no offset, a FLOAT has a double's
 * digits, and a BLOB is \x and hex.
 */
export interface Contents {
  columns: CopyColumn[];
  key: CopyColumn[];
  /** The path of the rows to insert. */
  rows: string;
  /** The path of the keys to delete before that. */
  keys?: string;
}

/** What a copy says of itself. */
export interface Mark {
  /** The publish that wrote it last. */
  owner: string;
  version: string;
}

/** One table, locked against other publishes. Readers see nothing of the writes until the commit. */
export interface Copy {
  /** What is there. The mark of a copy whose last write was cut short may be empty. */
  found: Mark | "nothing" | "foreign";
  applyChanges(contents: Contents): Promise<void>;
  /** Also makes the table, or gives it these columns and this key. */
  replaceAll(contents: Contents): Promise<void>;
  commit(mark: Mark): Promise<void>;
}

/** The name of a constraint or comment by which croft knows its tables, and of the table that has their marks. */
export const MARKER = "_croft_publish";
export const NO_MARK: Mark = { owner: "", version: "" };

export type CopyRow = (string | null)[];

const READ_BYTES = 256 << 10;

/** A file's rows, in batches of at most `size`, and of some hundred kilobytes unless one row has more. */
export async function* batchesOf(path: string | undefined, size: number): AsyncIterable<CopyRow[]> {
  if (path === undefined) return;
  const linesIn = lineSplitter();
  let rows = 0;
  for await (const text of createReadStream(path, { encoding: "utf8", highWaterMark: READ_BYTES })) {
    const lines = linesIn(text);
    for (let first = 0; first < lines.length; first += size)
      yield lines.slice(first, first + size).map((line) => line.split("\t").map(decodeValue));
    rows += lines.length;
    progress(rows);
  }
}

export const namesOf = (columns: CopyColumn[]): string => columns.map(({ name }) => quoteName(name)).join(", ");

export function refuseValue(database: string, { name }: CopyColumn, value: string, advice?: string): never {
  const shown = value.length > 60 ? `${value.slice(0, 60)}…` : value;
  throw new Problem("PUBLISH_VALUE_UNFIT", `${database} cannot hold ${shown}, a value of the column \`${name}\``, {
    hint: `${advice ?? "Cast the column to VARCHAR"} in an SQL asset, and publish that.`,
    details: { column: name },
  });
}
