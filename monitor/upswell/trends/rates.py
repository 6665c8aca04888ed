"""A count per 10,000 orders, or as a share of posts, with its 95% interval."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, gammaincinv

PER = 10_000
_TAIL = 0.025

Estimate = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]


def per_10k_orders(posts: ArrayLike, orders: ArrayLike) -> Estimate:
    """The rate and Garwood's exact Poisson interval. NaN where orders are unknown or none."""
    count, exposure = np.asarray(posts, float), np.asarray(orders, float)
    exposure = np.where(exposure > 0, exposure, np.nan)
    low = np.where(count > 0, gammaincinv(count, _TAIL), 0)
    high = gammaincinv(count + 1, 1 - _TAIL)
    return PER * count / exposure, PER * low / exposure, PER * high / exposure


def share_of_posts(posts: ArrayLike, all_posts: ArrayLike) -> Estimate:
    """The fraction and the exact interval of Clopper and Pearson."""
    count, total = np.asarray(posts, float), np.asarray(all_posts, float)
    low = np.where(count > 0, betaincinv(count, total - count + 1, _TAIL), 0)
    high = np.where(count < total, betaincinv(count + 1, total - count, 1 - _TAIL), 1)
    return count / np.where(total > 0, total, np.nan), low, high
