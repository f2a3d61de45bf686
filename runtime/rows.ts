// Rows on their way out: each becomes a line of a spool, in the format that src/load/loader.h describes.
// A row is encoded when it is handed over, so what the code does to it afterwards changes nothing.
import { GrowingFile } from "./disk.ts";
import { LIMIT_NESTING, LIMIT_ROW_BYTES } from "./limits.ts";
import { Problem } from "./problem.ts";

type Fields = Record<string, unknown>;

function isPlainObject(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Whether JSON.stringify writes the value exactly. Nearly every row passes, at a small part of its cost. */
function isOrdinary(value: unknown, depth: number): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value === "number") return value === 0 ? 1 / value > 0 : Number.isFinite(value);
  if (typeof value === "object" && value !== null) return holdsOrdinary(value, depth);
  return typeof value === "boolean" || value === null || value === undefined;
}

/** Apart from isOrdinary, which is then small enough to be inlined here. */
function holdsOrdinary(container: object, depth: number): boolean {
  if (depth > LIMIT_NESTING) return false;
  if (Array.isArray(container)) {
    for (let i = 0; i < container.length; i++) if (!isOrdinary(container[i], depth + 1)) return false;
    return true;
  }
  if (!isPlainObject(container)) return false;
  for (const name in container) if (!isOrdinary(container[name], depth + 1)) return false;
  return true;
}

/** "a Map", "an array", "null". */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  const name = Array.isArray(value) ? "array" : typeof value === "object" ? value.constructor?.name : typeof value;
  return `${/^[aeio]/i.test(name) ? "an" : "a"} ${name || "class instance"}`;
}

function adviceFor(value: unknown): string | undefined {
  if (value instanceof Promise) return "Put `await` before the call that gives it.";
  if (value instanceof Map) return "Turn it into an object with Object.fromEntries(map).";
  if (value instanceof Set) return "Turn it into an array with [...set].";
  if (value instanceof Error) return "Store its message.";
  return typeof value === "object" && value !== null && !Array.isArray(value)
    ? "Copy the fields that you want into a plain object."
    : undefined;
}

/** Writes a row that holds something which JSON cannot say, or refuses it. */
class ExactEncoder {
  private readonly path: (string | number)[] = [];
  private readonly ancestors: object[] = [];

  constructor(private readonly number: number) {}

  encode(value: unknown): string {
    switch (typeof value) {
      case "string":
        if (value.isWellFormed()) return JSON.stringify(value);
        throw this.refusal(
          "text with half of a character",
          "Cutting text can split an emoji: end with .toWellFormed().",
        );
      case "number":
        return Object.is(value, -0) ? "-0" : String(value);
      case "bigint":
        return `${value}n`;
      case "boolean":
        return String(value);
      case "undefined":
        return "null";
      case "object":
        return value === null ? "null" : this.object(value);
      default:
        throw this.refusal(kindOf(value));
    }
  }

  private object(value: object): string {
    if (value instanceof Date) {
      if (Number.isNaN(value.getTime())) throw this.refusal("an invalid Date", "Check what the Date is made from.");
      return `"${value.toISOString()}"`;
    }
    if (value instanceof Uint8Array) return `b"${value.toBase64()}"`;
    if (value instanceof ArrayBuffer) return this.object(new Uint8Array(value));
    if (this.ancestors.includes(value)) throw this.refusal("an object that contains itself");
    if (this.ancestors.length > LIMIT_NESTING) {
      const message = `field ${this.path[0]} of row ${this.number} is nested more than ${LIMIT_NESTING} levels deep`;
      throw new Problem("LIMIT_EXCEEDED", message, { hint: "Flatten the value, or store it as text." });
    }
    this.ancestors.push(value);
    const text = this.container(value);
    this.ancestors.pop();
    return text;
  }

  private container(value: object): string {
    if (Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView)))
      return `[${Array.from(value as ArrayLike<unknown>, (item, index) => this.member(index, item)).join(",")}]`;
    if (isPlainObject(value)) {
      const fields = Object.entries(value).filter(([, item]) => item !== undefined);
      return `{${fields.map(([name, item]) => `${JSON.stringify(name)}:${this.member(name, item)}`).join(",")}}`;
    }
    // A URL, or a decimal or a date from a library, says itself how it is to be stored.
    if ("toJSON" in value && typeof value.toJSON === "function") return this.encode(value.toJSON());
    throw this.refusal(kindOf(value), adviceFor(value));
  }

  private member(step: string | number, value: unknown): string {
    this.path.push(step);
    const text = this.encode(value);
    this.path.pop();
    return text;
  }

  private refusal(what: string, hint?: string): Problem {
    const field = this.path.map((step, i) => (typeof step === "number" ? `[${step}]` : i ? `.${step}` : step)).join("");
    const message = `field ${field} of row ${this.number} holds ${what}, which cannot be stored`;
    return new Problem("UNSERIALIZABLE_VALUE", message, { hint, details: { row: this.number, field } });
  }
}

/** A row as a line of a spool. `number` counts from 1, and is for messages. */
export function encodeRow(row: unknown, number: number): string {
  if (!isPlainObject(row)) {
    const fields = { hint: adviceFor(row), details: { row: number } };
    throw new Problem("ROW_NOT_OBJECT", `row ${number} is ${kindOf(row)}, not a plain object`, fields);
  }
  const text = holdsOrdinary(row, 0) ? JSON.stringify(row) : new ExactEncoder(number).encode(row);
  if (text.length > LIMIT_ROW_BYTES / 3 && Buffer.byteLength(text) > LIMIT_ROW_BYTES) {
    const message = `row ${number} is larger than ${LIMIT_ROW_BYTES >> 20} MiB`;
    throw new Problem("LIMIT_EXCEEDED", message, { hint: "Split it into several rows." });
  }
  return `${text}\n`;
}

const FLUSH_LENGTH = 256 << 10;

/** A spool file being written. */
export class Spool {
  rows = 0;
  private buffered: string[] = [];
  private bufferedLength = 0;
  private readonly file: GrowingFile;

  constructor(path: string) {
    this.file = new GrowingFile(path, "stage rows");
  }

  /** Adds `count` lines from encodeRow. */
  append(lines: string, count = 1): void {
    this.buffered.push(lines);
    this.bufferedLength += lines.length;
    this.rows += count;
    if (this.bufferedLength >= FLUSH_LENGTH) this.flush();
  }

  /** Adds a row, or an array of rows: all of them, or none if one is refused. Returns their lines. */
  write(output: unknown): string[] {
    const lines = Array.isArray(output)
      ? Array.from(output, (row, i) => encodeRow(row, this.rows + 1 + i))
      : [encodeRow(output, this.rows + 1)];
    for (let i = 0; i < lines.length; i++) this.append(lines[i]);
    return lines;
  }

  /** Puts all rows so far in the file, and returns its size in bytes. */
  flush(): number {
    this.file.append(Buffer.from(this.buffered.join("")));
    this.buffered = [];
    this.bufferedLength = 0;
    return this.file.size;
  }

  close(): void {
    this.flush();
    this.file.close();
  }
}

export const isPending = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as Partial<PromiseLike<unknown>> | null)?.then === "function";

/** The rows and arrays of rows that a call of rows() gives, whether it is a generator or returns them. */
export async function outputsOf(result: unknown): Promise<Iterable<unknown> | AsyncIterable<unknown>> {
  const given = await result;
  if (typeof given !== "object" || given === null) {
    const hint = "Return an array of rows, or write `async *rows()` and yield them.";
    throw new Problem("ROW_NOT_OBJECT", `rows() returned ${kindOf(given)}, not rows`, { hint });
  }
  return Symbol.asyncIterator in given || Symbol.iterator in given ? (given as Iterable<unknown>) : [given];
}
