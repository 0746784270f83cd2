-- Times are microseconds since 1970. A column marked JSON holds a record of the folder `record`.

-- The campaign's own state, by key. JSON.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('identity', json_quote(hex(randomblob(8))));

-- Sources, headers and objects, by their BLAKE3 hash, compressed with zstd.
CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);

CREATE TABLE programs (
  id TEXT PRIMARY KEY,
  parent TEXT,
  language TEXT NOT NULL, -- JSON
  context TEXT NOT NULL, -- JSON
  origin TEXT NOT NULL, -- JSON
  files TEXT NOT NULL -- JSON: [name, hash] for each, the main file first
);
CREATE INDEX programs_by_parent ON programs (parent) WHERE parent IS NOT NULL;

-- A row with no cause is only a step of a chain: its verdict is `none`, or a reduction has gone on from it.
CREATE TABLE findings (
  id TEXT PRIMARY KEY,
  program TEXT NOT NULL,
  cause TEXT,
  found_at INTEGER NOT NULL,
  -- From `merit` to `generator`, but for `recheck`, the columns are derived from the evidence. See `derived.rs`.
  merit REAL NOT NULL,
  gap INTEGER,
  percent REAL,
  source_bytes INTEGER NOT NULL,
  builds TEXT NOT NULL,
  validity TEXT NOT NULL, -- JSON
  recheck TEXT NOT NULL DEFAULT 'null', -- JSON
  generator TEXT,
    reduced INTEGER NOT NULL,
  objects TEXT NOT NULL, -- JSON: the hashes of the suspect's and the reference's
  validation TEXT NOT NULL, -- JSON
  explanation TEXT NOT NULL, -- JSON
  judgement TEXT NOT NULL, -- JSON
    -- Derived: the cause that its key names. It is in another if a reduction has joined the two.
    own_cause TEXT
);
CREATE INDEX findings_by_cause ON findings (cause, merit DESC, id);
CREATE INDEX findings_by_generator ON findings (cause, generator);
CREATE INDEX findings_by_program ON findings (program);

CREATE TABLE causes (
  id TEXT PRIMARY KEY,
  key TEXT NOT NULL, -- JSON
  found_at INTEGER NOT NULL,
  status TEXT NOT NULL, -- JSON
  note TEXT NOT NULL DEFAULT '',
  status_at INTEGER NOT NULL DEFAULT 0,
  seen INTEGER NOT NULL DEFAULT 0,
  -- Findings that were confirmed and counted, and not kept.
  dropped INTEGER NOT NULL DEFAULT 0,
  -- The same in merged workspaces: the sum of its `counts`, and of those of causes joined with it.
  elsewhere INTEGER NOT NULL DEFAULT 0,
  kept INTEGER NOT NULL DEFAULT 0,
  -- Whether it has a finding in real code, and one in generated code.
  real INTEGER NOT NULL DEFAULT 0,
  generated INTEGER NOT NULL DEFAULT 0,
  best TEXT,
  -- Where its last finding went.
  folded_into TEXT,
    -- Whether it reduced to the same program as that cause, so that later findings go there too.
    joined INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE log (cause TEXT NOT NULL, at INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (cause, at, text)) WITHOUT ROWID;

-- The latest status that was set while each finding was in the cause. In a merge it follows the finding.
CREATE TABLE marks (finding TEXT PRIMARY KEY, at INTEGER NOT NULL, status TEXT NOT NULL, note TEXT NOT NULL, text TEXT NOT NULL) WITHOUT ROWID;

-- From explorers to the process that owns the campaign.
CREATE TABLE requests (number INTEGER PRIMARY KEY, request TEXT NOT NULL);

-- Each build and each context that a finding has, as a JSON list of words, for `trust` to show.
CREATE TABLE commands (words TEXT PRIMARY KEY) WITHOUT ROWID;

-- The programs that were the first to reach some statements of Go's compiler.
CREATE TABLE queue (
    -- Its release and target.
    compiler TEXT NOT NULL,
    program TEXT NOT NULL,
    units TEXT NOT NULL -- JSON: the numbers of the runs of statements that it added
);

-- Each workspace that was merged in, at its latest version, with its campaign's totals as JSON.
CREATE TABLE workspaces (identity TEXT PRIMARY KEY, version INTEGER NOT NULL, live TEXT NOT NULL);
-- What each of those counted and did not keep.
CREATE TABLE counts (identity TEXT NOT NULL, cause TEXT NOT NULL, dropped INTEGER NOT NULL, PRIMARY KEY (identity, cause)) WITHOUT ROWID;

-- What `scan` last made of each unit with each build. It may be emptied at any time.
CREATE TABLE compiled (
    place TEXT PRIMARY KEY,
    -- The preprocessed program's id, and the compiler's fingerprint.
    inputs TEXT NOT NULL,
    at INTEGER NOT NULL,
    measurement TEXT NOT NULL, -- JSON
    object BLOB NOT NULL -- compressed with zstd
);

-- The sizes that a search for a finding's culprit had seen when `scan` ran out of time for it.
CREATE TABLE tried (finding TEXT PRIMARY KEY, sizes TEXT NOT NULL) WITHOUT ROWID;
