"""Kernels, KPCA and the RVM. Only kpca, rvc, rvr and estimator import scikit-learn."""
