-- Leaves the best finding of each cause, with the statuses, and no counts.
DELETE FROM findings WHERE id NOT IN (SELECT best FROM causes WHERE best NOT NULL);
-- Each keeps its chain, whose root says whether it is the user's own source.
WITH RECURSIVE needed(id) AS (
    SELECT program FROM findings
    UNION SELECT judgement ->> 'against' FROM findings
    UNION SELECT parent FROM programs JOIN needed USING (id)
)
DELETE FROM programs WHERE id NOT IN (SELECT id FROM needed WHERE id NOT NULL);
DELETE FROM blobs WHERE hash NOT IN (
    SELECT value FROM findings, json_each(objects) UNION SELECT value ->> 1 FROM programs, json_each(files)
);
UPDATE causes SET dropped = 0, elsewhere = 0, kept = min(kept, 1);
DELETE FROM meta WHERE key NOT IN ('choice', 'cursors', 'rules');
DELETE FROM marks WHERE finding NOT IN (SELECT id FROM findings);
DELETE FROM workspaces;
DELETE FROM counts;
DELETE FROM compiled;
DELETE FROM tried;
DELETE FROM queue;
DELETE FROM requests;
