"""The solvers, schemes and data that the estimators are tested with."""

from sklearn.datasets import load_iris

SOLVERS = ["sequential", "mackay"]
SCHEMES = ["ovr", "ovo"]
IRIS = load_iris(return_X_y=True)
