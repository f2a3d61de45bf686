import { transform } from "@zabaca/croft";
import { embed, SECRETS, VECTOR } from "../lib/embed.ts";

export default transform({
  description: "An embedding of each question",
  inputs: ["questions"],
  key: "id",
  incremental: true,
  secrets: SECRETS,
  columns: { vector: VECTOR },

  batch: 100,
  prune: true,

  async each(questions, { secret }) {
    const texts = questions.map((row) => row.question);
    const vectors = await embed(texts, secret);
    return questions.map(({ id }, i) => ({ id, vector: vectors[i] }));
  },
});
