// JSON that keeps big integers exact.

// A reviver parses many times slower, so it is used only where an integer may need it.
const LONG_INTEGER = /(?:^|[:[,\s])-?\d{16,}(?![.\deE])/;
const INTEGER = /^-?\d+$/;

function revive(_: string, value: unknown, context?: { source?: string }): unknown {
  const rounded = typeof value === "number" && !Number.isSafeInteger(value);
  return rounded && context?.source && INTEGER.test(context.source) ? BigInt(context.source) : value;
}

/** As JSON.parse, but an integer beyond ±2^53 is a bigint. */
export function parseJson<T = unknown>(text: string): T {
  return LONG_INTEGER.test(text) ? JSON.parse(text, revive) : JSON.parse(text);
}

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** As JSON.stringify, but a bigint is written as a number with all of its digits. */
export function printJson(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? rawJSON(String(item)) : item));
}
