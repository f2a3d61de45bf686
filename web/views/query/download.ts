// Saves a result in the forms that `croft query --format` has.
import { isNumeric, type Rows, valueText } from "../../base/values.ts";

/** A spreadsheet would run text that starts as a formula does. NULL is an empty field, and empty text a quoted one. */
function field(value: unknown, isNumber = false) {
  if (value === null) return "";
  const text = valueText(value);
  const safe = typeof value === "string" && !isNumber && /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /^$|[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

const FORMATS = {
  csv({ columns, rows }: Rows) {
    const numeric = columns.map(({ type }) => isNumeric(type));
    const lines = rows.map((row) => columns.map(({ name }, index) => field(row[name], numeric[index])));
    return [columns.map(({ name }) => field(name)), ...lines].map((line) => `${line.join(",")}\n`);
  },
  ndjson: ({ rows }: Rows) => rows.map((row) => `${JSON.stringify(row)}\n`),
};

export function download(result: Rows, format: keyof typeof FORMATS) {
  const href = URL.createObjectURL(new Blob(FORMATS[format](result)));
  Object.assign(document.createElement("a"), { href, download: `query.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
