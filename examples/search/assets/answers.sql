-- description: The two passages that are nearest to each question
-- key: id, place
SELECT id, question, path, text,
  array_cosine_similarity(q.vector, p.vector) AS similarity,
  row_number() OVER (PARTITION BY id ORDER BY similarity DESC, path, number) AS place
FROM questions
JOIN question_vectors AS q USING (id)
CROSS JOIN passage_vectors AS p
JOIN passages USING (path, number)
QUALIFY place <= 2
