import { expect, test } from "bun:test";
import { build } from "@zabaca/croft/test";

test("an order adds up its payments by method, and is 0 without any", async () => {
  const stg_orders = [{ order_id: 1 }, { order_id: 2 }];
  const stg_payments = [
    { order_id: 1, payment_method: "coupon", amount: "2.00" },
    { order_id: 1, payment_method: "credit_card", amount: "0.10" },
    { order_id: 1, payment_method: "credit_card", amount: "0.20" },
  ];
  expect(await build("orders", { inputs: { stg_orders, stg_payments } })).toMatchObject([
    { order_id: 1, coupon_amount: "2.00", credit_card_amount: "0.30", gift_card_amount: "0.00", amount: "2.30" },
    { order_id: 2, amount: "0.00" },
  ]);
});

test("a payment in an unknown way is refused", async () => {
  const inputs = {
    raw_payments: [{ id: 1, order_id: 1, payment_method: "barter", amount: 100 }],
    stg_orders: [{ order_id: 1 }],
  };
  await expect(build("stg_payments", { inputs })).rejects.toThrow("barter");
});
