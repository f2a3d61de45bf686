// What each() may return.
import { isGeneratorObject } from "node:util/types";
import { Problem } from "../problem.ts";
import { Postponed } from "./later.ts";

export function resultsOf(returned: unknown, count: number): unknown[] {
  if (Array.isArray(returned) && returned.length === count) return returned;
  const got = Array.isArray(returned) ? `${returned.length} result${returned.length === 1 ? "" : "s"}` : "no array";
  throw new Problem("ASSET_CODE_ERROR", `each() got a batch of ${count} and returned ${got}`, {
    hint: "Return an array with one result for each row, in order; null stands for a row without output.",
    details: { rows: count, results: Array.isArray(returned) ? returned.length : null },
  });
}

export function outputsIn(result: unknown): unknown[] {
  if (result instanceof Promise)
    throw new Problem("ROW_NOT_OBJECT", "each() returned a Promise as the result for a row of its batch", {
      hint: "Return Promise.all(rows.map(…)).",
    });
  if (isGeneratorObject(result))
    throw new Problem("ROW_NOT_OBJECT", "each() is a generator, but it has to return its rows", {
      hint: "Leave out the *, and return an array where a row gives several outputs.",
    });
  if (result instanceof Postponed)
    throw new Problem("ROW_NOT_OBJECT", "each() returned later() as the result for one row of its batch", {
      hint: "Return later() in place of the whole array: the rows of a call wait together.",
    });
  if (result === undefined)
    throw new Problem("ROW_NOT_OBJECT", "each() returned undefined for a row", {
      hint: "Return a row, an array of rows, or null for a row without output.",
    });
  return result === null ? [] : Array.isArray(result) ? result : [result];
}
