// Publishing to a SQLite file. All of it is one transaction, changes of shape too.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import {
  batchesOf,
  type Contents,
  type Copy,
  type CopyColumn,
  MARKER,
  type Mark,
  NO_MARK,
  namesOf,
  refuseValue,
} from "./copy.ts";
import { quoteName } from "./source.ts";
import { openFile, tableName, type Value } from "./sqlite.ts";

const ROWS_AT_ONCE = 5000;
/** A write that outgrows the cache goes to the file before its commit, and locks readers out from then on. */
const CACHE_KIB = 256 << 10;
/** A REAL gives back so many. */
const EXACT_DIGITS = 15;

/** Any other name than TEXT or BLOB lets SQLite turn text that spells a number into one. No date does. */
function typeOf({ type, precision, scale }: CopyColumn): string {
  if (/INT(EGER)?$/.test(type)) return "INTEGER";
  if (type === "DECIMAL") return `DECIMAL(${precision},${scale})`;
  if (type === "FLOAT" || type === "DOUBLE") return "REAL";
  if (type.startsWith("TIMESTAMP")) return "TIMESTAMP";
  return ["BOOLEAN", "DATE", "BLOB"].includes(type) ? type : "TEXT";
}

function converterOf(column: CopyColumn): (text: string) => Value {
  const refuse = (text: string) => refuseValue("SQLite", column, text);
  const integer = (text: string) => (BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? BigInt(text) : refuse(text));
  if (column.type === "TIMESTAMP WITH TIME ZONE") return (text) => (text.endsWith("infinity") ? text : `${text}+00:00`);
  if (column.type === "DECIMAL")
    return (text) => {
      const [whole, fraction = ""] = text.split(".");
      if (/^0*$/.test(fraction)) return integer(whole || "0");
      return `${whole}${fraction}`.replace(/^-?0*|0+$/g, "").length <= EXACT_DIGITS ? Number(text) : refuse(text);
    };
  switch (typeOf(column)) {
    case "INTEGER":
      return integer;
    case "REAL":
      return (text) => (text.endsWith("nan") ? refuse(text) : Number(text.replace("inf", "Infinity")));
    case "BOOLEAN":
      return (text) => (text === "true" ? 1n : 0n);
    case "BLOB":
      return (text) => Buffer.from(text.slice(2), "hex");
    default:
      return (text) => text;
  }
}

const definitionOf = (column: CopyColumn) => `${quoteName(column.name)} ${typeOf(column)}`;

export function openSqliteCopy(path: string, table: string): Copy {
  mkdirSync(dirname(path), { recursive: true });
  const database = openFile(path, false);
  const name = tableName(table);
  const quoted = quoteName(name);
  database.run(`PRAGMA cache_size = -${CACHE_KIB}; BEGIN IMMEDIATE`);
  const stored = database
    .query<{ sql: string }, [string]>("SELECT sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE")
    .get(name);
  database.run(`CREATE TABLE IF NOT EXISTS ${MARKER} (name TEXT PRIMARY KEY COLLATE NOCASE, owner TEXT, version TEXT)`);
  const mark = database.query<Mark, [string]>(`SELECT owner, version FROM ${MARKER} WHERE name = ?`).get(name);

  async function runForEach(sql: string, columns: CopyColumn[], file: string | undefined): Promise<void> {
    const statement = database.prepare(sql);
    const converters = columns.map(converterOf);
    for await (const batch of batchesOf(file, ROWS_AT_ONCE))
      for (const row of batch) statement.run(...row.map((text, i) => (text === null ? null : converters[i](text))));
  }

  const insert = ({ columns, rows }: Contents) =>
    runForEach(`INSERT INTO ${quoted} (${namesOf(columns)}) VALUES (${columns.map(() => "?")})`, columns, rows);

  /** SQLite can add a column, and the table keeps its indexes. For any other change it is made anew. */
  function reshape({ columns, key }: Contents): void {
    const had = database
      .query("SELECT name, type, pk FROM pragma_table_info(?)")
      .values(name)
      .map((row) => row.join(" "));
    const shapeOf = (column: CopyColumn) => [column.name, typeOf(column), key.indexOf(column) + 1].join(" ");
    const added = columns.filter((column) => !had.includes(shapeOf(column)));
    if (stored && had.length + added.length === columns.length && !added.some((column) => key.includes(column))) {
      database.run(`DELETE FROM ${quoted}`);
      for (const column of added) database.run(`ALTER TABLE ${quoted} ADD ${definitionOf(column)}`);
      return;
    }
    const primary = key.length ? `PRIMARY KEY (${namesOf(key)}),` : "";
    database.run(`DROP TABLE IF EXISTS ${quoted}`);
    database.run(
      `CREATE TABLE ${quoted} (${columns.map(definitionOf).join(", ")}, ${primary} CONSTRAINT ${MARKER} CHECK (1))`,
    );
  }

  return {
    found: !stored ? "nothing" : stored.sql.includes(`CONSTRAINT ${MARKER} `) ? (mark ?? NO_MARK) : "foreign",

    async applyChanges(contents) {
      const { key, keys } = contents;
      if (keys) await runForEach(`DELETE FROM ${quoted} WHERE (${namesOf(key)}) = (${key.map(() => "?")})`, key, keys);
      await insert(contents);
    },

    async replaceAll(contents) {
      reshape(contents);
      await insert(contents);
    },

    async commit({ owner, version }) {
      database.query(`REPLACE INTO ${MARKER} VALUES (?, ?, ?)`).run(name, owner, version);
      database.run("COMMIT");
      database.close();
    },
  };
}
