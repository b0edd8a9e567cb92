-- The page that the reader had asked for, to which a link leads once it is used.
ALTER TABLE sign_ins ADD COLUMN destination TEXT NOT NULL DEFAULT '/';

-- A used link is now deleted, so that it does not count towards the limit on mails.
DELETE FROM sign_ins WHERE expires_at = 0;

-- Links and sessions end for good when their user leaves the config or gets another address.
DELETE FROM sign_ins WHERE NOT EXISTS (
    SELECT 1 FROM users WHERE id = user_id AND active AND lower(users.email) = lower(sign_ins.email)
);
CREATE TRIGGER sign_ins_end AFTER UPDATE OF email, active ON users WHEN NOT new.active OR new.email != old.email
BEGIN
    DELETE FROM sign_ins WHERE user_id = new.id;
END;
