"""Diffusion tensors fitted to the small brain sample that DIPY ships."""

import numpy as np
import pytest


def brain_tensors(directions=slice(None)):
    """Tensors (10, 10, 10, 3, 3) from these of the 64 directions, and where their fit succeeded."""
    pytest.importorskip("dipy")
    from dipy.core.gradients import gradient_table
    from dipy.data import get_fnames
    from dipy.io import read_bvals_bvecs
    from dipy.io.image import load_nifti
    from dipy.reconst.dti import TensorModel

    image, *gradients = get_fnames(name="small_64D")
    signal, (b_values, b_vectors) = load_nifti(image)[0], read_bvals_bvecs(*gradients)
    used = np.append(0, np.arange(1, 65)[directions])  # The first has no diffusion weighting.
    model = TensorModel(gradient_table(b_values[used], bvecs=b_vectors[used]))
    fitted = model.fit(signal[..., used])
    return fitted.quadratic_form, fitted.evals[..., -1] > 1e-5
