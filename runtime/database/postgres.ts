// Reading PostgreSQL. The server writes the lines itself, with COPY, so no value passes through JavaScript.
import { execute, type Server, textList, textRows, unknownTable } from "./server.ts";
import {
  type Column,
  nameParts,
  quoteName,
  type Source,
  selectSql,
  subquery,
  type TableOrQuery,
  type Tag,
} from "./source.ts";

export const quoteText = (text: string): string => `E'${text.replace(/['\\]/g, "$&$&")}'`;
export const quoteTable = (table: string): string => nameParts(table).map(quoteName).join(".");

/** Whatever the server's defaults are, values are spelt in one way. */
export const SETTINGS = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL extra_float_digits = 3;
  SET LOCAL IntervalStyle = 'postgres'; SET LOCAL client_encoding = 'UTF8'`;

/** Months, days and microseconds are an interval's three fields, here and in DuckDB. */
const intervalSql = (ref: string) =>
  `CASE WHEN isfinite(${ref}) THEN concat(extract(year FROM ${ref}) * 12 + extract(month FROM ${ref}), ' months ',
    extract(day FROM ${ref}), ' days ', (extract(hour FROM ${ref})::numeric * 60 + extract(minute FROM ${ref})::numeric)
    * 60000000 + extract(microseconds FROM ${ref})::numeric, ' microseconds') ELSE ${ref}::text END`;

type Mapping = [type: string, tag: Tag, value?: (ref: string) => string];

const AS_JSON: Mapping = ["JSON", "j", (ref) => `to_json(${ref})`];
const MAPPINGS: Record<string, Mapping | undefined> = {
  bool: ["BOOLEAN", "b"],
  int2: ["SMALLINT", "n"],
  int4: ["INTEGER", "n"],
  int8: ["BIGINT", "n"],
  oid: ["UINTEGER", "n"],
  float4: ["FLOAT", "d", (ref) => `${ref}::float8`],
  float8: ["DOUBLE", "d"],
  numeric: ["DECIMAL", "n"],
  money: ["DECIMAL", "n", (ref) => `${ref}::numeric`],
  date: ["DATE", "s"],
  timestamp: ["TIMESTAMP", "s"],
  timestamptz: ["TIMESTAMP WITH TIME ZONE", "s"],
  time: ["TIME", "s"],
  timetz: ["TIME WITH TIME ZONE", "s"],
  interval: ["INTERVAL", "s", intervalSql],
  uuid: ["UUID", "s"],
  json: ["JSON", "j"],
  jsonb: ["JSON", "j"],
  vector: ["JSON", "j"],
  hstore: AS_JSON,
  bytea: ["BLOB", "x", (ref) => `replace(encode(${ref}, 'base64'), E'\\n', '')`],
};

/** A scale may be negative, or larger than the precision. */
function decimalType(modifier: number): string {
  const [precision, scale] = [(modifier - 4) >> 16, (((modifier - 4) & 0x7ff) ^ 1024) - 1024];
  const digits = Math.max(precision - Math.min(scale, 0), scale);
  return modifier < 4 || digits > 38 ? "DECIMAL" : `DECIMAL(${digits},${Math.max(scale, 0)})`;
}

/** `category` is pg_type's: A for arrays, C for composites, S for strings and E for enums. */
function columnOf(name: string, ref: string, typeName: string, category: string, modifier: number): Column {
  const known = MAPPINGS[typeName];
  const nested = category === "A" || category === "C" || typeName === "record";
  const [type, tag, value] = nested ? AS_JSON : (known ?? ["VARCHAR", "s"]);
  const column = {
    name,
    ref,
    tag,
    value: value?.(ref) ?? ref,
    types: [typeName === "numeric" ? decimalType(modifier) : type],
  };
  if (tag === "x") return { ...column, literal: (text) => `decode(${quoteText(text)}, 'base64')` };
  const ordered = known ? tag !== "j" && !value : "SEIV".includes(category);
  return ordered ? { ...column, literal: quoteText } : column;
}

/** A result names the base type of a domain, but only the catalog has a number's precision. */
async function describe(server: Server, relation: string): Promise<Column[]> {
  // With a parameter, the server takes no second statement.
  const result = await server.unsafe(`SELECT * FROM ${relation} AS source LIMIT $1`, [0]);
  const columns: Bun.SQL.ResultColumn[] = result.columns ?? [];
  if (!columns.length) return [];
  const list = columns.map(({ type, table, number }, i) => `(${i}, ${type}::oid, ${table}::oid, ${number})`);
  const types = await textRows(
    server,
    `SELECT t.typname, t.typcategory, coalesce(nullif(a.atttypmod, -1), d.typtypmod, -1)
     FROM (VALUES ${list}) AS c(place, type, relation, number) JOIN pg_catalog.pg_type t ON t.oid = c.type
     LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.relation AND a.attnum = c.number
     LEFT JOIN pg_catalog.pg_type d ON d.oid = a.atttypid ORDER BY c.place`,
  );
  return types.map(([type, category, modifier], i) =>
    columnOf(columns[i].name, `source.c${i}`, String(type), String(category), Number(modifier)),
  );
}

const indexColumns = (server: Server, relation: string, condition: string) =>
  textList(
    server,
    `SELECT a.attname FROM pg_catalog.pg_index i, unnest(i.indkey) WITH ORDINALITY AS k(number, place),
     pg_catalog.pg_attribute a WHERE i.indrelid = ${quoteText(relation)}::regclass AND a.attrelid = i.indrelid
     AND a.attnum = k.number AND k.place <= i.indnkeyatts AND ${condition} ORDER BY k.place`,
  );

const tableNames = (server: Server) =>
  textList(
    server,
    `SELECT unnest(ARRAY[CASE WHEN pg_table_is_visible(c.oid) THEN relname::text ELSE nspname || '.' || relname END,
     nspname || '.' || relname]) FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
     WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema') LIMIT 10000`,
  );

export async function openPostgres(server: Server, { table, sql }: TableOrQuery): Promise<Source> {
  await execute(server, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${SETTINGS}`);
  const relation = table === undefined ? subquery(String(sql)) : quoteTable(table);
  const columns = await describe(server, relation).catch(async (thrown) => {
    if (table === undefined || !["42P01", "3F000"].includes(thrown.errno)) throw thrown;
    await execute(server, "ROLLBACK");
    throw unknownTable(thrown, table, await tableNames(server));
  });
  const key = table === undefined ? [] : await indexColumns(server, relation, "i.indisprimary");
  const from = `${relation} AS source(${columns.map((_, i) => `c${i}`)})`;
  return {
    from,
    columns,
    primaryKey: key.flatMap((name) => columns.filter((column) => column.name === name)),
    read: async (select) => ({
      ordered: true,
      chunks: server.unsafe(`COPY (${selectSql(from, select, "'', ")}) TO STDOUT`).readable(),
    }),
    indexed: () => indexColumns(server, relation, "k.place = 1"),
  };
}
