// The tokens that a response reports, in OpenAI's, Anthropic's or Gemini's shape, whole, as a stream of events, or
// as the results of a batch job.
import { DONE_EVENT, eventsMatching, objectsIn } from "./events.ts";

export interface Tokens {
  tokensIn: number;
  tokensOut: number;
}

interface Usage {
  [count: string]: unknown;
  iterations?: unknown;
}

interface UsageEvent {
  object?: unknown;
  usage?: Usage;
  usageMetadata?: Usage;
  message?: UsageEvent;
  response?: UsageEvent;
  body?: UsageEvent;
  result?: UsageEvent;
}

const USAGE = /"usage(Metadata)?"/;

/** Anthropic bills these iterations, and leaves them out of its totals. */
const BILLED_APART = ["compaction", "advisor_message"];

/** A batch job's own total comes with every poll, and again in its results. */
const usageOf = (event?: UsageEvent): Usage | undefined =>
  event && event.object !== "batch"
    ? (event.usage ?? event.usageMetadata ?? usageOf(event.message ?? event.response ?? event.result ?? event.body))
    : undefined;

/** A stream's counts are running totals, and an event may leave some out. */
function tokensOf(usages: (Usage | undefined)[]): Tokens {
  const most = (name: string) =>
    usages.reduce((most, usage) => Math.max(most, Number.isSafeInteger(usage?.[name]) ? Number(usage?.[name]) : 0), 0);
  const sum = (...names: string[]) => names.reduce((total, name) => total + most(name), 0);
  return {
    tokensIn:
      sum("prompt_tokens") ||
      sum("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens") ||
      sum("promptTokenCount", "toolUsePromptTokenCount"),
    tokensOut: sum("completion_tokens") || sum("output_tokens") || sum("candidatesTokenCount", "thoughtsTokenCount"),
  };
}

function tokensOfAnswer(events: UsageEvent[]): Tokens {
  const usages = events.map(usageOf);
  const iterations = (usages.map((usage) => usage?.iterations).findLast(Array.isArray) ?? []) as (Usage | undefined)[];

  const total = (side: keyof Tokens) => {
    const sum = (parts: typeof iterations) => parts.reduce((count, part) => count + tokensOf([part])[side], 0);
    const apart = iterations.filter((part) => BILLED_APART.includes(part?.type as string));
    return Math.max(tokensOf(usages)[side] + sum(apart), sum(iterations));
  };
  return { tokensIn: total("tokensIn"), tokensOut: total("tokensOut") };
}

/** Whether this is the whole of a chat stream in OpenAI's shape, which has no usage unless that was asked for. */
export const isChatStream = (body: Buffer): boolean =>
  body.includes('"delta"') && body.includes('"choices"') && DONE_EVENT.test(body.toString());

export function countTokens(body: Buffer): Tokens {
  const text = body.includes('"usage') ? body.toString() : "";
  if (/^\{.*"custom_id"/.test(text)) {
    const answers = text.split("\n").map((line) => tokensOfAnswer(objectsIn(line)));
    const total = (side: keyof Tokens) => answers.reduce((sum, answer) => sum + answer[side], 0);
    return { tokensIn: total("tokensIn"), tokensOut: total("tokensOut") };
  }
  // Gemini streams an array unless it is asked for events. Any other array is data.
  const whole = /^\s*\{/.test(text) || (/^\s*\[/.test(text) && text.includes('"usageMetadata"'));
  return tokensOfAnswer(whole ? objectsIn(text) : eventsMatching(text, USAGE));
}
