// Which columns of its new rows paid code reads, so that croft can offer them as its `watch`.

const byInput = new Map<string, Set<string>>();
let observing = true;

/** Returns the function that hears of each read of this input's columns. */
export function observeReads(input: string): (column: string) => void {
  const columns = byInput.get(input) ?? new Set();
  byInput.set(input, columns);
  return (column) => void (observing && columns.add(column));
}

export const columnsRead = (input: string): string[] => [...(byInput.get(input) ?? [])];

/** For croft's own look at a row. */
export function unobserved<T>(look: () => T): T {
  observing = false;
  try {
    return look();
  } finally {
    observing = true;
  }
}
