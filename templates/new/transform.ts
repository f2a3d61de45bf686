import { transform } from "@zabaca/croft";

export default transform({
  description: "One result for each row of {{input}}",
  inputs: ["{{input}}"],
  key: {{key}},
  // Each input row is processed once, and again only when it changes.
  incremental: true,
  // Code that makes requests asks a person before it processes more rows than this in one run.
  confirmAbove: 1000,
  checks: ["not_null({{result}})"],

  async *rows({ newRows }) {
    for await (const row of newRows("{{input}}")) {
      // The paid call goes here. Add `secrets: ["API_KEY"]` above, take `http` and `secret` beside `newRows`, and:
      //
      //   const headers = { Authorization: `Bearer ${secret("API_KEY")}` };
      //   const response = await http.post("https://api.example.com/v1/label", { ...row }, { headers });
      //
      // Try it on a few rows first: croft preview {{name}} --rows 20
      yield { {{fields}}, {{result}}: "ok" };
    }
  },
});
