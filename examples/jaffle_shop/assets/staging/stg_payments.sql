-- key: payment_id
-- column: amount: In dollars
-- check: payment_method IN ('credit_card', 'bank_transfer', 'gift_card', 'coupon')
-- check: order_id IN (SELECT o.order_id FROM stg_orders AS o)
SELECT id AS payment_id, order_id, payment_method, dollars(amount) AS amount FROM raw_payments
