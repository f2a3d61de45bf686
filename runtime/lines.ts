// Splits text that comes in pieces at line feeds. node:readline would also split at CR and U+2028.

/** The function that it returns takes the next piece, and gives the lines that are now whole. */
export function lineSplitter(): (piece: string) => string[] {
  let partial = "";
  return (piece) => {
    const lines = piece.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    return lines;
  };
}
