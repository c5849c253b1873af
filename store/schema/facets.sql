-- Lets browse.go count and page through records without reading their rows.
CREATE INDEX records_browse ON records (project, status, type, author, at);
