-- Takes in the workspace `other`. Where both have a row, a fixed order picks one, so it makes no difference which came first.

INSERT OR IGNORE INTO blobs SELECT * FROM other.blobs;
INSERT OR IGNORE INTO commands SELECT * FROM other.commands;
INSERT OR IGNORE INTO log SELECT * FROM other.log;
INSERT INTO marks SELECT * FROM other.marks WHERE true
ON CONFLICT DO UPDATE SET (at, status, note, text) = (excluded.at, excluded.status, excluded.note, excluded.text)
WHERE (excluded.at, excluded.text) > (at, text);
INSERT INTO programs SELECT * FROM other.programs WHERE true ORDER BY rowid
ON CONFLICT DO UPDATE SET parent = excluded.parent, origin = excluded.origin
WHERE (excluded.parent NOT NULL, excluded.origin) < (parent NOT NULL, origin);

UPDATE causes SET (status, note, status_at) = (theirs.status, theirs.note, theirs.status_at) FROM other.causes AS theirs
WHERE theirs.id = causes.id AND (theirs.status_at, theirs.status, theirs.note) > (causes.status_at, causes.status, causes.note);
UPDATE causes SET folded_into = min(theirs.folded_into, ifnull(causes.folded_into, theirs.folded_into)) FROM other.causes AS theirs
WHERE theirs.id = causes.id AND theirs.folded_into NOT NULL AND NOT theirs.joined AND NOT causes.joined;

-- The findings that both have, and whether the other knows more: it is reduced, has a culprit, was searched, was run.
CREATE TEMP TABLE shared AS SELECT id, ours.cause AS ours, ifnull(joined.folded_into, theirs.cause) AS theirs,
    (theirs.reduced, theirs.explanation -> '$.closers[0]' NOT NULL, theirs.explanation != 'null', theirs.merit, length(theirs.validation),
        length(theirs.explanation), theirs.explanation, theirs.validation, theirs.cause NOT NULL, ifnull(ifnull(joined.folded_into, theirs.cause), ''),
        theirs.recheck != 'null', theirs.recheck, ifnull(theirs.generator, ''), theirs.judgement)
    > (ours.reduced, ours.explanation -> '$.closers[0]' NOT NULL, ours.explanation != 'null', ours.merit, length(ours.validation),
        length(ours.explanation), ours.explanation, ours.validation, ours.cause NOT NULL, ifnull(ours.cause, ''),
        ours.recheck != 'null', ours.recheck, ifnull(ours.generator, ''), ours.judgement) AS is_better,
    min(ours.found_at, theirs.found_at) AS found_at
FROM other.findings AS theirs CROSS JOIN main.findings AS ours USING (id)
LEFT JOIN (SELECT id AS cause, folded_into FROM causes WHERE joined) AS joined ON joined.cause = theirs.cause;

-- A cause that triage has emptied on one side leads to where its findings went.
UPDATE causes SET folded_into = min(new, ifnull(folded_into, new)) FROM (
    SELECT iif(is_better, ours, theirs) AS old, min(iif(is_better, theirs, ours)) AS new FROM shared WHERE ours != theirs GROUP BY old
) WHERE old = id AND NOT joined;

DELETE FROM findings WHERE id IN (SELECT id FROM shared WHERE is_better);
INSERT OR IGNORE INTO findings SELECT * FROM other.findings;
UPDATE findings SET found_at = shared.found_at FROM shared WHERE shared.id = findings.id AND shared.found_at < findings.found_at;
UPDATE findings SET cause = (SELECT folded_into FROM main.causes WHERE id = cause) WHERE cause IN (SELECT id FROM main.causes WHERE joined);

-- Counts are kept apart for each workspace, and a later version replaces an earlier, so none is added twice.
CREATE TEMP TABLE newer AS SELECT theirs.* FROM other.workspaces AS theirs LEFT JOIN main.workspaces AS ours USING (identity)
WHERE identity != (SELECT value ->> '$' FROM main.meta WHERE key = 'identity')
    AND (ours.version IS NULL OR (theirs.version, theirs.live) > (ours.version, ours.live));
DELETE FROM counts WHERE identity IN (SELECT identity FROM newer);
INSERT INTO counts SELECT * FROM other.counts WHERE identity IN (SELECT identity FROM newer);
INSERT OR REPLACE INTO workspaces SELECT * FROM newer;

DROP TABLE shared;
DROP TABLE newer;
