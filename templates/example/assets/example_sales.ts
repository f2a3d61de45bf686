// A month of made-up orders to try croft on. `croft delete example_sales` removes the table when you are done.
import { ingest } from "@zabaca/croft";

export default ingest({
  description: "Example orders of a garden shop",
  file: "files/example_sales.csv",
  key: "order_id",
  columns: { amount: "DECIMAL(10,2)" },
  checks: ["not_null(order_date, region, product)", "quantity > 0", "amount >= 0"],
});
