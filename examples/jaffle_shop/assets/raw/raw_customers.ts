import { ingest } from "@zabaca/croft";

export default ingest({
  description: "Everyone with an account at the shop",
  file: "files/customers.csv",
  key: "id",
});
