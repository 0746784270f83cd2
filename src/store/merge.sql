-- Merges the attached workspace `other` into this one, `main`. Below, "ours" is a row of `main`,
-- and "theirs" a row of `other`. `merge.rs` has already copied their causes and their joins.
--
-- Where both have a row, a fixed order picks the one that stays. So it makes no difference which
-- workspace came first, and merging one twice changes nothing. Many of these orders end in columns
-- that mean nothing in themselves, and are only there to break ties.
--
-- `WHERE true` before `ON CONFLICT` keeps SQLite from reading the `ON` as part of a join.


-- 1. Rows that never change are simply added.

INSERT OR IGNORE INTO blobs SELECT * FROM other.blobs;
INSERT OR IGNORE INTO commands SELECT * FROM other.commands;
INSERT OR IGNORE INTO log SELECT * FROM other.log;


-- 2. Of two marks on one finding, the later stays.

INSERT INTO marks SELECT * FROM other.marks WHERE true
ON CONFLICT DO UPDATE
SET (at, status, note, text) = (excluded.at, excluded.status, excluded.note, excluded.text)
WHERE (excluded.at, excluded.text) > (at, text);


-- 3. Programs are added in the order in which they were stored, which is that of their chains.
-- If both sides have a program, an origin with no parent beats one with a parent.

INSERT INTO programs SELECT * FROM other.programs WHERE true ORDER BY rowid
ON CONFLICT DO UPDATE
SET parent = excluded.parent, origin = excluded.origin
WHERE (excluded.parent NOT NULL, excluded.origin) < (parent NOT NULL, origin);


-- 4. Of two statuses of one cause, the later stays.

UPDATE causes
SET (status, note, status_at) = (theirs.status, theirs.note, theirs.status_at)
FROM other.causes AS theirs
WHERE theirs.id = causes.id
    AND (theirs.status_at, theirs.status, theirs.note)
        > (causes.status_at, causes.status, causes.note);

-- A cause that has lost its last finding there leads to the same cause here. If it already leads
-- to another, the lower id stays.
UPDATE causes
SET folded_into = min(theirs.folded_into, ifnull(causes.folded_into, theirs.folded_into))
FROM other.causes AS theirs
WHERE theirs.id = causes.id
    AND theirs.folded_into NOT NULL
    AND NOT theirs.joined
    AND NOT causes.joined;


-- 5. Of a finding that both sides have, the row that triage knows more about stays.

CREATE TEMP TABLE shared AS
SELECT
    id,
    ours.cause AS our_cause,
    -- If their cause is joined with another here, that one counts.
    ifnull(joined.folded_into, theirs.cause) AS their_cause,
    (
        theirs.reduced,                                -- It is reduced.
        theirs.explanation -> '$.closers[0]' NOT NULL, -- It has a culprit.
        theirs.explanation != 'null',                  -- A culprit was searched for.
        ifnull(json_array_length(theirs.history, '$.releases'), 0)
            + ifnull(json_array_length(theirs.history, '$.screened'), 0), -- It is dated.
        theirs.bisected != 'null',
        theirs.merit,
        length(theirs.validation),                     -- It was run, which leaves a longer record.
        -- The rest break ties.
        length(theirs.explanation), theirs.explanation, theirs.validation,
        length(theirs.history), theirs.history, theirs.bisected,
        theirs.cause NOT NULL, ifnull(ifnull(joined.folded_into, theirs.cause), ''),
        theirs.recheck != 'null', theirs.recheck,
        ifnull(theirs.generator, ''), theirs.judgement
    ) > (
        ours.reduced,
        ours.explanation -> '$.closers[0]' NOT NULL,
        ours.explanation != 'null',
        ifnull(json_array_length(ours.history, '$.releases'), 0)
            + ifnull(json_array_length(ours.history, '$.screened'), 0),
        ours.bisected != 'null',
        ours.merit,
        length(ours.validation),
        length(ours.explanation), ours.explanation, ours.validation,
        length(ours.history), ours.history, ours.bisected,
        ours.cause NOT NULL, ifnull(ours.cause, ''),
        ours.recheck != 'null', ours.recheck,
        ifnull(ours.generator, ''), ours.judgement
    ) AS theirs_wins,
    min(ours.found_at, theirs.found_at) AS found_at
-- `CROSS JOIN` makes SQLite walk their findings and look up ours, and not the other way round.
FROM other.findings AS theirs
CROSS JOIN main.findings AS ours USING (id)
LEFT JOIN (SELECT id AS cause, folded_into FROM causes WHERE joined) AS joined
    ON joined.cause = theirs.cause;

-- Triage may have moved a finding to another cause on one side only. The cause of the losing row
-- then leads to that of the winning row, in case it is left empty. If it is not, the recount that
-- ends a merge clears this again.
UPDATE causes
SET folded_into = min(winner, ifnull(folded_into, winner))
FROM (
    SELECT
        iif(theirs_wins, our_cause, their_cause) AS loser,
        min(iif(theirs_wins, their_cause, our_cause)) AS winner
    FROM shared
    WHERE our_cause != their_cause
    GROUP BY loser
)
WHERE loser = id AND NOT joined;

-- Our losing rows make room, and then each of their rows that has no rival is added.
DELETE FROM findings WHERE id IN (SELECT id FROM shared WHERE theirs_wins);
INSERT OR IGNORE INTO findings SELECT * FROM other.findings;

-- Whichever row has won, the finding dates from when either side first found it.
UPDATE findings
SET found_at = shared.found_at
FROM shared
WHERE shared.id = findings.id AND shared.found_at < findings.found_at;

-- A finding that has come into a joined cause moves on to the cause that it is joined with.
UPDATE findings
SET cause = (SELECT folded_into FROM main.causes WHERE id = cause)
WHERE cause IN (SELECT id FROM main.causes WHERE joined);


-- 6. Some counts have no rows behind them, such as that of the findings that a full cause dropped.
-- Adding those up would count them twice when a workspace is merged twice. So they are kept apart
-- by the workspace that made them, and a later version of it replaces an earlier one. Our own
-- counts are skipped if they come back to us through another workspace.

CREATE TEMP TABLE newer AS
SELECT theirs.*
FROM other.workspaces AS theirs
LEFT JOIN main.workspaces AS ours USING (identity)
WHERE identity != (SELECT value ->> '$' FROM main.meta WHERE key = 'identity')
    AND (ours.version IS NULL OR (theirs.version, theirs.live) > (ours.version, ours.live));

DELETE FROM counts WHERE identity IN (SELECT identity FROM newer);
INSERT INTO counts SELECT * FROM other.counts WHERE identity IN (SELECT identity FROM newer);
INSERT OR REPLACE INTO workspaces SELECT * FROM newer;

DROP TABLE shared;
DROP TABLE newer;
