import { transform } from "@zabaca/croft";
import OpenAI, { toFile } from "openai";

export default transform({
  description: "One answer for each row of {{input}}, from OpenAI's batch API",
  inputs: ["{{input}}"],
  key: {{key}},
  incremental: true,
  secrets: ["OPENAI_API_KEY"],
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
    const client = new OpenAI();
    const url = "/v1/chat/completions";
    const lines = rows.map((row, place) => {
      const content = `Give one word that describes this record: ${JSON.stringify(row, plain)}`;
      const body = { model: "gpt-4o-mini", messages: [{ role: "user", content }] };
      return JSON.stringify({ custom_id: `row-${place}`, method: "POST", url, body });
    });
    const file = await toFile(Buffer.from(lines.join("\n")), "requests.jsonl");
    const upload = await client.files.create({ file, purpose: "batch" });
    const { id } = await client.batches.create({ input_file_id: upload.id, endpoint: url, completion_window: "24h" });

    const job = await ctx.fresh(() => client.batches.retrieve(id));
    if (!["completed", "expired", "failed", "cancelled"].includes(job.status)) return ctx.later("10m");

    const results = new Map();
    for (const fileId of [job.output_file_id, job.error_file_id]) {
      const text = fileId ? await (await client.files.content(fileId)).text() : "";
      for (const result of text.split("\n").filter(Boolean).map((line) => JSON.parse(line)))
        results.set(result.custom_id, result);
    }
    return rows.map((row, place) => {
      const { response, error = job.errors?.data?.[0] } = results.get(`row-${place}`) ?? {};
      if (response?.status_code === 200) return { {{fields}}, {{result}}: response.body.choices[0].message.content };
      // An Error fails its row alone. With a status such as 408 or 503, the next run tries it again.
      const message = response?.body?.error?.message ?? error?.message ?? `the job ended as ${job.status}`;
      return Object.assign(new Error(message), { status: response?.status_code ?? (job.status === "expired" ? 408 : 400) });
    });
  },
});

const plain = (_: string, value: unknown) => (typeof value === "bigint" ? String(value) : value);
