"""Kernel means of distributions. The kernels themselves are in `spdkernel.kernels`."""
