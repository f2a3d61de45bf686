-- Saved responses: .croft/responses/ASSET/responses.sqlite. The worker makes the store from the first section, and
-- croft clears it with the others (src/run/host/responses.c).
--
--   id          when it was saved, in microseconds since 1970; odd in a preview, which may save beside a run
--   request     SHA-256 of the request's method, URL, range and body. Nothing else of a request is stored
--   nth         how many identical requests of the same row were answered before it
--   owner       the row that asked (owners.ts), "" outside any, "*" if it is unknown, or "wait:" and the id of a call
--               that waits; NULL once that row has committed
--   previewed   why the end of a run does not let it go: 1, only a preview has had that row; 2, the row is still to
--               come, in a rebuild or after an outage; 3, the row waits, for however long. Otherwise 0
--   keep_until  the end of its `reuse`, in microseconds; 0 without
--   checksum    SHA-256 of the record with its secrets in place
--   cuts        where secrets were cut out of the record, as JSON
--   record      a line of JSON with the status, URL and headers, and then the body
--
-- `batch_rows` has the rows of each batch, in order, for as long as the batch's first response is kept.

-- name: schema
PRAGMA busy_timeout = 10000;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
BEGIN;
CREATE TABLE IF NOT EXISTS responses (
  id INTEGER PRIMARY KEY, request TEXT NOT NULL, nth INTEGER NOT NULL, owner TEXT, previewed INTEGER NOT NULL,
  keep_until INTEGER NOT NULL, checksum TEXT NOT NULL, cuts TEXT NOT NULL, record BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_request ON responses (request);
CREATE INDEX IF NOT EXISTS by_owner ON responses (owner);
CREATE TABLE IF NOT EXISTS batch_rows (
  id INTEGER, position INTEGER, size INTEGER NOT NULL, member TEXT NOT NULL, PRIMARY KEY (id, position)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_member ON batch_rows (member);
CREATE TRIGGER IF NOT EXISTS forget_batch AFTER DELETE ON responses
  BEGIN DELETE FROM batch_rows WHERE id = old.id; END;
COMMIT;

-- From here on, :now and :reuse_since are in microseconds, and so is :saved_since, the age at which a response whose row
-- never committed is given up.

-- name: expire
DELETE FROM responses WHERE id < :saved_since AND keep_until < :now AND id < :reuse_since AND previewed <> 3;
UPDATE responses SET owner = NULL WHERE id < :saved_since AND owner >= '' AND previewed <> 3;

-- name: release after a run
UPDATE responses SET owner = NULL WHERE owner >= '' AND previewed = 0;
DELETE FROM responses WHERE owner IS NULL AND keep_until < :now AND id < :reuse_since;

-- name: release after a rebuild
UPDATE responses SET owner = NULL WHERE owner >= '' AND previewed IN (0, 2);
DELETE FROM responses WHERE owner IS NULL AND keep_until < :now AND id < :reuse_since;

-- name: any
SELECT EXISTS (SELECT 1 FROM responses);

-- name: count uncommitted
SELECT count(*) FROM responses WHERE owner >= '' AND id >= :saved_since AND previewed <> 3;

-- name: count
SELECT count(*) FROM responses INDEXED BY by_owner WHERE id >= :saved_since;
