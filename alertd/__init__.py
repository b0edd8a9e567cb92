"""Self-hosted alerts on feeds and mail that learn from your votes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from alertd.base.errors import AlertdError, ConfigError, QueryError, UsageError
from alertd.domain.item import Item

if TYPE_CHECKING:
    from alertd.app.alertd import Alertd
    from alertd.domain.decision import Decision
    from alertd.query.matcher import Matcher

__all__ = ["Alertd", "AlertdError", "ConfigError", "Decision", "Item", "Matcher", "QueryError", "UsageError"]

# Loaded on first use, so that a quick command does not pay for NumPy.
_HOMES = {"Alertd": "alertd.app.alertd", "Decision": "alertd.domain.decision", "Matcher": "alertd.query.matcher"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'alertd' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
