// The worker's end of the line to croft: JSON objects, one to a line, read from descriptor 3 and written to 4.
// Writes are synchronous, so a message is on its way even if the code then spins or exits.
//
// These types are the host's own: start, answer, stop, progress, usage, call, warning, grant, duration, fault, done
// and failed.

import { writeSync } from "node:fs";
import { lineSplitter } from "./lines.ts";
import { Problem, type ProblemJson, placeIn } from "./problem.ts";

const FROM_CROFT = 3;
const TO_CROFT = 4;

export interface Message {
  type: string;
  [field: string]: unknown;
}

interface Answer {
  id: number;
  value?: unknown;
  problem?: ProblemJson;
}

const handlers = new Map<string, (message: never) => void>();
const questions = new Map<number, (answer: Answer) => void>();
const unheard: Message[] = [];
let lastId = 0;

// Croft's JSON reader refuses half a surrogate pair.
const wellFormed = (_: string, value: unknown) =>
  typeof value === "string" ? value.toWellFormed() : typeof value === "bigint" ? String(value) : value;

/** Sends a message, which the step gets from host_next. It counts as progress. A bigint goes as text. */
export function send(message: Message): void {
  const line = Buffer.from(`${JSON.stringify(message, wellFormed)}\n`);
  for (let sent = 0; sent < line.length; ) sent += writeSync(TO_CROFT, line, sent);
}

/** Adds a warning to the step's problems. */
export const warn = (problem: ProblemJson): void => send({ type: "warning", problem });

/** Sends a message with an `id`, and waits for host_answer. Throws the Problem that host_refuse gives. */
export async function ask<T>(message: Message): Promise<T> {
  const asked = new Error();
  const id = ++lastId;
  const { value, problem } = await new Promise<Answer>((resolve) => {
    questions.set(id, resolve);
    send({ ...message, id });
  });
  if (!problem) return value as T;
  const { code, message: text, ...fields } = problem;
  throw new Problem(code, text, problem.file ? fields : { ...fields, ...placeIn(asked.stack) });
}

function deliver(message: Message): void {
  const handler = handlers.get(message.type);
  if (handler) handler(message as never);
  else unheard.push(message);
}

/** Sets the handler for a type of message that croft sends. It also gets those that came before. */
export function listen<T>(type: string, handler: (message: T) => void): void {
  handlers.set(type, handler);
  for (const message of unheard.splice(0)) deliver(message);
}

listen<Answer>("answer", (answer) => {
  questions.get(answer.id)?.(answer);
  questions.delete(answer.id);
});

/** Hands croft's messages to their handlers until croft hangs up. */
export async function serve(): Promise<void> {
  const decoder = new TextDecoder();
  const linesIn = lineSplitter();
  for await (const bytes of Bun.file(FROM_CROFT).stream())
    for (const line of linesIn(decoder.decode(bytes, { stream: true }))) deliver(JSON.parse(line));
}

const PROGRESS_INTERVAL_MS = 50;
let nextProgressAt = 0;
let latestRowsIn: number | undefined;
let trailing: Timer | undefined;

function sendProgress(): void {
  clearTimeout(trailing);
  trailing = undefined;
  nextProgressAt = performance.now() + PROGRESS_INTERVAL_MS;
  send({ type: "progress", rowsIn: latestRowsIn });
}

/**
 * Tells croft that the code is getting on, which restarts its timeout. `rowsIn` sets the step's meter of rows
 * processed or fetched. Cheap enough to call for every row: it sends at most twenty messages a second. The timer
 * is only for the last call before a wait, since code that never waits lets no timer run.
 */
export function progress(rowsIn?: number): void {
  latestRowsIn = rowsIn ?? latestRowsIn;
  if (performance.now() >= nextProgressAt) sendProgress();
  else trailing ??= setTimeout(sendProgress, PROGRESS_INTERVAL_MS);
}

/** Tells croft that a wait of this length is the server's or the rate limit's, and no fault of the code. */
export function extendTimeout(waitMs: number): void {
  send({ type: "progress", waitMs: Math.ceil(waitMs) });
}
