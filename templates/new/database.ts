import { ingest } from "@zabaca/croft";

{{columns}}
export default ingest({
  database: {{database}},
  table: {{table}},
{{options}}
});
