-- What a source has been decides who may see its items; see store/source_privacy.py.
ALTER TABLE sources ADD COLUMN address INTEGER;  -- a hash of its url and user name; NULL if it has no url
ALTER TABLE sources ADD COLUMN readers_named INTEGER NOT NULL DEFAULT 0;  -- by `users`, and not by default
ALTER TABLE sources ADD COLUMN moved_after INTEGER;  -- items up to this id came, in private, from another address
UPDATE sources SET address = (SELECT address FROM polls WHERE source_id = sources.id), readers_named = private;

-- Topics that have dropped out of the config, and those that are back and have not yet seen what came meanwhile.
CREATE TABLE absences (
    topic_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    since REAL NOT NULL,
    last_item_id INTEGER NOT NULL,
    presence INTEGER NOT NULL,  -- how much of the topic was there before; see store/absences.py
    is_back INTEGER NOT NULL DEFAULT 0
);

-- Where each reader had got to when their last follow broke off.
CREATE TABLE follow_gaps (
    subscription_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    cursor INTEGER NOT NULL,
    since REAL NOT NULL
);

-- Retention's clock starts from the last time at which alertd is known to have run.
INSERT INTO meta SELECT 'retention clock', json_array(id, seen_at, seen_at) FROM items ORDER BY id DESC LIMIT 1;
