-- All of this can be rebuilt from votes and items. Arrays are little-endian bytes, and words stand only as hashes.

-- The themes of a language's stream. `source_ids`, here and in `models`, lists the sources that it was learned from.
CREATE TABLE spaces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    language TEXT NOT NULL,
    source_ids TEXT NOT NULL,
    last_item_id INTEGER NOT NULL,
    fitted_at REAL NOT NULL,
    columns BLOB NOT NULL,
    rarity BLOB NOT NULL,
    centre BLOB NOT NULL,
    basis BLOB NOT NULL
);

-- `settings` and `revision` say which version of the topic and its votes the model was fitted to.
CREATE TABLE models (
    topic_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    space_id INTEGER REFERENCES spaces ON DELETE CASCADE,
    settings TEXT NOT NULL,
    revision INTEGER NOT NULL,
    embeddings TEXT NOT NULL,
    source_ids TEXT NOT NULL,
    hit_ids TEXT NOT NULL,
    last_item_id INTEGER NOT NULL,
    fitted_at REAL NOT NULL,
    offset REAL NOT NULL,
    judge BLOB NOT NULL,
    dense BLOB NOT NULL,
    columns BLOB NOT NULL,
    weights BLOB NOT NULL
);
CREATE INDEX models_space ON models (space_id);

CREATE TABLE sentence_vectors (
    item_id INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);

-- So that a sample of the stream can be drawn without reading its texts.
CREATE INDEX items_stream ON items (id, source_id, backlog, spam);
