-- Documents that a reader has handed to a topic. Like votes, they are never pruned.
CREATE TABLE examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    relevant INTEGER NOT NULL,
    taught_at REAL NOT NULL,
    identity TEXT NOT NULL,  -- the same for the same document, so teaching it again replaces it
    url TEXT NOT NULL,
    guid TEXT NOT NULL,  -- its other names, such as its DOI, with spaces between them
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (topic_id, identity)
);
CREATE INDEX examples_topic ON examples (topic_id);

-- Why a topic's last fit failed. The row goes when a fit succeeds.
CREATE TABLE fit_failures (
    topic_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    error TEXT NOT NULL
);

-- Why a sentence model is not in use. The row goes when the model works.
CREATE TABLE sentence_model_failures (
    model TEXT PRIMARY KEY,
    error TEXT NOT NULL,
    failing_since REAL NOT NULL,
    tried_at REAL NOT NULL
) WITHOUT ROWID;

-- Vectors are now made in another way, so the old ones cannot stand beside the new.
DELETE FROM sentence_vectors;
