import { transform } from "@zabaca/croft";

// The assets to read. This transform computes its whole table anew whenever one of them changes. Work that is done
// once for each row, such as a paid call, needs an input with a key: see `croft docs transforms`.
const inputs: string[] = [{{inputs}}];

export default transform({
  description: "How many rows the inputs hold",
  inputs,
  checks: ["row_count >= 0"],

  async *rows({ rows }) {
    let count = 0;
    for (const input of inputs) {
      for await (const _row of rows(input)) count++;
    }
    yield { row_count: count };
  },
});
