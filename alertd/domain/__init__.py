"""The plain values that every layer speaks of: items, decisions and schedules."""
