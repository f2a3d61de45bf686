import { ingest } from "@zabaca/croft";

export default ingest({
  description: "The rows of {{file}}",
  // A path, a glob or a URL, or a list of them: CSV, TSV, JSON, NDJSON or Parquet.
  file: "{{file}}",
  checks: ["min_rows(1)"],

  // The columns that identify a row:
  // key: "id",

  // With a glob, load only the files that are new or changed:
  // incremental: true,

  // Types come from the values. Pin one to hold it fixed:
  // columns: { amount: "DECIMAL(18,2)" },
});
