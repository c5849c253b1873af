-- The search index, derived from records and turns. docs/reference/search.md explains it.

-- A shelf is what is searched together: a project's active records, its other records, or its turns.
CREATE TABLE search_shelves (
    id      INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    kind    INTEGER NOT NULL,
    size    INTEGER NOT NULL DEFAULT 0, -- docs
    length  INTEGER NOT NULL DEFAULT 0, -- their lengths together
    UNIQUE (project, kind)
);

-- The key is a record's id, or a turn's id plus 2^40.
CREATE TABLE search_docs (
    key    INTEGER PRIMARY KEY,
    shelf  INTEGER NOT NULL,
    card   BLOB NOT NULL,
    vector BLOB,
    terms  BLOB
);

-- The docs' cards again, hundreds to a row, so that all of them can be read in milliseconds.
CREATE TABLE search_blocks (
    id     INTEGER PRIMARY KEY, -- the shelf times 2^32, plus the block's number
    cards  BLOB NOT NULL
);

-- Which docs have a term. Each term is written as SHELF_TERM, so no project pays for another's size.
CREATE VIRTUAL TABLE search_words USING fts5 (
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'"
);
INSERT INTO search_words (search_words, rank) VALUES ('secure-delete', 1);
-- A look-up visits every segment, so writers merge early.
INSERT INTO search_words (search_words, rank) VALUES ('automerge', 2), ('crisismerge', 3);

-- The start pack reads the newest few records of each lane. laneSQL repeats the expression.
CREATE INDEX records_lane ON records (
    project, (CASE WHEN pinned THEN '+pinned' WHEN instr(tags, '"resume-pointer"') THEN '+resume' ELSE type END), at DESC, uid
) WHERE status = 'active';
