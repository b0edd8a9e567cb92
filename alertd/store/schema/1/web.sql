-- Sign-in links and sessions are kept as hashes, and hold only while the user has the address that they were made for.
CREATE TABLE sign_ins (
    token_hash BLOB PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    email TEXT NOT NULL,
    kind TEXT NOT NULL,  -- 'mailed link', 'printed link' or 'session'
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL  -- 0 once used; the row stays for a while, to count towards the rate limit
) WITHOUT ROWID;
CREATE INDEX sign_ins_user ON sign_ins (user_id);

CREATE TABLE atom_feeds (
    topic_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    token TEXT NOT NULL UNIQUE
);
