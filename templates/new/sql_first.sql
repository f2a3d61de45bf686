-- description: A first table; read other assets by their names once there are some
-- key: id
-- check: not_null(label)
SELECT id, label
FROM (VALUES (1, 'one'), (2, 'two')) AS given(id, label)
