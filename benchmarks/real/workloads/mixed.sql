-- Inserts, an index, joins, grouping and sorting, over the lines of the file `data`.
CREATE TABLE line(text TEXT);
.mode ascii
.separator "\037" "\n"
.import data line
.mode list
CREATE TABLE item(id INTEGER PRIMARY KEY, head TEXT, size INTEGER, text TEXT);
INSERT INTO item SELECT rowid, substr(trim(text), 1, 12), length(text), text FROM line LIMIT 24000;
CREATE INDEX by_head ON item(head, size);
SELECT head, count(*), sum(size) FROM item GROUP BY head ORDER BY 2 DESC, 1 LIMIT 10;
SELECT count(*), sum(a.size * b.size % 97) FROM item a JOIN item b ON b.id = a.id * 7 % 24000;
SELECT count(*) FROM item a WHERE EXISTS (SELECT 1 FROM item b WHERE b.head = a.head AND b.size > a.size);
SELECT count(*) FROM item WHERE text LIKE '%int%(%';
UPDATE item SET size = size + id % 5 WHERE id % 3 = 0;
DELETE FROM item WHERE size < 10;
SELECT size / 10, count(DISTINCT head), max(text) FROM item GROUP BY 1 ORDER BY 1;
