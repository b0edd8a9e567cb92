"""Reads IMAP mailboxes, mail and newsletters."""
