-- Times are seconds since 1970. Ids are never reused, since links in old mail carry them.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- A row outlives its entry in the config, as inactive. `was` is the former name that has been applied.
CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    was TEXT,
    active INTEGER NOT NULL DEFAULT 1,
    listed_at REAL NOT NULL
);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    private INTEGER NOT NULL DEFAULT 0,
    was TEXT,
    active INTEGER NOT NULL DEFAULT 1,
    listed_at REAL NOT NULL
);
CREATE INDEX sources_private ON sources (id) WHERE private;

CREATE TABLE source_readers (
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (user_id, source_id)
) WITHOUT ROWID;
CREATE INDEX source_readers_source ON source_readers (source_id);

CREATE TABLE topics (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    name TEXT NOT NULL,
    query TEXT NOT NULL,
    always TEXT,
    was TEXT,
    active INTEGER NOT NULL DEFAULT 1,
    listed_at REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0  -- from one rising counter, set whenever its votes change
);
CREATE INDEX topics_user ON topics (user_id);
CREATE INDEX topics_revision ON topics (revision);

CREATE TABLE items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    seen_at REAL NOT NULL,
    published REAL,
    backlog INTEGER NOT NULL,  -- already old at its source's first poll
    spam INTEGER NOT NULL,
    language TEXT NOT NULL,
    url TEXT NOT NULL,
    guid TEXT NOT NULL,
    author TEXT NOT NULL,
    tags TEXT NOT NULL,  -- one a line
    title TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX items_source ON items (source_id);
CREATE INDEX items_url ON items (url);
CREATE INDEX items_seen ON items (seen_at);

CREATE TABLE decisions (
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    verdict TEXT NOT NULL,
    probability REAL NOT NULL,
    rule_hit INTEGER NOT NULL,
    score REAL,
    basis TEXT NOT NULL,
    words TEXT NOT NULL,  -- one a line
    decided_at REAL NOT NULL,
    digest_id INTEGER,  -- NULL while it waits for a digest
    shown INTEGER NOT NULL DEFAULT 0,  -- how that digest dealt with it
    PRIMARY KEY (topic_id, item_id)
) WITHOUT ROWID;
CREATE INDEX decisions_item ON decisions (item_id);
CREATE INDEX decisions_digest ON decisions (digest_id, topic_id);

-- The assessment is the one from before the first vote; title and text are as they were voted on.
CREATE TABLE votes (
    id INTEGER PRIMARY KEY,
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES items,
    relevant INTEGER NOT NULL,
    voted_at REAL NOT NULL,
    verdict TEXT,
    probability REAL NOT NULL,
    rule_hit INTEGER NOT NULL,
    score REAL,
    basis TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (topic_id, item_id)
);
CREATE INDEX votes_item ON votes (item_id);
CREATE INDEX votes_time ON votes (topic_id, voted_at);
