-- A wait that a source asked for was capped when it was read. It is now capped before it is stored.
UPDATE polls SET fresh_for = 86400 WHERE fresh_for > 86400;

-- What a pruned item matched, so that a later edit is news only to other topics. item_id is as in `seen`.
CREATE TABLE pruned (
    item_id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    content INTEGER NOT NULL,  -- a hash of its title and text
    topic_ids TEXT NOT NULL  -- JSON
);

-- The items whose article `full_text` could not fetch, and will ask for again.
CREATE TABLE owed_articles (
    item_id INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    source_id INTEGER NOT NULL,
    since REAL NOT NULL,
    tried_at REAL NOT NULL
);
CREATE INDEX owed_articles_source ON owed_articles (source_id);
