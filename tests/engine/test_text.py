import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import clusterdeck as cd
from clusterdeck.engine.features import prepared
from clusterdeck.engine.features.words import top_words
from tests.engine.loading import features, loaded, refused, roles, values

RANDOM = np.random.default_rng(0)
TOPICS = [
    ["refund", "bill", "charge", "invoice", "fee"],
    ["parcel", "courier", "late", "delivery", "tracking"],
    ["login", "password", "crash", "screen", "größe"],
]
SHARED = ["please", "help", "today", "again", "order", "thanks", "week", "team"]
TOPIC = np.arange(150) % 3
NOTES = [" ".join([*RANDOM.choice(TOPICS[t], 4), *RANDOM.choice(SHARED, 3)]) for t in TOPIC]
TICKETS = pd.DataFrame({"note": NOTES, "wait": RANDOM.normal(size=150)})


def agreement(points):
    return adjusted_rand_score(TOPIC, KMeans(3, n_init=3, random_state=0).fit_predict(points))


def test_text_is_left_out_until_asked_for_or_alone():
    assert loaded(TICKETS).columns[0].note == "free text"
    assert agreement(values(TICKETS)) < 0.1
    assert agreement(values(TICKETS, text="note", ignore="wait")) == 1
    assert agreement(values(TICKETS[["note"]].assign(ticket_id=range(150)))) == 1
    with refused(prepared.NO_FEATURES, "with text"):
        values(TICKETS, ignore="wait")


def test_distances_match_scikit_learn_tf_idf_and_an_exact_svd():
    weights = TfidfVectorizer(sublinear_tf=True).fit_transform(NOTES).toarray()
    expected = normalize(weights @ np.linalg.svd(weights)[2][:14].T)
    expected /= np.sqrt(expected.var(axis=0).sum())
    found = values(TICKETS[["note"]], text_dimensions=14)
    np.testing.assert_allclose(pdist(found), pdist(expected), atol=1e-4)


@pytest.mark.parametrize("dimensions", [2, 10, 300])
def test_text_weighs_as_one_column(dimensions):
    found = features(TICKETS, text="note", text_dimensions=dimensions)
    note, wait = found.sources
    assert (note.type, note.stop) == ("text", min(dimensions, 23))
    variances = found.values.var(axis=0)
    assert variances[: note.stop].sum() == pytest.approx(variances[wait.start])


def test_new_text_may_be_one_row_unknown_or_missing():
    data = cd.load(TICKETS, text="note")
    pd.testing.assert_frame_equal(data.transform(TICKETS[7:8]), data.features[7:8])
    new = data.transform(pd.DataFrame({"note": ["zebra", None, "The REFUND!"], "wait": 0.0}))
    assert new.iloc[:, :-1].any(axis=1).tolist() == [False, False, True]


def test_names_are_compared_by_their_letters_and_kept_for_edit_distances():
    spelled = ["Jonathan", "Jonathon", "jonathan", "Elizabeth", "Elisabeth", None]
    found = features(pd.DataFrame({"name": spelled}), text="name")
    assert found.texts.tolist() == [*spelled[:-1], ""]
    gaps = np.linalg.norm(found.values[:, None] - found.values, axis=2)
    assert max(gaps[0, 1], gaps[3, 4]) < gaps[:3, 3:5].min()


@pytest.mark.parametrize("words", [["cat", "cart", "dog", "dot"], ["cat", "cart", "cat"]])
def test_a_lone_column_of_words_is_the_feature(words):
    assert features(pd.DataFrame({"word": words, "id": 1})).texts.tolist() == words


@pytest.mark.parametrize(
    "cells", [["same words"] * 3, ["!", "?!", "!"], [1, 22, 333], ["茶", "緑茶"]]
)
def test_odd_text_gives_finite_features(cells):
    found = values(pd.DataFrame({"c": cells}), text="c")
    assert np.isfinite(found).all()
    assert found.any()


def test_top_words_are_those_of_each_topic():
    data = loaded(TICKETS, text="note", pca=3)
    assert roles(data)["note"] == "feature"
    labels = np.where(np.arange(150) < 6, -1, TOPIC)
    found = top_words(data, labels, 5)
    assert found.groupby("cluster")["word"].agg(set).tolist() == list(map(set, TOPICS))
    for cluster, word, score in found.itertuples(index=False):
        has = np.array([word in note.split() for note in NOTES])
        inside = has[labels == cluster].mean()
        assert score == pytest.approx(inside * np.log(inside / has.mean()))
    assert top_words(data, RANDOM.permutation(TOPIC))["score"].max() < found["score"].min() / 2


def test_no_words_without_text_or_without_clusters():
    for data, labels in ((loaded(TICKETS), TOPIC), (loaded(TICKETS, text="note"), TOPIC * 0 - 1)):
        found = top_words(data, labels)
        assert (list(found), len(found)) == (["cluster", "word", "score"], 0)


def test_a_centre_is_restored_as_its_words():
    found = features(TICKETS, text="note")
    words = found.units.restore(found.values[TOPIC == 1].mean(axis=0))["note"][0]
    assert set(words.split(", ")) < set(TOPICS[1])
