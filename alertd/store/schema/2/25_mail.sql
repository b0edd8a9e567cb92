-- The items that each source had in format 1, whose newsletters were split by other rules and so have other keys.
CREATE TABLE earlier_mail (
    source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    last_item_id INTEGER NOT NULL,
    until REAL NOT NULL
);
INSERT INTO earlier_mail
SELECT source_id, max(item_id), CAST(strftime('%s', 'now') AS REAL) FROM seen
WHERE title IS NULL GROUP BY source_id;
CREATE INDEX items_mail ON items (source_id, published) WHERE guid GLOB 'mail:*';

-- When a reader last voted on an item directly, or took the vote back. A vote mail that was sent before gives way.
CREATE TABLE direct_votes (
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    voted_at REAL NOT NULL,
    PRIMARY KEY (topic_id, item_id)
) WITHOUT ROWID;
CREATE INDEX direct_votes_item ON direct_votes (item_id);

ALTER TABLE spam_filters RENAME COLUMN lessons TO examples_version;
