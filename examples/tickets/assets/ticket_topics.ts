import Anthropic from "@anthropic-ai/sdk";
import { transform } from "@zabaca/croft";

const TOPICS = ["billing", "defect", "request", "other"];

export default transform({
  description: "Each ticket's topic, as labelled by a language model",
  inputs: ["tickets"],
  key: "id",
  incremental: true,
  secrets: ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"],
  checks: ["not_null(topic)"],

  concurrency: 8,
  rateLimit: "500/min",
  maxFailures: 5,
  prune: true,

  async each(ticket, { secret }) {
    const client = new Anthropic({ apiKey: secret("ANTHROPIC_API_KEY"), baseURL: secret("ANTHROPIC_BASE_URL") });
    const reply = await client.messages.create({
      model: "claude-haiku-4-5",
      max_tokens: 5,
      system: `Name the topic of the support ticket. Answer with one of these words: ${TOPICS.join(", ")}.`,
      messages: [{ role: "user", content: `${ticket.subject}\n\n${ticket.body}` }],
    });
    const [block] = reply.content;
    const topic = block?.type === "text" ? block.text.trim().toLowerCase() : "";
    // Throwing sets this ticket aside, to be asked about again; the others go on.
    if (!TOPICS.includes(topic)) throw new Error(`the model answered "${topic}"`);
    return { id: ticket.id, topic };
  },
});
