// Turns the cells that src/run/host/code_rows.c writes into the rows that asset code gets.

import type { Row } from "../croft.d.ts";
import { parseJson } from "../json.ts";
import { Problem } from "../problem.ts";
import type { Block } from "./blocks.ts";

/** How to get a value's JavaScript form from what travelled for it. */
export type Form =
  | "plain"
  | "integer" // may be text
  | "bigint" // text
  | "float" // text when it is not finite
  | "json" // text
  | "bytes" // base64
  | "stamp" // microseconds since 1970
  | { parsed: Form } // JSON text of a nested value, in which the forms below apply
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

const stampText = (us: number): string =>
  new Date(Math.floor(us / 1000)).toISOString().replace("Z", `${String(us % 1000).padStart(3, "0")}Z`);

const SCALARS: Record<Extract<Form, string>, Decode> = {
  plain: (value: unknown) => value,
  integer: (value: number | string | null) => (typeof value === "string" ? parseJson(value) : value),
  bigint: (value: string | null) => (value === null ? null : BigInt(value)),
  float: (value: number | string | null) =>
    typeof value === "string" ? Number(value.replace("inf", "Infinity")) : value,
  json: (value: string | null) => (value === null ? null : decodeJson(value)),
  bytes: (value: string | null) => (value === null ? null : Uint8Array.fromBase64(value)),
  stamp: (us: number | null) => (us === null ? null : stampText(us)),
};

function decoderOf(form: Form): Decode {
  if (typeof form === "string") return SCALARS[form];
  if ("parsed" in form) {
    const decode = decoderOf(form.parsed);
    return (text: string) => decode(JSON.parse(text) as never);
  }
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
function builderOf(columns: ExportedColumn[]): (block: Block, row: number) => Row {
  const fields = columns.flatMap(({ name, form }, i) => {
    const key = name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
    const cell = `block[${i}][row]`;
    return OWN_COLUMNS.includes(name) ? [] : `${key}: ${form === "plain" ? cell : `decode${i}(${cell})`}`;
  });
  const decoders = columns.map((_, i) => `decode${i}`);
  const compile = new Function(...decoders, `return (block, row) => ({ ${fields} })`);
  return compile(...columns.map(({ form }) => decoderOf(form)));
}

class Itself {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is how a private field gets onto a plain object
    return object;
  }
}

/** Remembers the cells of croft's own columns where neither a copy nor console.log sees them. */
class OwnCells extends Itself {
  readonly #cells: unknown[];

  constructor(row: Row, cells: unknown[]) {
    super(row);
    this.#cells = cells;
  }

  static of(row: object): unknown[] {
    return (row as OwnCells).#cells;
  }
}

/** Where rows come from. */
export interface RowOrigin {
  /** Names them in messages. */
  name: string;
  /** With those that `watch` keeps from the code. */
  allColumns?: string[];
  onRead?(column: string): void;
}

function unknownColumn(name: string, names: string[], { name: source, allColumns }: RowOrigin): Problem {
  const details = { column: name, columns: names };
  if (allColumns?.includes(name))
    return new Problem(
      "UNKNOWN_INPUT_COLUMN",
      `the code reads \`${name}\` of ${source}, which \`watch\` does not list`,
      {
        hint: `Add ${JSON.stringify(name)} to \`watch\`, so that a row comes again when it changes.`,
        details,
      },
    );
  return new Problem("UNKNOWN_INPUT_COLUMN", `${source} has no column \`${name}\``, {
    hint: name in Array.prototype ? ONE_ROW : undefined,
    suggest: { word: name, candidates: names },
    details,
  });
}

/** Returns the function that makes a guarded row of its cells. */
export function rowMaker(columns: ExportedColumn[], origin: RowOrigin): (block: Block, row: number) => Row {
  const build = builderOf(columns);
  const names = columns.map(({ name }) => name);
  const [stamp, file] = OWN_COLUMNS.map((name) => names.indexOf(name));
  const { onRead } = origin;
  const guard: ProxyHandler<Row> = {
    get(row, name) {
      const value = row[name as string];
      if (onRead && names.includes(name as string)) onRead(name as string);
      if (value !== undefined || typeof name === "symbol" || name in row || PROBES.includes(name)) return value;
      const own = OWN_COLUMNS.indexOf(name);
      if (own < 0 || !names.includes(name)) throw unknownColumn(name, names, origin);
      return decoderOf(columns[names.indexOf(name)].form)(OwnCells.of(row)[own] as never);
    },
  };
  return (block, row) => {
    const own = [stamp < 0 ? null : block[stamp][row], file < 0 ? null : block[file][row]];
    return new Proxy(new OwnCells(build(block, row), own) as object as Row, guard);
  };
}
