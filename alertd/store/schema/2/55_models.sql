-- Models are fitted again from votes and items, so those of the old recipe can go.
DROP TABLE models;
DROP TABLE spaces;

-- The latent semantic analysis of a language's stream. Arrays are little-endian bytes, and words stand only as hashes.
-- `source_ids`, here and in `models`, lists the sources that it was learned from.
CREATE TABLE lsas (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    language TEXT NOT NULL,
    source_ids TEXT NOT NULL,
    last_item_id INTEGER NOT NULL,
    fitted_at REAL NOT NULL,
    columns BLOB NOT NULL,
    idf BLOB NOT NULL,
    centre BLOB NOT NULL,
    basis BLOB NOT NULL
);

-- `settings` and `revision` say which version of the topic and its votes the model was fitted to.
CREATE TABLE models (
    topic_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    lsa_id INTEGER REFERENCES lsas ON DELETE CASCADE,
    settings TEXT NOT NULL,
    revision INTEGER NOT NULL,
    embeddings TEXT NOT NULL,
    source_ids TEXT NOT NULL,
    hit_ids TEXT NOT NULL,
    edits TEXT NOT NULL,  -- JSON: the earlier queries that have been widened, and those that have been narrowed
    last_item_id INTEGER NOT NULL,
    fitted_at REAL NOT NULL,
    offset REAL NOT NULL,
    calibration BLOB NOT NULL,
    dense BLOB NOT NULL,
    columns BLOB NOT NULL,
    weights BLOB NOT NULL
);
CREATE INDEX models_lsa ON models (lsa_id);
