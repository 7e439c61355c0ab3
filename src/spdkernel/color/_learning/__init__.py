"""One Gaussian process behind judged pairs and verdicts: the data, the likelihoods and the fit."""
