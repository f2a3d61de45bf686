import { ingest } from "@zabaca/croft";

export default ingest({
  description: "Payments; an order may have several, or none yet",
  file: "files/payments.csv",
  key: "id",
  columns: { amount: { description: "In cents" } },
});
