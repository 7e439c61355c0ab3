"""The main job in Numba: a parallel loop over queries, with a polynomial 3 x 3 exponential."""

import math

import numba
import numpy as np

TAYLOR = tuple(1 / math.factorial(k) for k in range(26, -1, -1))


@numba.njit(parallel=True, fastmath=True)
def _predict(Q, origin, coefficients, table):
    n, out = len(table), np.empty((len(Q), 3, 3))
    for chunk in numba.prange(-(-len(Q) // 256)):
        logs = np.empty(n)
        for row in range(256 * chunk, min(len(Q), 256 * chunk + 256)):
            x, y, z = Q[row, 0] - origin[0], Q[row, 1] - origin[1], Q[row, 2] - origin[2]
            level = -1e300
            for i in range(n):
                c = coefficients[i]
                logs[i] = (
                    x * (c[0] * x + c[1] * y + c[2] * z + c[6])
                    + y * (c[3] * y + c[4] * z + c[7])
                    + z * (c[5] * z + c[8])
                    + c[9]
                )
                level = max(level, logs[i])
            total = xx = xy = xz = yy = yz = zz = 0.0
            for i in range(n):
                w, entries = math.exp(logs[i] - level), table[i]
                total += w
                xx, xy, xz = xx + w * entries[0], xy + w * entries[1], xz + w * entries[2]
                yy, yz, zz = yy + w * entries[4], yz + w * entries[5], zz + w * entries[8]
            mean = (xx + yy + zz) / (3 * total)
            xx, yy, zz = xx / total - mean, yy / total - mean, zz / total - mean
            xy, xz, yz = xy / total, xz / total, yz / total
            alpha = xy * xy + xz * xz + yz * yz + zz * zz - xx * yy
            beta = xx * (yy * zz - yz * yz) + xy * (2 * xz * yz - xy * zz) - xz * xz * yy
            c0 = c1 = c2 = 0.0
            for term in TAYLOR:
                c0, c1, c2 = c2 * beta + term, c2 * alpha + c0, c1
            size = math.exp(mean)
            c0, c1, c2 = (c0 + c2 * alpha) * size, c1 * size, c2 * size
            out[row, 0, 0] = c0 + c1 * xx + c2 * (yy * zz - yz * yz)
            out[row, 1, 1] = c0 + c1 * yy + c2 * (xx * zz - xz * xz)
            out[row, 2, 2] = c0 + c1 * zz + c2 * (xx * yy - xy * xy)
            out[row, 0, 1] = out[row, 1, 0] = c1 * xy + c2 * (xz * yz - xy * zz)
            out[row, 0, 2] = out[row, 2, 0] = c1 * xz + c2 * (xy * yz - xz * yy)
            out[row, 1, 2] = out[row, 2, 1] = c1 * yz + c2 * (xy * xz - yz * xx)
    return out


def predictor(model, Q):
    """A call that predicts Q with the tables of a geometric reference.Regressor, d = p = 3."""
    c = model.coefficients / model.h
    if model.is_isotropic:
        quadratic = np.outer([1, 0, 0, 1, 0, 1], c[0])
    else:
        quadratic = c[[0, 1, 2, 4, 5, 8]] * np.array([1, 2, 2, 1, 2, 1])[:, None]
    coefficients = np.r_[quadratic, c[-4:-1], [c[-1] + model.amplitude]].T.copy()
    return lambda: _predict(Q, model.origin, coefficients, model.table)
