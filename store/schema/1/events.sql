-- The event spine: the turns of conversations and whatever else happened in them.
-- A row stays on this machine unless an op holds it too; see shared_events.go.
CREATE TABLE turns (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    uid     BLOB NOT NULL UNIQUE,
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    key     TEXT NOT NULL, -- the source's id for the event, or empty
    kind    TEXT NOT NULL,
    source  TEXT NOT NULL,
    role    TEXT NOT NULL,
    outside INTEGER NOT NULL,
    at      INTEGER NOT NULL, -- Unix microseconds
    ts      TEXT NOT NULL,
    data    TEXT NOT NULL, -- JSON, or empty
    content TEXT NOT NULL
);
CREATE INDEX turns_project ON turns (project, kind, at);
CREATE INDEX turns_session ON turns (session, kind, project, at);
CREATE INDEX turns_key ON turns (key);
