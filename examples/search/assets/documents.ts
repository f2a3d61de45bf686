import { ingest } from "@zabaca/croft";

export default ingest({
  description: "The help pages, one row for each file",
  file: "files/docs/*.md",
  format: "text",
});
