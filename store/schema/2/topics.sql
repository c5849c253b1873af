-- A record that expires holds its topic only until then.
INSERT INTO outdated SELECT space, uid FROM records INDEXED BY records_topic WHERE topic != '' AND expires_at > 0;
