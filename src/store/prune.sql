-- Cuts a snapshot down to what a new workspace needs to know of it: the best finding of each
-- cause, and the statuses. No counts are left.

DELETE FROM findings WHERE id NOT IN (SELECT best FROM causes WHERE best NOT NULL);

-- A finding needs its program, and the one that it was judged against, if there is one. Each of
-- those keeps its whole chain, because the root says whether it is the user's own source.
WITH RECURSIVE needed(id) AS (
    SELECT program FROM findings
    UNION SELECT judgement ->> 'against' FROM findings
    UNION SELECT parent FROM programs JOIN needed USING (id)
)
DELETE FROM programs WHERE id NOT IN (SELECT id FROM needed WHERE id NOT NULL);

-- The blobs that stay are the objects of those findings, and the files of those programs.
DELETE FROM blobs WHERE hash NOT IN (
    SELECT value FROM findings, json_each(objects)
    UNION SELECT value ->> 1 FROM programs, json_each(files)
);

-- Each cause now counts only the one finding that it has left.
UPDATE causes SET dropped = 0, elsewhere = 0, kept = min(kept, 1);

-- The campaign's totals and its identity go. What stays says what to compare, which programs have
-- been drawn already, and by which rules the findings were grouped.
DELETE FROM meta WHERE key NOT IN ('choice', 'cursors', 'rules');

DELETE FROM marks WHERE finding NOT IN (SELECT id FROM findings);

-- The rest are the counts of merged workspaces, caches, and work in progress.
DELETE FROM workspaces;
DELETE FROM counts;
DELETE FROM compiled;
DELETE FROM tried;
DELETE FROM queue;
DELETE FROM reached;
DELETE FROM requests;
