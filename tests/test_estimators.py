import io

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import clusterdeck as cd
from clusterdeck.engine.explanation.naming import Naming
from tests.engine.analyses import people

FIRST, FRESH = people(150), people(40, seed=1)


def test_it_passes_the_checks_of_scikit_learn():
    outcomes = check_estimator(cd.Clusterer(k=3), on_skip=None, on_fail=None)
    failed = {o["check_name"]: o["exception"] for o in outcomes if o["status"] == "failed"}
    assert len(outcomes) > 40
    assert failed == {}


def test_it_gives_the_labels_and_distances_of_a_run():
    data = cd.load(FIRST, scale="robust")
    result, model = data.run("kmeans", k=3), cd.Clusterer("kmeans", k=3, scale="robust")
    assert (model.fit_predict(FIRST) == result.labels).all()
    expected = cdist(data.transform(FRESH), result.outcome.centers)
    table = model.set_output(transform="pandas").transform(FRESH.iloc[:, ::-1])
    assert list(table) == ["distance_0", "distance_1", "distance_2"]
    assert np.allclose(table, expected)
    with pytest.warns(UserWarning, match="feature names"):
        assert (model.predict(FRESH.to_numpy()) == expected.argmin(axis=1)).all()
    assert model.fits_none(FRESH.assign(age=99)).all()


def test_a_search_over_a_pipeline_finds_k_and_survives_joblib():
    columns = (StandardScaler(), ["age", "spend", "visits"]), (OneHotEncoder(), ["app"])
    pipeline = make_pipeline(make_column_transformer(*columns), cd.Clusterer(scale="none"))
    search = GridSearchCV(pipeline, {"clusterer__k": [2, 3, 8]}, cv=2, error_score="raise")
    joblib.dump(search.fit(FIRST), stream := io.BytesIO())
    assert search.best_params_ == {"clusterer__k": 3}
    stream.seek(0)
    assert (joblib.load(stream).predict(FRESH) == search.predict(FRESH)).all()


def test_a_row_that_is_left_out_is_noise():
    gaps = FIRST.assign(age=FIRST["age"].mask(FIRST.index < 5))
    model = cd.Clusterer(k=3, impute="drop").fit(gaps)
    assert ((model.labels_ < 0) == gaps["age"].isna()).all()
    assert (model.predict(gaps) == model.labels_).all()


def test_a_saved_analysis_keeps_its_groups_through_any_fit(tmp_path):
    analysis = cd.Analysis(cd.load(FIRST).run("gmm", k=3), naming=Naming.of(merge=[1, 2]))
    analysis.save(tmp_path / "a.cdeck")
    expected = analysis.assign(FRESH).labels
    for model in cd.SavedClusterer(tmp_path / "a.cdeck"), cd.SavedClusterer(analysis):
        assert (make_pipeline(model).predict(FRESH) == expected).all()
        assert (clone(model).fit_predict(FRESH) == expected).all()
        pipeline = make_pipeline(clone(model), LogisticRegression()).set_output(transform="pandas")
        assert pipeline.fit(FIRST, analysis.labels).score(FRESH, expected) > 0.95
        assert isinstance(pipeline[0].transform(FRESH), pd.DataFrame)
