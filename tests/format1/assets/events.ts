import { ingest } from "@zabaca/croft";

export default ingest({
  key: "id",
  incremental: "at",
  secrets: ["API_URL"],
  async *rows({ http, secret, since }) {
    yield (await http.get(`${secret("API_URL")}/events`, { query: { since } })).json();
  },
});
