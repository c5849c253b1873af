-- One row for each roster that this device follows, waits for or has left behind.
CREATE TABLE rosters (
    num         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          BLOB NOT NULL UNIQUE, -- the hash of the founding record
    space       INTEGER NOT NULL,     -- 0 for a team that has not let this device in yet
    role        TEXT NOT NULL,
    changed     INTEGER NOT NULL,     -- Unix milliseconds
    guide       BLOB NOT NULL,        -- a device that holds an awaited roster, or zeros
    moved_from  BLOB NOT NULL,        -- the roster whose move led here, or zeros
    ticket      TEXT NOT NULL,        -- an invitation being used
    synced      INTEGER NOT NULL,     -- whether a round has ever run to its end
    reviewing   INTEGER NOT NULL,     -- whether entries have yet to go where the roster wants them
    sealed      INTEGER NOT NULL,     -- ops up to this seq have an entry
    last_record INTEGER NOT NULL,
    revision    INTEGER NOT NULL      -- grows when the set of live entries changes
);

CREATE TABLE roster_records (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    roster   INTEGER NOT NULL,
    received INTEGER NOT NULL, -- Unix milliseconds
    body     BLOB NOT NULL
);

CREATE TABLE entries (
    seq       INTEGER PRIMARY KEY,
    roster    INTEGER NOT NULL,
    id        BLOB NOT NULL UNIQUE,
    tag       BLOB NOT NULL,
    signer    BLOB NOT NULL,
    tombstone INTEGER NOT NULL,
    place     INTEGER NOT NULL, -- 0 live, 1 in the bin, 2 set aside
    applied   INTEGER NOT NULL,
    problem   TEXT NOT NULL,    -- why a live entry is not applied
    uid       BLOB NOT NULL,    -- this and op are zeros until the entry has been opened
    op        BLOB NOT NULL,
    received  INTEGER NOT NULL, -- Unix milliseconds
    placed    INTEGER NOT NULL, -- Unix milliseconds
    body      BLOB NOT NULL
);
CREATE INDEX entries_tag ON entries (tag);
-- Gives the replicated set without the bodies. With seq in it, it grows at one end for each signer.
CREATE INDEX entries_signer ON entries (roster, signer, seq, place, id);
CREATE INDEX entries_not_live ON entries (roster, place) WHERE place != 0;
CREATE INDEX entries_unsettled ON entries (roster, problem) WHERE applied != (place = 0);

-- What was offered as an entry and is none, so that status can name it.
CREATE TABLE refusals (
    seq      INTEGER PRIMARY KEY,
    roster   INTEGER NOT NULL,
    id       BLOB NOT NULL UNIQUE,
    reason   TEXT NOT NULL,
    received INTEGER NOT NULL
);

-- The projects that the user has bound to a team. Derived from personal settings.
CREATE TABLE bindings (
    project TEXT NOT NULL,
    space   INTEGER NOT NULL,
    writes  INTEGER NOT NULL, -- whether the project's new records go to the team
    PRIMARY KEY (project, space)
) WITHOUT ROWID;
