CREATE MACRO dollars(cents) AS (cents * 0.01)::DECIMAL(18, 2);

-- An aggregate: what was paid in one way.
CREATE MACRO paid_by(wanted, method, amount) AS coalesce(sum(amount) FILTER (WHERE method = wanted), 0);
