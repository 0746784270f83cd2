-- Finishes a merge. It runs once, after `merge.sql` has run for each workspace.


-- 1. A finding may now be in another cause than the one in which it was marked. So each cause
-- takes the latest of its own status and of those that were brought to it: by the marks on its
-- findings, and by the causes that are joined with it.

CREATE TEMP TABLE brought AS
SELECT cause, at, status, note, text
FROM marks JOIN findings ON id = finding
WHERE cause NOT NULL
UNION
SELECT folded_into, status_at, status, note, NULL
FROM causes
WHERE joined;

-- Beside `max(at)`, SQLite takes the other columns from the row that has that maximum.
UPDATE causes
SET (status, note, status_at) = (latest.status, latest.note, latest.at)
FROM (SELECT cause, status, note, max(at) AS at FROM brought GROUP BY cause) AS latest
WHERE latest.cause = id AND latest.at > status_at;

-- Every mark shows in the history of the cause that its finding is in now.
INSERT OR IGNORE INTO log SELECT cause, at, text FROM brought WHERE text NOT NULL;

DROP TABLE brought;


-- 2. Each cause adds up what the merged workspaces counted for it and did not keep. The counts of
-- a joined cause go to the cause that it is joined with.

UPDATE causes SET elsewhere = 0;

UPDATE causes
SET elsewhere = total
FROM (
    SELECT iif(joined, folded_into, id) AS owner, sum(counts.dropped) AS total
    FROM counts JOIN causes ON id = cause
    GROUP BY owner
)
WHERE owner = id;
