import pytest

from alertd.base.errors import ConfigError
from alertd.learning.classifiers.merits import MERITS
from alertd.learning.classifiers.methods import METHODS
from alertd.learning.classifiers.ranking import RANKINGS
from alertd.learning.classifiers.searches import SEARCHES
from alertd.learning.classifiers.spec import PARAMETERS, WORD_OPTIONS, parse_classifier, parse_setup


def test_every_name_that_is_accepted_has_its_method():
    assert set(PARAMETERS) == {"auto", *METHODS}
    assert set(WORD_OPTIONS["ranking"]) == set(RANKINGS)
    assert set(WORD_OPTIONS["subset"]) == {"none", *MERITS}
    assert set(WORD_OPTIONS["search"]) == set(SEARCHES)


def test_a_setup_is_read_as_typed_and_written_in_one_way():
    setup = parse_classifier(" Linear_SVM  C = 0.30, min-count=2")
    assert str(setup) == "linear-svm c=0.3 min_count=2"
    assert parse_setup(str(setup)) == setup


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "unknown classifier"),
        ("logistik", "did you mean logistic"),
        ("knn c=1", "unknown option of knn"),
        ("knn 5", "name=value"),
        ("knn k=2.5", "whole number"),
        ("knn k=99999", "at most 1,000"),
        ("logistic c=nan", "above 0"),
        ("logistic ranking=chi", "chi-square"),
        ("logistic forms=lemmas", "not for topics"),
        ("logistic weighting=counts", "not for topics"),
        ("auto vocabulary=10", "takes no options"),
    ],
)
def test_what_a_topic_cannot_honour_is_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_classifier(text)


def test_the_config_refuses_a_wrong_classifier(open_app):
    with pytest.raises(ConfigError, match="did you mean perceptron"):
        open_app("""
            [sources.wire]
            [users.ana]
            email = "ana@example.org"
            topics.oil = { query = "oil", classifier = "preceptron" }
        """)
