// The values of a result, which are shown and saved with every digit that the server sent.
export interface Column {
  name: string;
  type: string;
}

export type Row = Record<string, unknown>;

export interface Rows {
  columns: Column[];
  rows: Row[];
}

export const isNumeric = (type: string) =>
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(type);
export const isTime = (type: string) => /^(DATE|TIMESTAMP[A-Z_ ]*)$/.test(type);
export const holdsJson = (type: string) => /JSON|VARIANT/.test(type);

const { rawJSON } = JSON as unknown as { rawJSON?: (text: string) => unknown };

/** JSON.parse, but a number that JavaScript would alter keeps its text, which JSON.stringify gives back. */
export function parseExactly(text: string) {
  return JSON.parse(text, (_, value, context?: { source?: string }) =>
    typeof value === "number" && rawJSON && context?.source && context.source !== String(value)
      ? rawJSON(context.source)
      : value,
  );
}

export const valueText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value ?? null));

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** "TIMESTAMPTZ" for the longest of the names. */
export const shortType = (type: string) => type.replaceAll("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ");
