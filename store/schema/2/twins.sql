-- Version 1 showed a uid once for each space that has it.
INSERT INTO outdated SELECT max(space), uid FROM record_ids GROUP BY uid HAVING count(*) > 1;
