-- Derived from records and turns; the rowid is their id.
CREATE VIRTUAL TABLE record_words USING fts5 (summary, detail, tags, tokenize = 'porter unicode61');
INSERT INTO record_words (record_words, rank) VALUES ('secure-delete', 1);

CREATE VIRTUAL TABLE turn_words USING fts5 (content, tokenize = 'porter unicode61');
