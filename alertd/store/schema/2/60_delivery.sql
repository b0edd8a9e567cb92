-- Who is told is kept apart from what was decided. Every entry under [users.NAME.topics] has a row in `topics`, which
-- keeps its name, and one here. `topic_id` is the topic that it reads: itself, or the shared one that it follows.
-- Decisions on items past `cursor` wait for this reader, so deciding writes nothing for each reader.
CREATE TABLE subscriptions (
    id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE,
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    cursor INTEGER NOT NULL,
    state TEXT NOT NULL,  -- running, paused, refused (a follow that is not allowed) or removed (from the config)
    since REAL NOT NULL
);
CREATE INDEX subscriptions_topic ON subscriptions (topic_id);
CREATE INDEX subscriptions_cursor ON subscriptions (cursor);
INSERT INTO subscriptions
SELECT id, id, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'items'), 0), iif(active, 'running', 'removed'), listed_at
FROM topics;

-- The inactive follows that their users have been told of.
CREATE TABLE refusals_told (subscription_id INTEGER PRIMARY KEY REFERENCES topics ON DELETE CASCADE);

-- What became of a decision for one reader. A digest holds no words of its own: its contents are these rows.
CREATE TABLE digest_items (
    subscription_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    digest_id INTEGER,  -- NULL while it still waits, behind the cursor
    shown INTEGER NOT NULL DEFAULT 0,  -- how that digest dealt with it
    same_as INTEGER,  -- the item whose entry told its story
    PRIMARY KEY (subscription_id, item_id)
) WITHOUT ROWID;
INSERT INTO digest_items
SELECT topic_id, item_id, digest_id, iif(digest_id = 0 AND shown IN (2, 3), 7, shown), entry_item_id  -- 7: never asked
FROM decisions LEFT JOIN merges USING (topic_id, item_id);
CREATE INDEX digest_items_item ON digest_items (item_id);
CREATE INDEX digest_items_digest ON digest_items (digest_id, subscription_id);

DROP TRIGGER decisions_fall_due;
DROP TRIGGER digests_withdrawn;
DROP TRIGGER topics_leave_outbox;
DROP TABLE merges;
DROP INDEX decisions_digest;
ALTER TABLE decisions DROP COLUMN digest_id;
ALTER TABLE decisions DROP COLUMN shown;

-- A vote's `topic_id` is its voter's subscription. A follower's vote also teaches the topic that it was cast on.
ALTER TABLE votes ADD COLUMN followed_id INTEGER REFERENCES topics ON DELETE SET NULL;
CREATE INDEX votes_followed ON votes (followed_id) WHERE followed_id IS NOT NULL;

CREATE TRIGGER votes_leave_followed AFTER DELETE ON votes WHEN old.followed_id IS NOT NULL
BEGIN
    UPDATE meta SET value = value + 1 WHERE key = 'revision';
    UPDATE topics SET revision = (SELECT value FROM meta WHERE key = 'revision') WHERE id = old.followed_id;
END;

-- A topic's decisions as each of its readers has them. 0 is Shown.WAITING, and 8 is Shown.NOT_READING.
CREATE VIEW matches AS
SELECT s.id AS subscription_id, d.*, e.digest_id, e.same_as, v.relevant,
    coalesce(e.shown, iif(s.state = 'running' AND d.item_id > s.cursor, 0, 8)) AS shown
FROM subscriptions s JOIN decisions d ON d.topic_id = s.topic_id
LEFT JOIN digest_items e ON e.subscription_id = s.id AND e.item_id = d.item_id
LEFT JOIN votes v ON v.topic_id = s.id AND v.item_id = d.item_id;

-- What a topic was set to, from when on. Items up to `after_item` had come before.
CREATE TABLE topic_versions (
    id INTEGER PRIMARY KEY,
    topic_id INTEGER NOT NULL REFERENCES topics ON DELETE CASCADE,
    since REAL NOT NULL,
    after_item INTEGER NOT NULL,
    query TEXT NOT NULL,
    always TEXT,
    language TEXT NOT NULL,
    sources TEXT,  -- ids, as JSON; NULL for all
    left_out TEXT NOT NULL,  -- likewise: the owner's sources that a follower may not see
    paused INTEGER NOT NULL,
    followers TEXT NOT NULL  -- user ids, as JSON: those who could read this query
);
CREATE INDEX topic_versions_topic ON topic_versions (topic_id);

ALTER TABLE items ADD COLUMN edited_at REAL;

-- Where each digest was to go, and whether it got there. It outlasts the message in the outbox.
CREATE TABLE deliveries (
    digest_id INTEGER NOT NULL REFERENCES digests ON DELETE CASCADE,
    channel TEXT NOT NULL,  -- as in the outbox
    subscription_ids TEXT,  -- those that the message covers, as JSON; NULL for all
    state TEXT NOT NULL,  -- queued, delivered, unanswered, failed, unsubscribed or cancelled
    at REAL NOT NULL,
    PRIMARY KEY (digest_id, channel)
) WITHOUT ROWID;
INSERT INTO deliveries
SELECT digest_id, channel, NULL, iif(next_try IS NOT NULL, 'queued', iif(fault = 'unanswered', fault, 'failed')), created_at
FROM outbox WHERE digest_id IS NOT NULL;
INSERT OR IGNORE INTO deliveries
SELECT id, 'email', NULL, iif(since <= created_at, 'unsubscribed', 'delivered'), created_at
FROM digests LEFT JOIN unsubscribed USING (user_id);

CREATE TRIGGER deliveries_follow_outbox AFTER UPDATE OF next_try ON outbox
BEGIN
    UPDATE deliveries SET state = iif(new.next_try IS NOT NULL, 'queued', iif(new.fault = 'unanswered', new.fault, 'failed'))
    WHERE digest_id = new.digest_id AND channel = new.channel;
END;

CREATE TRIGGER deliveries_cancelled AFTER DELETE ON outbox
BEGIN
    UPDATE deliveries SET state = 'cancelled' WHERE digest_id = old.digest_id AND channel = old.channel AND state = 'queued';
END;

-- Copies that were withheld while a mail was on its way (6 is Shown.REPEAT) wait again if it never arrives.
CREATE TRIGGER deliveries_release_copies AFTER UPDATE OF state ON deliveries
WHEN new.channel = 'email' AND old.state = 'queued' AND new.state IN ('failed', 'cancelled')
BEGIN
    UPDATE digest_items SET digest_id = NULL, shown = 0, same_as = NULL WHERE shown = 6
    AND subscription_id IN (SELECT topics.id FROM digests JOIN topics USING (user_id) WHERE digests.id = new.digest_id)
    AND same_as IN (SELECT item_id FROM digest_items WHERE digest_id = new.digest_id);
    UPDATE due_times SET due_at = 0 WHERE schedule = 'instant'
    AND topic_id IN (SELECT topics.id FROM digests JOIN topics USING (user_id) WHERE digests.id = new.digest_id);
END;

-- A digest that goes while its mail is in the outbox was never read, so its items wait for the next one.
CREATE TRIGGER digests_withdrawn BEFORE DELETE ON digests
WHEN EXISTS (SELECT 1 FROM outbox WHERE digest_id = old.id AND channel = 'email')
BEGIN
    UPDATE deliveries SET state = 'cancelled' WHERE digest_id = old.id;
    UPDATE digest_items SET digest_id = NULL, shown = 0, same_as = NULL WHERE digest_id = old.id;
    UPDATE due_times SET due_at = 0
    WHERE schedule = 'instant' AND topic_id IN (SELECT id FROM topics WHERE user_id = old.user_id);
END;

-- A forgotten topic's words must leave the outbox, whoever they were meant for.
CREATE TRIGGER topics_leave_outbox BEFORE DELETE ON topics
BEGIN
    DELETE FROM digests WHERE id IN (SELECT digest_id FROM outbox WHERE channel = 'email') AND EXISTS (
        SELECT 1 FROM digest_items WHERE digest_id = digests.id
        AND subscription_id IN (SELECT id FROM subscriptions WHERE id = old.id OR topic_id = old.id)
    );
    DELETE FROM outbox WHERE EXISTS (
        SELECT 1 FROM digest_items WHERE digest_id = outbox.digest_id
        AND subscription_id IN (SELECT id FROM subscriptions WHERE id = old.id OR topic_id = old.id)
    );
END;

-- A due time belongs to a subscription. Intake looks only at the instant ones that are not due yet.
CREATE INDEX due_times_instant ON due_times (topic_id) WHERE schedule = 'instant' AND due_at IS NOT 0;

ALTER TABLE due_times ADD COLUMN served_at REAL;  -- when a slot of its schedule was last served
UPDATE due_times SET served_at = (SELECT max(slot) FROM topics JOIN digests USING (user_id) WHERE topics.id = topic_id);

-- After a restore, ids are given out a second time. A link carries the random stamps of the rows that it names, so it
-- never comes to mean another. Rows from format 1 have the stamp 0, as the links that were mailed then do.
ALTER TABLE users ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE topics ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE digests ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER users_stamped AFTER INSERT ON users
BEGIN
    UPDATE users SET stamp = 1 + (random() & 0xFFFFFFFF) WHERE id = new.id;
END;

CREATE TRIGGER topics_stamped AFTER INSERT ON topics
BEGIN
    UPDATE topics SET stamp = 1 + (random() & 0xFFFFFFFF) WHERE id = new.id;
END;
