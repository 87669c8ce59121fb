import numpy as np
import pytest

import eigenmlp as em


def test_counts_and_text():
    report = em.accuracy_report([[0, 0, 0, 1, 1, 1]], [-0.2, 0.4, 0.5, 0.5, 0.1, 1.3])
    assert (report.accuracy, report.n_correct, report.n_wrong, report.n_samples) == (0.5, 3, 3, 6)
    assert report.correct.tolist() == [True, True, False, False, False, True]
    assert report.confusion_matrix.tolist() == [[2, 1], [2, 1]]
    assert "50% (3 of 6 right)" in str(report)
    assert report.table().splitlines()[-1].split() == ["5", "1.3", "1", "right"]


def test_many_mistakes_still_fit_a_screen():
    text = str(em.accuracy_report(np.zeros(5000), np.ones(5000)))
    assert len(text.splitlines()) < 24
    assert "4,990 more" in text


@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        ([0, 1], [0.1], "2 labels, got 1"),
        ([0.2, 0.9], [0, 1], "labels come first"),
        ([0, 1], [0, np.nan], "nan"),
        ([], [], "empty"),
        (np.eye(2), np.eye(2), r"got \(2, 2\)"),
    ],
)
def test_bad_arguments(y_true, y_pred, message):
    with pytest.raises(ValueError, match=message):
        em.accuracy_report(y_true, y_pred)
