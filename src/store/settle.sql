-- After a merge: each cause takes the latest status that its findings, and the causes joined with it, have brought.
CREATE TEMP TABLE brought AS
SELECT cause, at, status, note, text FROM marks JOIN findings ON id = finding WHERE cause NOT NULL
UNION SELECT folded_into, status_at, status, note, NULL FROM causes WHERE joined;
UPDATE causes SET (status, note, status_at) = (latest.status, latest.note, latest.at)
FROM (SELECT cause, status, note, max(at) AS at FROM brought GROUP BY cause) AS latest
WHERE latest.cause = id AND latest.at > status_at;
INSERT OR IGNORE INTO log SELECT cause, at, text FROM brought WHERE text NOT NULL;
DROP TABLE brought;

UPDATE causes SET elsewhere = 0;
UPDATE causes SET elsewhere = sum FROM (
    SELECT iif(joined, folded_into, id) AS home, sum(counts.dropped) AS sum FROM counts JOIN causes ON id = cause GROUP BY home
) WHERE home = id;
