-- Whether a record is forgotten, without reading the entries of all its edits.
CREATE INDEX entries_tombstones ON entries (tag) WHERE tombstone;
