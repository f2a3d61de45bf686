-- key: id
-- check: not_null(text)
SELECT id, text FROM notes
