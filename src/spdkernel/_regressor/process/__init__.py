"""The Gaussian process: its prior, likelihood, solvers and posterior, and the estimator."""
