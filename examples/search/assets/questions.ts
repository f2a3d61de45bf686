import { ingest } from "@zabaca/croft";

export default ingest({
  description: "What customers ask",
  file: "files/questions.csv",
  key: "id",
});
