-- The records that this machine held when their tombstone came. Only ops has any of their text.
CREATE TABLE forgotten (
    seq     INTEGER PRIMARY KEY, -- the tombstone's; the row counts for as long as that op stands
    space   INTEGER NOT NULL,
    uid     BLOB NOT NULL,
    project TEXT NOT NULL,
    type    TEXT NOT NULL,
    at      INTEGER NOT NULL, -- when the tombstone came, in Unix milliseconds
    worded  INTEGER NOT NULL, -- when its text was last written, in Unix milliseconds
    logged  INTEGER NOT NULL, -- the id of the latest event when the log was searched for its text; -1 until then
    ops     BLOB              -- encrypted to this device; NULL once it has left the bin
);
CREATE INDEX forgotten_record ON forgotten (uid);
CREATE INDEX forgotten_project ON forgotten (project, seq);
CREATE INDEX forgotten_binned ON forgotten (at) WHERE ops NOT NULL;
CREATE INDEX forgotten_unsought ON forgotten (seq) WHERE logged < 0;

-- Where an event says what a forgotten record said.
CREATE TABLE echoes (
    event  INTEGER NOT NULL,
    uid    BLOB NOT NULL,
    size   INTEGER NOT NULL, -- of the event's content, which can be rewritten
    starts TEXT NOT NULL,    -- a JSON array: the offsets of those sentences
    PRIMARY KEY (event, uid)
) WITHOUT ROWID;
