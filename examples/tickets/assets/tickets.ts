import { ingest } from "@zabaca/croft";

export default ingest({
  description: "Support tickets, as exported from the help desk",
  file: "files/tickets.csv",
  key: "id",
});
