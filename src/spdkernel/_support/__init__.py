"""What every topic needs: checks of arguments, threads, estimator conventions and pickling."""
