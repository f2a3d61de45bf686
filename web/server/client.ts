import { type Params, searchOf } from "../base/address.ts";
import { Store } from "../base/store.ts";
import { holdsJson, parseExactly } from "../base/values.ts";
import { token } from "./token.ts";
import type { Envelope, Problem, QueryResult } from "./types.ts";

/** How the last request went. */
export const connection = new Store<"open" | "gone" | "refused">("open");

const GONE: Problem = {
  severity: "error",
  code: "SERVE_UNAVAILABLE",
  message: "the server does not answer",
  hint: "Start it again with `croft ui`.",
};

/** It never throws: a request that got no envelope gives one that says so. */
async function send<T>(path: string, init: RequestInit): Promise<{ envelope: Envelope<T>; text: string }> {
  const sent = token.value;
  try {
    const response = await fetch(path, { ...init, headers: { Authorization: `Bearer ${sent}` } });
    const text = await response.text();
    const envelope: Envelope<T> = JSON.parse(text);
    if (sent === token.value) connection.set(response.status === 401 ? "refused" : "open");
    return { envelope, text };
  } catch {
    if (!init.signal?.aborted) connection.set(/^[!-~]*$/.test(sent) ? "gone" : "refused");
    return { envelope: { ok: false, command: "serve", data: {} as T, problems: [GONE] }, text: "" };
  }
}

export const get = async <T>(route: string, params: Params = {}, signal?: AbortSignal) =>
  (await send<T>(`page/${route}${searchOf(params)}`, { signal })).envelope;

export const post = async <T>(route: string, params: Params) =>
  (await send<T>(`page/${route}${searchOf(params)}`, { method: "POST" })).envelope;

export async function query(sql: string, params: string[], signal?: AbortSignal) {
  const body = JSON.stringify({ sql, params });
  const { envelope, text } = await send<QueryResult>("query", { method: "POST", body, signal });
  // Outside JSON values, the server sends as text each number that JavaScript would round.
  if (envelope.ok && envelope.data.columns.some(({ type }) => holdsJson(type)))
    envelope.data.rows = parseExactly(text).data.rows;
  return envelope;
}
