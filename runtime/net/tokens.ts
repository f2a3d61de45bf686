// The tokens that a response reports, in OpenAI's or Anthropic's shape, whole or as a stream of events.

export interface Tokens {
  tokensIn: number;
  tokensOut: number;
}

type Usage = Record<string, unknown>;

interface Reporter {
  usage?: Usage;
  message?: Reporter;
  response?: Reporter;
}

function usageIn(json: string): Usage | undefined {
  try {
    const value: Reporter | null = JSON.parse(json);
    return value?.usage ?? value?.message?.usage ?? value?.response?.usage;
  } catch {
    return undefined;
  }
}

export function countTokens(body: Buffer): Tokens {
  const text = body.includes('"usage"') ? body.toString() : "";
  const events = text.trimStart().startsWith("{") ? [text] : (text.match(/(?<=^data:).*"usage".*/gm) ?? []);
  const usages = events.map(usageIn);

  // A stream's counts are running totals, and an event may leave some out.
  const count = (name: string) =>
    usages.reduce((most, usage) => Math.max(most, Number.isSafeInteger(usage?.[name]) ? Number(usage?.[name]) : 0), 0);
  const cached = count("cache_creation_input_tokens") + count("cache_read_input_tokens");
  return {
    tokensIn: count("prompt_tokens") || count("input_tokens") + cached,
    tokensOut: count("completion_tokens") || count("output_tokens"),
  };
}
