-- How each source's polls have gone. Its next poll follows from this row and its `every`.
CREATE TABLE polls (
    source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    address INTEGER NOT NULL,  -- a hash of the url; the row is void once that changes
    cursor TEXT NOT NULL,  -- JSON
    last_poll REAL,
    first_success REAL,
    last_success REAL,
    last_new REAL,
    failing_since REAL,
    error TEXT,
    gone INTEGER NOT NULL,
    fresh_for REAL NOT NULL,  -- from max-age or ttl
    rest_until REAL NOT NULL  -- from Retry-After
);

-- Services that have asked to be left alone.
CREATE TABLE rests (service TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;

-- The marks of the items that each source has brought. They outlive the items, so item_id refers to nothing.
-- Mail and pushed items are known by `guid` alone, and have no link or title here.
CREATE TABLE seen (
    item_id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    guid INTEGER NOT NULL,
    link INTEGER,
    title INTEGER,
    body INTEGER,
    date INTEGER,
    sketch BLOB
);
CREATE INDEX seen_guid ON seen (source_id, guid);
CREATE INDEX seen_link ON seen (source_id, link) WHERE link IS NOT NULL;
CREATE INDEX seen_title ON seen (source_id, title) WHERE title IS NOT NULL;
