-- key: customer_id
SELECT id AS customer_id, first_name, last_name FROM raw_customers
