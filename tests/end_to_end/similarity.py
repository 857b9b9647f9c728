"""SSIM, straight from its definition."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def ssim(a, b):
    """The mean over every 11×11 Gaussian window that fits in two 8-bit pictures."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    bell = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    window = np.outer(bell, bell) / bell.sum() ** 2

    def mean(values):
        return np.einsum("yxij,ij->yx", sliding_window_view(values, window.shape), window)

    mean_a, mean_b = mean(a), mean(b)
    variances = mean(a * a) - mean_a**2 + mean(b * b) - mean_b**2
    covariance = mean(a * b) - mean_a * mean_b
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    luminance = (2 * mean_a * mean_b + c1) / (mean_a**2 + mean_b**2 + c1)
    return np.mean(luminance * (2 * covariance + c2) / (variances + c2))
