-- description: How many tickets each topic has, and when the latest was opened
-- key: topic
SELECT topic, count(*) AS tickets, max(opened_on) AS latest
FROM tickets
JOIN ticket_topics USING (id)
GROUP BY topic
