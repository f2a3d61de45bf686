// The tokens that a response reports, in OpenAI's, Anthropic's or Gemini's shape, whole or as a stream of events.
import { eventsMatching, objectsIn } from "./events.ts";

export interface Tokens {
  tokensIn: number;
  tokensOut: number;
}

interface Usage {
  [count: string]: unknown;
  iterations?: unknown;
}

interface Reporter {
  usage?: Usage;
  usageMetadata?: Usage;
  message?: Reporter;
  response?: Reporter;
}

const USAGE = /"usage(Metadata)?"/;

/** Anthropic bills these iterations, and leaves them out of its totals. */
const BILLED_APART = ["compaction", "advisor_message"];

const usageOf = (event: Reporter) =>
  event.usage ?? event.usageMetadata ?? event.message?.usage ?? event.response?.usage;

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

export function countTokens(body: Buffer): Tokens {
  const text = body.includes('"usage') ? body.toString() : "";
  // Gemini streams an array unless it is asked for events. Any other array is data.
  const whole = /^\s*\{/.test(text) || (/^\s*\[/.test(text) && text.includes('"usageMetadata"'));
  const usages = (whole ? objectsIn(text) : eventsMatching(text, USAGE)).map(usageOf);
  const iterations = (usages.map((usage) => usage?.iterations).findLast(Array.isArray) ?? []) as (Usage | undefined)[];

  const total = (side: keyof Tokens) => {
    const sum = (parts: typeof iterations) => parts.reduce((count, part) => count + tokensOf([part])[side], 0);
    const apart = iterations.filter((part) => BILLED_APART.includes(part?.type as string));
    return Math.max(tokensOf(usages)[side] + sum(apart), sum(iterations));
  };
  return { tokensIn: total("tokensIn"), tokensOut: total("tokensOut") };
}
