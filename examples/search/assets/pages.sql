-- description: The help pages by path
-- key: path
SELECT _file AS path, text
FROM documents
