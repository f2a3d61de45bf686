// Publishing to MySQL and MariaDB. Changes are one transaction. No transaction can hold a change of shape there, so
// all rows go to a second table, which then takes the copy's place in one RENAME.
import { Problem } from "../problem.ts";
import {
  batchesOf,
  type Contents,
  type Copy,
  type CopyColumn,
  type CopyRow,
  MARKER,
  NO_MARK,
  refuseValue,
} from "./copy.ts";
import { quoteName, quoteText, SETTINGS } from "./mysql.ts";
import { execute, type Server, textList, textRows } from "./server.ts";
import { nameParts } from "./source.ts";

const ROWS_AT_ONCE = 5000;
/** MariaDB turns a list of a thousand into a subquery, for which a DELETE uses no index. */
const KEYS_AT_ONCE = 500;
/** An index has room for 3,072 bytes, and a character may take four. */
const KEY_CHARACTERS = 700;
const LOCK_WAIT_S = 600;

const TYPES: Record<string, string | undefined> = {
  BOOLEAN: "BOOLEAN",
  HUGEINT: "DECIMAL(39,0)",
  UHUGEINT: "DECIMAL(39,0)",
  FLOAT: "FLOAT",
  DOUBLE: "DOUBLE",
  DATE: "DATE",
  TIME: "TIME(6)",
  UUID: "CHAR(36)",
};

/** What differs between the two servers. In MySQL's own JSON, a long number is a double. */
const FLAVOURS = {
  mariadb: { collation: "utf8mb4_nopad_bin", json: "JSON" },
  mysql: { collation: "utf8mb4_0900_bin", json: "LONGTEXT" },
};
type Flavour = (typeof FLAVOURS)["mysql"];

/** Of a column that is no text and no bytes. An instant is a DATETIME in UTC, as a TIMESTAMP ends in 2038. */
function fixedType({ type, precision, scale }: CopyColumn): string | undefined {
  const [, unsigned, integer] = /^(U?)((?:TINY|SMALL|BIG)INT|INTEGER)$/.exec(type) ?? [];
  if (integer) return unsigned ? `${integer} UNSIGNED` : integer;
  if (type === "DECIMAL") return scale <= 30 ? `DECIMAL(${precision},${scale})` : undefined;
  return type.startsWith("TIMESTAMP") ? "DATETIME(6)" : TYPES[type];
}

const keyLength = (key: CopyColumn[]) => Math.floor(KEY_CHARACTERS / key.filter((column) => !fixedType(column)).length);

/** Text is compared byte by byte, or keys that differ in case or by a last space would be one. */
function typeOf(column: CopyColumn, key: CopyColumn[], { collation, json }: Flavour): string {
  const inKey = key.includes(column);
  if (column.type === "BLOB") return inKey ? `VARBINARY(${keyLength(key)})` : "LONGBLOB";
  if (column.type === "JSON" && !inKey && json === "JSON") return json;
  return (
    fixedType(column) ??
    `${inKey ? `VARCHAR(${keyLength(key)})` : "LONGTEXT"} CHARACTER SET utf8mb4 COLLATE ${collation}`
  );
}

/** Even in strict mode, the server would store some of what this refuses, altered. */
function literalOf(column: CopyColumn, key: CopyColumn[]): (text: string) => string {
  const type = fixedType(column);
  const refuse = (text: string, advice?: string) => refuseValue("MySQL", column, text, advice);
  if (type === undefined) {
    const longest = key.includes(column) ? keyLength(key) : Number.POSITIVE_INFINITY;
    const tooLong = (text: string) => refuse(text, `A key there has at most ${longest} characters. Key it by a hash`);
    if (column.type === "BLOB")
      return (text) => (text.length / 2 - 1 > longest ? tooLong(text) : `X'${text.slice(2)}'`);
    return (text) => (text.length > longest && [...text].length > longest ? tooLong(text) : quoteText(text));
  }
  if (type.startsWith("DATE")) return (text) => (/^\d{4}-[-\d :.]+$/.test(text) ? `'${text}'` : refuse(text));
  if (/^(TIME|CHAR)/.test(type)) return (text) => `'${text}'`;
  if (/^(FLOAT|DOUBLE)/.test(type))
    return (text) => (/n/.test(text) ? refuse(text) : /e/.test(text) ? text : `${text}e0`);
  return (text) => text;
}

function tuplesOf(columns: CopyColumn[], key: CopyColumn[]): (batch: CopyRow[]) => string {
  const literals = columns.map((column) => literalOf(column, key));
  return (batch) =>
    batch.map((row) => `(${row.map((text, i) => (text === null ? "NULL" : literals[i](text)))})`).join();
}

/** The server would cut the connection, which looks like an outage. */
function requireRoom(sql: string, packetBytes: number): void {
  const bytes = Buffer.byteLength(sql);
  if (bytes + 1 < packetBytes) return;
  throw new Problem(
    "PUBLISH_VALUE_UNFIT",
    `a row is too large for the server's max_allowed_packet of ${packetBytes} bytes`,
    {
      hint: `Raise that setting to ${Math.ceil(bytes / 2 ** 20) + 1}M or more, or shorten the longest value in an SQL asset.`,
    },
  );
}

const namesOf = (columns: CopyColumn[]) => columns.map(({ name }) => quoteName(name)).join(", ");

/** From the copy, if `like` names one, the new table has the indexes that others have added. */
async function createTable(
  server: Server,
  table: string,
  like: string | undefined,
  { columns, key }: Contents,
  flavour: Flavour,
): Promise<void> {
  const definitions = columns.map((column) => `${quoteName(column.name)} ${typeOf(column, key, flavour)}`);
  const primary = key.length ? [`PRIMARY KEY (${namesOf(key)})`] : [];
  if (like === undefined)
    return void (await execute(
      server,
      `CREATE TABLE ${table} (${[...definitions, ...primary]}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC COMMENT = '${MARKER}'`,
    ));
  await execute(server, `CREATE TABLE ${table} LIKE ${like}`);
  const stored = await textList(server, `SHOW COLUMNS FROM ${table}`);
  const hasKey = (await textRows(server, `SHOW INDEX FROM ${table} WHERE key_name = 'PRIMARY'`)).length > 0;
  const has = (names: string[], other: string) => names.some((each) => each.toLowerCase() === other.toLowerCase());
  const wanted = columns.map((column) => column.name);
  const changes = [
    ...(hasKey ? ["DROP PRIMARY KEY"] : []),
    ...stored.filter((other) => !has(wanted, other)).map((other) => `DROP ${quoteName(other)}`),
    ...definitions.map((definition, i) => `${has(stored, wanted[i]) ? "MODIFY" : "ADD"} ${definition}`),
    ...primary.map((definition) => `ADD ${definition}`),
  ];
  await execute(server, `ALTER TABLE ${table} ${changes}`);
}

export async function openMysqlCopy(server: Server, table: string): Promise<Copy> {
  const run = (sql: string) => execute(server, sql);
  const parts = nameParts(table);
  const name = parts[parts.length - 1];
  const beside = (other: string) => [...parts.slice(0, -1), other].map(quoteName).join(".");
  const id = Bun.hash(name).toString(16);
  const [quoted, marks, incoming, outgoing] = [name, MARKER, `_croft_new_${id}`, `_croft_old_${id}`].map(beside);
  const schema = parts.length > 1 ? quoteText(parts[0]) : "DATABASE()";

  await run(`${SETTINGS}, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1`);
  const [[serverVersion, packetBytes, locked]] = await textRows(
    server,
    `SELECT VERSION(), @@max_allowed_packet, GET_LOCK(SHA2(CONCAT_WS(' ', ${schema}, '${id}'), 256), ${LOCK_WAIT_S})`,
  );
  if (locked !== "1") throw new Error("another publish holds the table");
  const flavour = FLAVOURS[serverVersion?.includes("MariaDB") ? "mariadb" : "mysql"];
  const commentOf = async (other: string): Promise<string | undefined> =>
    (
      await textList(
        server,
        `SELECT table_comment FROM information_schema.tables WHERE table_schema = ${schema} AND table_name = ${quoteText(other)}`,
      )
    )[0];
  const comment = await commentOf(name);
  const [mark] =
    comment === MARKER && (await commentOf(MARKER)) !== undefined
      ? await textRows(server, `SELECT owner, version FROM ${marks} WHERE name = ${quoteText(name)}`)
      : [];
  const setMark = (owner: string, version: string) =>
    run(`REPLACE INTO ${marks} VALUES (${[name, owner, version].map(quoteText)})`);

  async function insert(into: string, { columns, key, rows }: Contents): Promise<void> {
    const tuples = tuplesOf(columns, key);
    for await (const batch of batchesOf(rows, ROWS_AT_ONCE)) {
      const sql = `INSERT INTO ${into} (${namesOf(columns)}) VALUES ${tuples(batch)}`;
      requireRoom(sql, Number(packetBytes));
      await run(sql);
    }
  }

  let staged = false;
  return {
    found:
      comment === undefined
        ? "nothing"
        : comment !== MARKER
          ? "foreign"
          : mark
            ? { owner: String(mark[0]), version: String(mark[1]) }
            : NO_MARK,

    async applyChanges(contents) {
      const { key } = contents;
      const tuples = tuplesOf(key, key);
      await run("START TRANSACTION");
      for await (const batch of batchesOf(contents.keys, KEYS_AT_ONCE))
        await run(`DELETE FROM ${quoted} WHERE (${namesOf(key)}) IN (${tuples(batch)})`);
      await insert(quoted, contents);
    },

    async replaceAll(contents) {
      await run(`CREATE TABLE IF NOT EXISTS ${marks} (name VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PRIMARY KEY,
        owner TEXT, version TEXT) ENGINE = InnoDB`);
      try {
        await run(`DROP TABLE IF EXISTS ${incoming}, ${outgoing}`);
        await createTable(server, incoming, comment === undefined ? undefined : quoted, contents, flavour);
        await run("START TRANSACTION");
        await insert(incoming, contents);
        staged = true;
      } catch (thrown) {
        await run(`ROLLBACK; DROP TABLE IF EXISTS ${incoming}`).catch(() => {});
        throw thrown;
      }
    },

    // The RENAME commits by itself, so the copy has no version while it is under way.
    async commit({ owner, version }) {
      if (staged) {
        await setMark(owner, "");
        await run(`RENAME TABLE ${comment === undefined ? "" : `${quoted} TO ${outgoing},`} ${incoming} TO ${quoted}`);
        await run(`DROP TABLE IF EXISTS ${outgoing}`);
      }
      await setMark(owner, version);
      await run("COMMIT");
    },
  };
}
