import { ingest } from "@zabaca/croft";

export default ingest({
  description: "Orders, as the till exports them",
  file: "files/orders.csv",
  key: "id",
});
