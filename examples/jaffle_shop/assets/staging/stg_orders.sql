-- key: order_id
-- check: not_null(customer_id, order_date, status)
-- check: status IN ('placed', 'shipped', 'completed', 'return_pending', 'returned')
-- check: customer_id IN (SELECT c.customer_id FROM stg_customers AS c)
SELECT id AS order_id, user_id AS customer_id, order_date, status FROM raw_orders
