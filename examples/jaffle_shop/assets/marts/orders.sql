-- description: Each order, with what was paid for it and how
-- key: order_id
-- column: status: From placed through shipped to completed, or else return_pending and returned
-- column: amount: All payments for the order, in dollars; 0 until the first
-- check: amount = credit_card_amount + bank_transfer_amount + gift_card_amount + coupon_amount
SELECT
  o.order_id,
  o.customer_id,
  o.order_date,
  o.status,
  paid_by('credit_card', p.payment_method, p.amount)   AS credit_card_amount,
  paid_by('bank_transfer', p.payment_method, p.amount) AS bank_transfer_amount,
  paid_by('gift_card', p.payment_method, p.amount)     AS gift_card_amount,
  paid_by('coupon', p.payment_method, p.amount)        AS coupon_amount,
  coalesce(sum(p.amount), 0)                           AS amount
FROM stg_orders AS o
LEFT JOIN stg_payments AS p USING (order_id)
GROUP BY o.order_id, o.customer_id, o.order_date, o.status
