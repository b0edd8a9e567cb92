-- Words stand here as tokens that are the same in every language; see alertd/query/entries.py.
-- The table keeps its own content: only then can a deleted item's tokens be taken out exactly.
CREATE VIRTUAL TABLE search_index USING fts5 (
    title, text, author, tag, marks, source,
    columnsize = 0, tokenize = "ascii tokenchars '&+#''_'"
);
-- Fewer, larger merges than by default, which is cheaper to write.
INSERT INTO search_index (search_index, rank) VALUES ('automerge', 8);

-- Narrow, so that it can be read from end to end for `url:`.
CREATE TABLE search_places (
    item_id INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    source_id INTEGER NOT NULL,
    seen_at REAL NOT NULL,
    url TEXT NOT NULL
);

CREATE TABLE search_words (id INTEGER PRIMARY KEY AUTOINCREMENT, written TEXT NOT NULL UNIQUE, token TEXT NOT NULL);

-- For each language, the tokens of the words that have a stem or form, where the two differ.
CREATE TABLE search_keys (
    language TEXT NOT NULL,
    key TEXT NOT NULL,
    token TEXT NOT NULL,
    PRIMARY KEY (language, key, token)
) WITHOUT ROWID;
CREATE INDEX search_keys_token ON search_keys (token);

-- `search_keys` covers the words up to this one.
CREATE TABLE search_languages (language TEXT PRIMARY KEY, word_id INTEGER NOT NULL) WITHOUT ROWID;

-- Entries that are gone, but whose space has not been won back.
CREATE TABLE search_waste (entries INTEGER NOT NULL);
INSERT INTO search_waste VALUES (0);

CREATE TRIGGER search_forgets AFTER DELETE ON search_places BEGIN
    DELETE FROM search_index WHERE rowid = old.item_id;
    UPDATE search_waste SET entries = entries + 1;
END;

CREATE TRIGGER search_follows_source AFTER UPDATE OF source_id ON items BEGIN
    UPDATE search_index SET source = new.source_id WHERE rowid = new.id;
    UPDATE search_places SET source_id = new.source_id WHERE item_id = new.id;
END;
