"""Hands finished messages to SMTP, the Maildir or a channel."""
