import { transform } from "@zabaca/croft";
import Anthropic from "@anthropic-ai/sdk";

export default transform({
  description: "One answer for each row of {{input}}, from Anthropic's batch API",
  inputs: ["{{input}}"],
  key: {{key}},
  incremental: true,
  secrets: ["ANTHROPIC_API_KEY"],
  // The table has this column even while all of its rows are waiting.
  columns: { {{result}}: "VARCHAR" },
  // Rows in one job, and rows that may fail in one run. Those whose request expired are sent again.
  batch: 1000,
  maxFailures: 1000,
  // With the batch prices of your model, in dollars for a million tokens, croft counts what it spends:
  //   price: { input: 0.5, output: 2.5 },
  // Under a `budget` in tokens or dollars, `concurrency` is how many jobs run at once.

  // Until the job has ended, later runs call this again with the same rows. The requests that started it are
  // then replayed, and only those inside ctx.fresh() are sent.
  async each(rows, ctx) {
    const { batches } = new Anthropic().messages;
    const requests = rows.map((row, place) => {
      const content = `Give one word that describes this record: ${JSON.stringify(row, plain)}`;
      const params = { model: "claude-haiku-4-5", max_tokens: 100, messages: [{ role: "user" as const, content }] };
      return { custom_id: `row-${place}`, params };
    });
    const { id } = await batches.create({ requests });

    const job = await ctx.fresh(() => batches.retrieve(id));
    if (job.processing_status !== "ended") return ctx.later("10m");

    const results = new Map<string, Anthropic.Messages.MessageBatchResult>();
    for await (const { custom_id, result } of await batches.results(id)) results.set(custom_id, result);
    return rows.map((row, place) => {
      const result = results.get(`row-${place}`);
      if (result?.type === "succeeded") {
        const text = result.message.content.find((block) => block.type === "text")?.text;
        return { {{fields}}, {{result}}: text ?? null };
      }
      // An Error fails its row alone. With a status such as 408 or 503, the next run tries it again.
      const error = result?.type === "errored" ? result.error.error : undefined;
      const mayPass = result?.type === "expired" || /^(api|overloaded|rate_limit|timeout)_error$/.test(error?.type ?? "");
      const message = error?.message ?? `the request ended as ${result?.type}`;
      return Object.assign(new Error(message), { status: mayPass ? 503 : 400 });
    });
  },
});

const plain = (_: string, value: unknown) => (typeof value === "bigint" ? String(value) : value);
