-- What a mailbox's spam filter learns from: hashed words, no text.
CREATE TABLE spam_examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    key TEXT NOT NULL,  -- the mail's guid
    label TEXT NOT NULL,  -- junk, rescued (moved out of it), own, or suspect (in the inbox, but like spam)
    uid INTEGER,  -- in the junk folder, while that numbering holds
    features BLOB NOT NULL,
    UNIQUE (source_id, key)
);
CREATE INDEX spam_examples_label ON spam_examples (source_id, label, uid);

CREATE TABLE spam_filters (
    source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    cursors TEXT NOT NULL DEFAULT '{}',  -- JSON: how far the two folders have been read for examples
    lessons TEXT,  -- stands for the examples that the model was trained on
    model BLOB
);
CREATE INDEX items_spam ON items (source_id) WHERE spam;

-- Every vote mail that has been dealt with, so that none counts twice when its folder is read again.
CREATE TABLE vote_mails (
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    key TEXT NOT NULL,
    sent_at REAL NOT NULL,
    PRIMARY KEY (topic_id, item_id, key)
) WITHOUT ROWID;
CREATE INDEX vote_mails_item ON vote_mails (item_id);
