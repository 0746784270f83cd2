-- The tables of a new workspace.
--
-- Times are microseconds since 1970. A column marked JSON holds a record of the folder `record`.
-- The order of the columns matters, because `merge.sql` copies whole rows.

-- The campaign's own state. `Key`, in `campaign.rs`, lists the keys.
CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
) WITHOUT ROWID;
INSERT INTO meta VALUES ('identity', json_quote(hex(randomblob(8))));

-- Sources, headers and objects.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY, -- BLAKE3, of the bytes before they were compressed
    bytes BLOB NOT NULL -- compressed with zstd
);

CREATE TABLE programs (
    id TEXT PRIMARY KEY,
    parent TEXT, -- the program before it in its chain
    language TEXT NOT NULL, -- JSON
    context TEXT NOT NULL, -- JSON
    origin TEXT NOT NULL, -- JSON
    files TEXT NOT NULL -- JSON: [name, hash] for each, the main file first
);
CREATE INDEX programs_by_parent ON programs (parent) WHERE parent IS NOT NULL;

-- Judged programs. The columns marked "derived" are worked out from the evidence by `derived.rs`.
CREATE TABLE findings (
    id TEXT PRIMARY KEY,
    program TEXT NOT NULL,
    -- A row with no cause is only a step of a chain: its verdict is `none`, or a reduction has gone
    -- on from it.
    cause TEXT,
    found_at INTEGER NOT NULL,
    merit REAL NOT NULL, -- derived
    gap INTEGER, -- derived
    percent REAL, -- derived
    source_bytes INTEGER NOT NULL, -- derived
    builds TEXT NOT NULL, -- derived
    validity TEXT NOT NULL, -- derived, JSON
    recheck TEXT NOT NULL DEFAULT 'null', -- JSON: what came of compiling it again
    generator TEXT, -- derived
    reduced INTEGER NOT NULL, -- whether a reduction ran to its end, and left this program
    objects TEXT NOT NULL, -- JSON: the hashes of the suspect's and the reference's
    validation TEXT NOT NULL, -- JSON
    explanation TEXT NOT NULL, -- JSON
    judgement TEXT NOT NULL, -- JSON
    -- Derived: the cause that its key names. `cause` is another if a reduction has joined the two.
    own_cause TEXT,
    history TEXT NOT NULL DEFAULT 'null', -- JSON
    bisected TEXT NOT NULL DEFAULT 'null', -- JSON: the first bad commit
    kind TEXT, -- derived, JSON
    version TEXT,-- derived: that of the compiler which it blames
    role TEXT NOT NULL DEFAULT 'null',   -- derived, JSON: that of what its cause is named for
    levels TEXT NOT NULL DEFAULT 'null', -- derived, JSON
    toll TEXT NOT NULL DEFAULT 'null'    -- derived, JSON: what its witnesses lose
);
CREATE INDEX findings_by_cause ON findings (cause, merit DESC, id);
CREATE INDEX findings_by_generator ON findings (cause, generator);
CREATE INDEX findings_by_program ON findings (program);
CREATE INDEX findings_bisected ON findings (cause, merit DESC) WHERE bisected != 'null';

-- Groups of findings that share a key. A cause stays when it loses its findings, so that its id
-- still leads somewhere.
CREATE TABLE causes (
    id TEXT PRIMARY KEY,
    key TEXT NOT NULL, -- JSON
    found_at INTEGER NOT NULL,
    status TEXT NOT NULL, -- JSON
    note TEXT NOT NULL DEFAULT '',
    -- When the status and the note were set, or 0 if they never were.
    status_at INTEGER NOT NULL DEFAULT 0,
    -- Whether the user has looked at it.
    seen INTEGER NOT NULL DEFAULT 0,
    -- How many findings were confirmed and counted, but not kept, because the cause was full.
    dropped INTEGER NOT NULL DEFAULT 0,
    -- How many were dropped in merged workspaces: the sum of its rows in `counts`, and of those of
    -- the causes that are joined with it.
    elsewhere INTEGER NOT NULL DEFAULT 0,
    -- How many rows of `findings` it has.
    kept INTEGER NOT NULL DEFAULT 0,
    -- Whether it has a finding in real code, and whether it has one in generated code.
    real INTEGER NOT NULL DEFAULT 0,
    generated INTEGER NOT NULL DEFAULT 0,
    -- Its finding with the highest merit, or null if it has none.
    best TEXT,
    -- If it has lost all its findings, the cause that the last one went to.
    folded_into TEXT,
    -- Whether it was reduced to the same program as `folded_into`. The two are then one cause, and
    -- later findings go there too.
    joined INTEGER NOT NULL DEFAULT 0
);

-- The history of each cause.
CREATE TABLE log (
    cause TEXT NOT NULL,
    at INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (cause, at, text)
) WITHOUT ROWID;

-- For each finding, the latest status that was set on its cause while it was there. If a merge puts
-- the finding in another cause, that status follows it. See `settle.sql`.
CREATE TABLE marks (
    finding TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    status TEXT NOT NULL, -- JSON
    note TEXT NOT NULL,
    text TEXT NOT NULL -- its line in the log
) WITHOUT ROWID;

-- What other processes, such as explorers, ask of the one that owns the campaign.
CREATE TABLE requests (
    number INTEGER PRIMARY KEY,
    request TEXT NOT NULL -- JSON
);

-- Each build and each context that a finding has, for `trust` to show.
CREATE TABLE commands (
    words TEXT PRIMARY KEY -- JSON: a list of words
) WITHOUT ROWID;

-- The programs that were the first to reach some part of a compiler, and that others may start from.
CREATE TABLE queue (
    compiler TEXT NOT NULL, -- the name under which its units have their numbers
    program TEXT NOT NULL,
    units TEXT NOT NULL -- JSON: the numbers of the units that it added
);

-- What each generator's programs have reached. A row has only what that generator had not before.
CREATE TABLE reached (
    compiler TEXT NOT NULL,
    generator TEXT NOT NULL,
    units TEXT NOT NULL -- JSON: for each part of the compiler, the numbers of its units
);

-- Each workspace that was merged in, at the latest version that was.
CREATE TABLE workspaces (
    identity TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    live TEXT NOT NULL -- JSON: its campaign's totals
);

-- How many findings each of those workspaces counted for a cause, and did not keep.
CREATE TABLE counts (
    identity TEXT NOT NULL,
    cause TEXT NOT NULL,
    dropped INTEGER NOT NULL,
    PRIMARY KEY (identity, cause)
) WITHOUT ROWID;

-- What `scan` last made of each unit with each build. This cache may be emptied at any time.
CREATE TABLE compiled (
    place TEXT PRIMARY KEY, -- names the unit and the build
    inputs TEXT NOT NULL, -- the preprocessed program's id, and the compiler's fingerprint
    at INTEGER NOT NULL,
    measurement TEXT NOT NULL, -- JSON
    object BLOB NOT NULL -- compressed with zstd
);

-- The sizes that a search for a finding's culprit had seen when `scan` ran out of time for it.
CREATE TABLE tried (
    finding TEXT PRIMARY KEY,
    sizes TEXT NOT NULL -- JSON
) WITHOUT ROWID;
