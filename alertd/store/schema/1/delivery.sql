-- When each topic's next digest is due. An instant topic has no due time until something waits for it.
CREATE TABLE due_times (
    topic_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    schedule TEXT NOT NULL,
    timezone TEXT NOT NULL,
    due_at REAL,
    set_at REAL NOT NULL  -- in the future once the clock has been put back
);
CREATE INDEX due_times_due ON due_times (due_at);
CREATE INDEX due_times_set ON due_times (set_at);

-- So an idle tick reads one index entry, whichever process decides. A question waits a day for an alert to go with.
CREATE TRIGGER decisions_fall_due AFTER INSERT ON decisions
WHEN new.verdict = 'alert' OR (new.verdict = 'ask' AND new.rule_hit)
BEGIN
    UPDATE due_times SET due_at = iif(new.verdict = 'alert', 0, new.decided_at + 86400)
    WHERE topic_id = new.topic_id AND schedule = 'instant' AND (due_at IS NULL OR (due_at AND new.verdict = 'alert'));
END;

-- A digest's contents are the decisions that carry its id, so it holds no words of its own.
CREATE TABLE digests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at REAL NOT NULL,
    slot REAL,  -- the due time that it served; NULL for instant and manual ones
    story_keys BLOB NOT NULL,  -- hashes by which later copies of its stories are found
    UNIQUE (user_id, slot)
);
CREATE INDEX digests_user ON digests (user_id, created_at);

-- The entry that stood for an item which told the same story.
CREATE TABLE merges (
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    entry_item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    PRIMARY KEY (item_id, topic_id)
) WITHOUT ROWID;
CREATE INDEX merges_topic ON merges (topic_id);
CREATE INDEX merges_entry ON merges (entry_item_id);

-- Messages not yet handed over. A row is deleted once it has been.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    digest_id INTEGER REFERENCES digests ON DELETE CASCADE,
    channel TEXT NOT NULL,  -- 'email', or a keyed hash of a channel's setting, which is a secret
    kind TEXT NOT NULL,  -- digest, outage or notice
    name TEXT NOT NULL,  -- unique anywhere: the heart of its Message-ID, and its file in the Maildir
    created_at REAL NOT NULL,
    next_try REAL,  -- NULL once it has finally failed
    attempts INTEGER NOT NULL DEFAULT 0,
    unanswered INTEGER NOT NULL DEFAULT 0,  -- attempts after which it may have arrived
    staged INTEGER NOT NULL DEFAULT 0,  -- written to the Maildir's tmp/
    named_in INTEGER,  -- the later digest that tells the user of its failure
    fault TEXT,
    error TEXT,
    body BLOB NOT NULL,
    UNIQUE (digest_id, channel)
);
CREATE INDEX outbox_user ON outbox (user_id, channel);
CREATE INDEX outbox_next ON outbox (next_try);

-- A digest that goes while its mail is in the outbox was never read. Its decisions wait for the next one,
-- and so do later copies of its stories.
CREATE TRIGGER digests_withdrawn BEFORE DELETE ON digests
WHEN EXISTS (SELECT 1 FROM outbox WHERE digest_id = old.id AND channel = 'email')
BEGIN
    UPDATE decisions SET digest_id = NULL, shown = 0 WHERE (topic_id, item_id) IN (
        SELECT topic_id, item_id FROM merges WHERE topic_id IN (SELECT id FROM topics WHERE user_id = old.user_id)
        AND entry_item_id IN (SELECT item_id FROM decisions WHERE digest_id = old.id AND shown IN (1, 2))  -- as entries
    );
    UPDATE decisions SET digest_id = NULL, shown = 0 WHERE digest_id = old.id;
    DELETE FROM merges WHERE (topic_id, item_id) IN (
        SELECT topic_id, item_id FROM decisions
        WHERE digest_id IS NULL AND topic_id IN (SELECT id FROM topics WHERE user_id = old.user_id)
    );
    UPDATE due_times SET due_at = 0
    WHERE schedule = 'instant' AND topic_id IN (SELECT id FROM topics WHERE user_id = old.user_id);
END;

-- A forgotten topic's words must leave the outbox.
CREATE TRIGGER topics_leave_outbox BEFORE DELETE ON topics
BEGIN
    DELETE FROM digests WHERE id IN (SELECT digest_id FROM outbox WHERE user_id = old.user_id AND channel = 'email')
    AND EXISTS (SELECT 1 FROM decisions WHERE digest_id = digests.id AND topic_id = old.id);
    DELETE FROM outbox WHERE user_id = old.user_id
    AND EXISTS (SELECT 1 FROM decisions WHERE digest_id = outbox.digest_id AND topic_id = old.id);
END;

CREATE TABLE unsubscribed (user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE, since REAL NOT NULL);

-- Users who have been told that all their sources are down.
CREATE TABLE outages (user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE, told_at REAL NOT NULL);
