-- description: Rows of {{input}}
-- check: min_rows({{least}})
-- If some columns identify a row, list them in a `key` line above.
SELECT *
FROM {{input}}
