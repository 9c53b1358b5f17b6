-- Builds, indexes, sorts and groups a table, and ends.
CREATE TABLE item AS
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
  SELECT i AS id, printf('name-%d', i * 7919 % 200003) AS name FROM n;
CREATE INDEX by_name ON item(name);
SELECT count(*) FROM (SELECT upper(name), group_concat(id) FROM item GROUP BY 1 ORDER BY 2);
