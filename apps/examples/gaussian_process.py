"""Fits a Gaussian process to noisy samples of a sine, and predicts between them."""

import numpy as np

import orrery
from orrery import linalg

n, noise = 1000, 0.1
x, t = np.linspace(0, 10, n), np.linspace(0.05, 9.95, 100)
y = np.sin(x) + noise * np.random.default_rng(1).standard_normal(n)

with orrery.Runtime() as rt:
    K = orrery.fromfunction(rt, lambda i, j: np.exp(-((x[i] - x[j]) ** 2) / 2) + noise**2 * (i == j), (n, n))
    cross = orrery.fromfunction(rt, lambda i, j: np.exp(-((x[i] - t[j]) ** 2) / 2), (n, len(t)))
    L = linalg.cholesky(K)
    V, z = linalg.solve_triangular(L, cross, lower=True), linalg.solve_triangular(L, y, lower=True)
    error = np.sqrt(np.mean((V.T @ z - np.sin(t)) ** 2))
    spread = np.sqrt(1 - linalg.norm(V) ** 2 / len(t))
    likelihood = -(z @ z + n * np.log(2 * np.pi)) / 2 - linalg.slogdet(L).logabsdet
    if rt.rank == 0:
        print(f"log likelihood {likelihood:.5g}, error {error:.2g} +- {spread:.2g}")
