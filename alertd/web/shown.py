"""Reads the values that a form showed when it was opened, so that only what the reader changed is saved."""

import json
from typing import Any

from flask import abort, request


def posted_shown() -> dict[str, Any]:
    """Returns the JSON of the posted form's hidden field `shown`."""
    try:
        shown = json.loads(request.form.get("shown") or "{}")
    except (ValueError, RecursionError):
        abort(400)
    return shown if isinstance(shown, dict) else abort(400)
