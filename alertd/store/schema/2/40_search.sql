-- Words with a version or an ʻokina have more keys now. Their entries stay as they are, and they move to the end of
-- the vocabulary, where words wait for their keys.
CREATE TEMP TABLE requeued AS
SELECT written, token FROM search_words WHERE written GLOB '*[0-9]*' OR written GLOB '*[ʻʾʿ]*';
DELETE FROM search_words WHERE written IN (SELECT written FROM requeued);
INSERT INTO search_words (written, token) SELECT written, token FROM requeued;
DROP TABLE requeued;

-- The grammar now refuses some queries that it took, such as cvss>=9, so all are checked again.
INSERT INTO meta SELECT 'queries of an older grammar', 1 WHERE EXISTS (SELECT 1 FROM topics);
