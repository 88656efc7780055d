import numpy as np
import pytest

from pulse2rtl import InputError, TableKnn, quantise


def majority(points, labels, query, k):
    ranked = sorted(
        (int(((point - query) ** 2).sum()), label, *point)
        for point, label in zip(points, labels, strict=True)
    )
    return 2 * sum(label for _, label, *_ in ranked[:k]) > k, np.mean(
        [point for _, _, *point in ranked[:k]], axis=0
    )


@pytest.mark.parametrize("k", [1, 5, 9])
def test_ties_go_by_distance_then_class_then_features_whatever_the_row_order(k):
    rng = np.random.default_rng(k)
    points, labels, queries = (
        rng.integers(0, 8, (120, 2)),
        rng.integers(0, 2, 120),
        rng.integers(0, 12, (300, 2)),
    )
    classes, means = zip(*(majority(points, labels, query, k) for query in queries), strict=True)
    for order in (np.arange(120), rng.permutation(120)):
        model = TableKnn(k=k).fit(points[order], labels[order])
        assert np.array_equal(model.predict(queries), classes)
        assert np.array_equal(model.decision_function(queries) > 0, classes)
        assert np.allclose(model.entries_[model.nearest(queries)].mean(axis=1), means)
        assert np.array_equal(quantise(model, queries, bits=4).predict(queries), classes)


def test_k_is_5_unless_another_clearly_wins():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 4000)
    assert TableKnn().fit(rng.normal(10 * labels[:, None], 1, (4000, 2)), labels).k_ == 5
    assert TableKnn().fit(rng.normal(0.6 * labels[:, None], 1, (4000, 2)), labels).k_ > 5


def test_pruning_keeps_every_nth_entry_by_probability():
    points, labels = np.arange(400).reshape(200, 2), np.arange(200) // 100
    probability = np.random.default_rng(0).permutation(200)
    model = TableKnn(k=5, prune=4).fit(points, labels, probability)
    assert np.array_equal(model.entries_, points[probability % 4 == 0])


def test_an_even_k_is_refused():
    with pytest.raises(InputError, match="odd"):
        TableKnn(k=4).fit(np.zeros((40, 2)), np.arange(40) % 2)
