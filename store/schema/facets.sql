-- Lets browse.go count and page through records without reading their rows.
CREATE INDEX records_browse ON records (project, status, type, author, at DESC);

-- Spares the records that point at no other from being read for every record that is shown.
CREATE INDEX records_pointing ON records (superseded_by, links) WHERE superseded_by != '' OR links != '[]';
