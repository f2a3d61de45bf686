import { expect, test } from "bun:test";
import { build } from "@zabaca/croft/test";

test("a returned order counts as an order, and adds no value", async () => {
  const stg_customers = [{ customer_id: 1 }, { customer_id: 2 }];
  const orders = [
    { order_id: 1, customer_id: 1, order_date: "2026-01-05", status: "completed", amount: "8.50" },
    { order_id: 2, customer_id: 1, order_date: "2026-01-09", status: "returned", amount: "4.00" },
  ];
  expect(await build("customers", { inputs: { stg_customers, orders } })).toMatchObject([
    { customer_id: 1, first_order: "2026-01-05", latest_order: "2026-01-09", order_count: 2, lifetime_value: "8.50" },
    { customer_id: 2, first_order: null, order_count: 0, lifetime_value: "0.00" },
  ]);
});
