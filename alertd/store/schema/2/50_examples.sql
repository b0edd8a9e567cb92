-- Documents that a reader has handed to a topic. Like votes, they are never pruned.
CREATE TABLE examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    relevant INTEGER NOT NULL,
    taught_at REAL NOT NULL,
    identity TEXT NOT NULL,  -- the same for the same document, so teaching it again replaces it
    url TEXT NOT NULL,
    guid TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (topic_id, identity)
);
