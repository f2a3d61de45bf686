// Turns the lines that src/run/export.c writes into the rows that asset code gets.
import type { Row } from "./croft.d.ts";
import { parseJson } from "./json.ts";
import { Problem } from "./problem.ts";

/** How to get a value's JavaScript form from what JSON.parse makes of it. */
export type Form =
  | "plain"
  | "integer" // text when it is beyond ±2^53
  | "bigint" // text
  | "float" // text when it is not finite
  | "json" // text
  | "bytes" // base64
  | { every: Form } // a list's items, or a map's values
  | { members: [name: string, form: Form][] }; // of a struct, a tuple or a union

export interface ExportedColumn {
  name: string;
  form: Form;
}

type Decode = (value: never) => unknown;

/** Croft's own columns can be read by name, but are no part of a copy. */
const OWN_COLUMNS = ["_loaded_at", "_file"];

/** What `await` and JSON.stringify look for in any object. */
const PROBES = ["then", "toJSON"];

const ONE_ROW = "This is one row, not an array of rows; each() gets an array only with the option `batch`.";

const STRING = /"(?:[^"\\]|\\.)*"/.source;
const LAX_JSON = new RegExp(`${STRING}|,(?=\\s*[\\]}])|-?(?:nan|inf(?:inity)?)`, "gi");

/** DuckDB lets a JSON value have trailing commas, NaN and infinities. */
function decodeLaxJson(text: string): unknown {
  const notANumber = crypto.randomUUID();
  const strict = text.replace(LAX_JSON, (token) => {
    if (token.startsWith('"')) return token;
    if (token === ",") return "";
    return /nan/i.test(token) ? `"${notANumber}"` : token.replace(/inf.*/i, "1e999");
  });
  const restore = (value: unknown): unknown =>
    value === notANumber ? Number.NaN : typeof value === "object" && value ? decodeEvery(value, restore) : value;
  return restore(parseJson(strict));
}

function decodeJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return decodeLaxJson(text);
  }
}

function decodeEvery(container: object, decode: Decode): object {
  if (Array.isArray(container)) return container.map((item) => decode(item as never));
  return Object.fromEntries(Object.entries(container).map(([name, item]) => [name, decode(item as never)]));
}

const SCALARS: Record<Extract<Form, string>, Decode> = {
  plain: (value: unknown) => value,
  integer: (value: number | string | null) => (typeof value === "string" ? BigInt(value) : value),
  bigint: (value: string | null) => (value === null ? null : BigInt(value)),
  float: (value: number | string | null) =>
    typeof value === "string" ? Number(value.replace("inf", "Infinity")) : value,
  json: (value: string | null) => (value === null ? null : decodeJson(value)),
  bytes: (value: string | null) => (value === null ? null : Uint8Array.fromBase64(value)),
};

function decoderOf(form: Form): Decode {
  if (typeof form === "string") return SCALARS[form];
  if ("every" in form) {
    const decode = decoderOf(form.every);
    return (value: object | null) => value && decodeEvery(value, decode);
  }
  const members = form.members.map(([name, member]) => [name, decoderOf(member)] as const);
  return (value: Record<string, unknown> | null) => {
    if (value === null) return null;
    for (const [name, decode] of members) if (Object.hasOwn(value, name)) value[name] = decode(value[name] as never);
    return value;
  };
}

/** Compiles an object literal for these columns: three times as fast as setting its fields in a loop. */
function builderOf(columns: ExportedColumn[]): (cells: unknown[]) => Row {
  const fields = columns.flatMap(({ name, form }, i) => {
    const key = name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
    return OWN_COLUMNS.includes(name) ? [] : `${key}: ${form === "plain" ? `cells[${i}]` : `decode${i}(cells[${i}])`}`;
  });
  const decoders = columns.map((_, i) => `decode${i}`);
  return new Function(...decoders, `return (cells) => ({ ${fields} })`)(...columns.map(({ form }) => decoderOf(form)));
}

class Itself {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is how a private field gets onto a plain object
    return object;
  }
}

/** Remembers a row's cells where neither a copy nor console.log sees them. */
class Cells extends Itself {
  readonly #cells: unknown[];

  constructor(row: Row, cells: unknown[]) {
    super(row);
    this.#cells = cells;
  }

  static of(row: object): unknown[] {
    return (row as Cells).#cells;
  }
}

/** Returns the function that makes a guarded row of a line. `source` names the rows in messages. */
export function rowMaker(columns: ExportedColumn[], source: string): (line: string) => Row {
  const build = builderOf(columns);
  const names = columns.map(({ name }) => name);
  const guard: ProxyHandler<Row> = {
    get(row, name) {
      const value = row[name as string];
      if (value !== undefined || typeof name === "symbol" || name in row || PROBES.includes(name)) return value;
      if (OWN_COLUMNS.includes(name) && names.includes(name)) return Cells.of(row)[names.indexOf(name)];
      throw new Problem("UNKNOWN_INPUT_COLUMN", `${source} has no column \`${name}\``, {
        hint: name in Array.prototype ? ONE_ROW : undefined,
        suggest: { word: name, candidates: names },
        details: { column: name, columns: names },
      });
    },
  };
  return (line) => {
    const cells = JSON.parse(line);
    return new Proxy(new Cells(build(cells), cells) as object as Row, guard);
  };
}
