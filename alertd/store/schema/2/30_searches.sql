-- See alertd/domain/item.py.
ALTER TABLE items ADD COLUMN publisher TEXT NOT NULL DEFAULT '';
ALTER TABLE items ADD COLUMN found_for TEXT NOT NULL DEFAULT '';
ALTER TABLE items ADD COLUMN found_by TEXT NOT NULL DEFAULT '';

-- What a topic asks one service is a private source, which bears the service's name. It outlives a forgotten topic,
-- since other topics' votes may rest on its items.
CREATE TABLE searches (
    source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    topic_id INTEGER REFERENCES topics ON DELETE SET NULL,
    syntax TEXT NOT NULL  -- While the source is active, its topic's query is known to translate into this.
);
CREATE INDEX searches_topic ON searches (topic_id);

-- The requests that a service with a daily limit has had on a day, counted since 1970 in UTC.
CREATE TABLE service_requests (service TEXT PRIMARY KEY, day INTEGER NOT NULL, requests INTEGER NOT NULL) WITHOUT ROWID;
