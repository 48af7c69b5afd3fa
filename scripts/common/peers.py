"""The methods that an analyst would use instead."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

SVM_GRID = {"C": [1, 10, 100, 1000, 10000], "gamma": [0.0002, 0.001, 0.005, 0.02]}


def peer_scores(X, y, held, truth):
    """Overall accuracy of what an analyst would use instead, on at most 250 labels a class."""
    rng = np.random.default_rng(0)
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == id_))[:250] for id_ in np.unique(y)])
    peers = {
        "SVM": SVC(C=100, gamma=0.4 / X.shape[1]),
        "forest": RandomForestClassifier(100, random_state=0, n_jobs=-1),
        "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
    }
    fitted = {
        name: make_pipeline(StandardScaler(), peer).fit(X[rows], y[rows])
        for name, peer in peers.items()
    }
    return {name: 100 * peer.score(held, truth) for name, peer in fitted.items()}


def svm_on_features(scene, model, labels, test):
    X, held = (scene.features(model, part) for part in (labels, test))
    rows = np.random.default_rng(0).permutation(len(X))[:2000]
    return tuned_svm(X[rows], labels[labels > 0][rows], standardise=False).score(
        held, test[test > 0]
    )


def tuned_svm(X, y, standardise=True):
    """scikit-learn's SVC after a 20-point, 3-fold grid search.

    Features that are already weighted are only scaled as a whole, to the spread of 200 bands.
    """
    factor = np.sqrt(200 / X.var(axis=0).sum())
    scaler = StandardScaler() if standardise else FunctionTransformer(lambda Z: Z * factor)
    return make_pipeline(scaler, GridSearchCV(SVC(), SVM_GRID, cv=3)).fit(X, y)
