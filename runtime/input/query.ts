// ctx.query(). src/run/host/code_query.c answers.
import { rmSync } from "node:fs";
import type { Query, Row } from "../croft.d.ts";
import { Problem } from "../problem.ts";
import { ask } from "../protocol.ts";
import { type Exported, InputReader } from "./reader.ts";

/** A value as text, tagged with what it was; or a list of them. JSON alone would lose bigints, NaN and bytes. */
type Parameter = null | boolean | Parameter[] | { kind: string; text: string };

function parameterOf(value: unknown, number: number): Parameter {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean") return value;
  if (typeof value === "string") return { kind: "text", text: Buffer.from(value).toBase64() };
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return { kind: "integer", text: String(value) };
  if (typeof value === "number") return { kind: "float", text: String(value) };
  if (value instanceof Date && !Number.isNaN(value.getTime())) return { kind: "instant", text: value.toISOString() };
  if (value instanceof Uint8Array) return { kind: "bytes", text: value.toBase64() };
  if (Array.isArray(value) || value instanceof Float32Array || value instanceof Float64Array)
    return Array.from(value, (item) => parameterOf(item, number));
  throw new Problem(
    "UNSERIALIZABLE_VALUE",
    `query() cannot take ${Bun.inspect(value, { compact: true })} as $${number}`,
    {
      hint: "Pass text, a number, a boolean, null, a Date, bytes, or an array of them; JSON.stringify an object.",
    },
  );
}

export async function readAll(exported: Exported): Promise<Row[]> {
  const reader = new InputReader(exported, { name: "the query's result" });
  const rows: Row[] = [];
  while (reader.ready || (await reader.fill())) rows.push(reader.take());
  rmSync(exported.path);
  return rows;
}

/** Sends {type: "query", sql, params}. */
export const query = (async (sql: unknown, ...values: unknown[]) => {
  if (typeof sql !== "string")
    throw new Problem("ASSET_CODE_ERROR", "query() takes its SQL as a string", {
      hint: 'Write query("SELECT … WHERE id = $1", id).',
    });
  const params = values.map((value, i) => parameterOf(value, i + 1));
  return readAll(await ask<Exported>({ type: "query", sql, params }));
}) as Query;
