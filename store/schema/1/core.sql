-- A Python engrim may share this file, so none of its names appears here:
-- memories, memories_fts, log, engrim_meta, embedding.

CREATE TABLE spaces (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    me   TEXT NOT NULL DEFAULT '' -- the name that my records carry there
);
INSERT INTO spaces (id, name) VALUES (1, 'personal');

-- The source of truth.
CREATE TABLE ops (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    space    INTEGER NOT NULL,
    uid      BLOB NOT NULL,
    id       BLOB NOT NULL,
    body     BLOB NOT NULL,
    author   TEXT NOT NULL, -- empty for my own
    device   TEXT NOT NULL, -- empty when written here
    received INTEGER NOT NULL -- Unix milliseconds
);
CREATE INDEX ops_record ON ops (uid, space);
CREATE INDEX ops_space ON ops (space);

-- The integer ids of this machine. They outlive a rebuild and are never reused.
CREATE TABLE record_ids (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    space INTEGER NOT NULL,
    uid   BLOB NOT NULL,
    UNIQUE (uid, space)
);

-- Derived from ops. The long columns come last, so that a scan need not read past them.
CREATE TABLE records (
    id            INTEGER PRIMARY KEY,
    space         INTEGER NOT NULL,
    uid           BLOB NOT NULL,
    project       TEXT NOT NULL,
    type          TEXT NOT NULL,
    status        TEXT NOT NULL,
    at            INTEGER NOT NULL, -- ts in Unix microseconds: the order on every machine
    ts            TEXT NOT NULL,
    pinned        INTEGER NOT NULL,
    conflicted    INTEGER NOT NULL,
    waiting       INTEGER NOT NULL, -- it, or a change to it, waits for approval
    displaced     INTEGER NOT NULL, -- status, superseded_by and until follow from its topic, not from its own ops
    until         INTEGER NOT NULL, -- when it stopped being active, in Unix microseconds, or 0
    expires_at    INTEGER NOT NULL, -- Unix microseconds, or 0
    born          INTEGER NOT NULL, -- when its first op was written, in Unix milliseconds
    changed       INTEGER NOT NULL, -- the same for its latest
    arrived       INTEGER NOT NULL, -- the seq of the latest op from another device that counts, or 0
    topic         TEXT NOT NULL,
    author        TEXT NOT NULL,
    agent         TEXT NOT NULL,
    supersedes    TEXT NOT NULL,
    superseded_by TEXT NOT NULL,
    source        TEXT NOT NULL,
    tags          TEXT NOT NULL, -- a JSON array
    links         TEXT NOT NULL, -- a JSON array
    evidence      TEXT NOT NULL, -- a JSON array
    reason        TEXT NOT NULL,
    summary       TEXT NOT NULL,
    detail        TEXT
);
-- Each index costs a first sync one more page for every record, unless it is partial.
CREATE INDEX records_newest ON records (project, at DESC, uid, status, type);
CREATE INDEX records_browse ON records (project, status, type, author, at DESC);
CREATE INDEX records_pointing ON records (superseded_by, links) WHERE superseded_by != '' OR links != '[]';
CREATE INDEX records_conflicted ON records (id) WHERE conflicted;
CREATE INDEX records_waiting ON records (project, waiting) WHERE waiting;
CREATE INDEX records_topic ON records (topic) WHERE topic != '';
CREATE INDEX records_global_topic ON records (topic, type, project, status) WHERE project = '__global__' AND topic != '' AND status = 'active';
CREATE INDEX records_expiring ON records (project, expires_at, status) WHERE status = 'active' AND expires_at > 0;
CREATE INDEX records_changed ON records (project, changed);
CREATE INDEX records_arrived ON records (project, arrived) WHERE arrived > 0;

-- Derived from ops.
CREATE TABLE settings (
    space INTEGER NOT NULL,
    key   TEXT NOT NULL,
    uid   BLOB NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (space, key)
) WITHOUT ROWID;

-- What this machine remembers for itself: folders, read positions, pending upkeep.
CREATE TABLE local_state (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
