-- A row that is active is out of use until this time, in Unix microseconds, because what replaced it expires then.
ALTER TABLE records ADD COLUMN returns_at INTEGER NOT NULL DEFAULT 0;
-- From here on, "at" is a record's place in newest-first lists. These are NULL where they equal it.
ALTER TABLE records ADD COLUMN date INTEGER;
ALTER TABLE records ADD COLUMN turn INTEGER;

CREATE INDEX records_returning ON records (project, returns_at) WHERE returns_at > 0;
CREATE INDEX records_replacing ON records (supersedes) WHERE supersedes != '';
