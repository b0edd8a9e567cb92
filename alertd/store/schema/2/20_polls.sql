-- A wait that a source asked for was capped when it was read. It is now capped before it is stored.
UPDATE polls SET fresh_for = 86400 WHERE fresh_for > 86400;
