-- description: Rows of {{input}}
-- key: {{key}}
-- check: not_null({{key}})
SELECT {{columns}}
FROM {{input}}
