-- description: Each customer, with a summary of their orders
-- key: customer_id
-- column: lifetime_value: Dollars paid, without the orders that came back
-- column: is_regular: Whether they have as many orders as the variable regular_after
-- check: lifetime_value >= 0
WITH bought AS (
  SELECT
    customer_id,
    min(order_date) AS first_order,
    max(order_date) AS latest_order,
    count(order_id) AS order_count,
    sum(amount) FILTER (WHERE status <> 'returned') AS kept
  FROM orders
  GROUP BY customer_id
)
SELECT
  stg_customers.*,
  first_order,
  latest_order,
  coalesce(order_count, 0)                                 AS order_count,
  coalesce(kept, 0)                                        AS lifetime_value,
  coalesce(order_count, 0) >= getvariable('regular_after') AS is_regular
FROM stg_customers
LEFT JOIN bought USING (customer_id)
