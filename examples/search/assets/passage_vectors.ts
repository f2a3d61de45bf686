import { transform } from "@zabaca/croft";
import { embed, SECRETS, VECTOR } from "../lib/embed.ts";

export default transform({
  description: "An embedding of each passage",
  inputs: ["passages"],
  key: ["path", "number"],
  incremental: true,
  secrets: SECRETS,
  columns: { vector: VECTOR },

  batch: 100,
  concurrency: 4,
  prune: true,

  async each(passages, { secret }) {
    const texts = passages.map((passage) => passage.text);
    const vectors = await embed(texts, secret);
    return passages.map(({ path, number }, i) => ({ path, number, vector: vectors[i] }));
  },
});
