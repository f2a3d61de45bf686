import { ingest } from "@zabaca/croft";

export default ingest({
  file: "files/*.csv",
  key: "id",
  incremental: true,
});
