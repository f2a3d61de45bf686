import { transform } from "@zabaca/croft";

export default transform({
  inputs: ["texts"],
  key: ["id", "n"],
  incremental: true,
  each: ({ id, text }) => text.split(" ").map((word, n) => ({ id, n, word })),
});
