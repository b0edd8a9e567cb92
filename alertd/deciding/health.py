"""Says what keeps topics from learning in full, for `status` and the site. It loads no heavy library."""

from collections.abc import Iterable

from alertd.deciding.sentence_models import SentenceModels
from alertd.store import learning_failures
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace


def fit_problems(workspace: Workspace, topics: Iterable[Topic]) -> dict[int, str]:
    """Returns what failed, by the id of each of these topics that has fallen back on its last model or its query."""
    failures = learning_failures.of_fits(workspace.db)
    return {topic.id: failures[topic.id] for topic in topics if topic.id in failures and topic.mode == "learn"}


def sentence_model_problem(workspace: Workspace, topics: Iterable[Topic]) -> str | None:
    """Returns why these topics learn from words alone, although a sentence model is meant for them."""
    models = SentenceModels(workspace)
    wanted = {models.configured(language) for language in {topic.language for topic in topics}}
    return next(filter(None, map(models.failure, wanted)), None)
