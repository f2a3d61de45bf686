import { ingest } from "@zabaca/croft";

// Change the address, and the names of the parameters and fields below, to those of your API.
const ENDPOINT = "https://api.example.com/v1/{{name}}";

type Item = { id: string | number; updated_at: string };

export default ingest({
  description: "Records fetched from an API",
  key: "id",
  // The largest updated_at that was saved comes back as `since`, so each run asks only for what changed.
  incremental: "updated_at",
  secrets: ["{{secret}}"],

  async *rows({ since, http, secret }) {
    const headers = { Authorization: `Bearer ${secret("{{secret}}")}` };

{{paging}}
  },
});
