"""What each bundled kernel should compute, in matrix form wherever there is one.

A reference takes the arrays as they were before the kernel, and the size macros, by name. It
returns every array that the kernel writes, scratch included.
"""

import numpy as np
from scipy import linalg, ndimage, signal
from scipy.sparse import csgraph

# The scalars that the set-ups pass.
ALPHA, BETA = 1.25, 0.75
DERICHE_ALPHA = 0.75
ADI_DIFFUSION = 0.2
HEAT_DIFFUSION = 0.1
COURANT = 0.6

REFERENCES = {}


def reference(kernel, **shapes):
    """Register a reference, with the shape of each array that is not a vector."""

    def register(function):
        REFERENCES[kernel] = function, shapes
        return function

    return register


def expected(kernel, sizes, before):
    """Return the arrays that the kernel should write, flat like those in `before`."""
    function, shapes = REFERENCES[kernel]
    lengths = {**sizes, "*": -1}
    arrays = {
        name: array.astype(float).reshape([lengths[axis] for axis in shapes.get(name, "*").split()])
        for name, array in before.items()
    }
    return {name: array.ravel() for name, array in function(**arrays, **sizes).items()}


@reference("correlation", table="N M")
def correlation(table, **_):
    mean, deviation = table.mean(axis=0), table.std(axis=0)
    return {
        "table": (table - mean) / deviation,
        "mean": mean,
        "deviation": deviation,
        "R": np.corrcoef(table, rowvar=False),
    }


@reference("covariance", table="N M")
def covariance(table, **_):
    mean = table.mean(axis=0)
    return {"table": table - mean, "mean": mean, "S": np.cov(table, rowvar=False)}


@reference("2mm", A="NI NK", B="NK NJ", C="NJ NL", D="NI NL")
def two_mm(A, B, C, D, **_):
    return {"AB": A @ B, "D": ALPHA * A @ B @ C + BETA * D}


@reference("3mm", A="NI NK", B="NK NJ", C="NJ NM", D="NM NL")
def three_mm(A, B, C, D, **_):
    return {"AB": A @ B, "CD": C @ D, "G": A @ B @ C @ D}


@reference("atax", A="M N")
def atax(A, x, **_):
    return {"Ax": A @ x, "y": A.T @ A @ x}


@reference("bicg", A="N M")
def bicg(A, r, p, **_):
    return {"s": A.T @ r, "q": A @ p}


@reference("doitgen", A="NR NQ NP", X="NP NP")
def doitgen(A, X, **_):
    return {"A": A @ X, "row": A[-1, -1] @ X}


@reference("mvt", A="N N")
def mvt(A, x1, x2, y1, y2, **_):
    return {"x1": x1 + A @ y1, "x2": x2 + A.T @ y2}


@reference("gemm", A="NI NK", B="NK NJ", C="NI NJ")
def gemm(A, B, C, **_):
    return {"C": ALPHA * A @ B + BETA * C}


@reference("gemver", A="N N")
def gemver(A, x, w, y, z, **vectors):
    A = A + np.outer(vectors["u1"], vectors["v1"]) + np.outer(vectors["u2"], vectors["v2"])
    x = x + BETA * A.T @ y + z
    return {"A": A, "x": x, "w": w + ALPHA * A @ x}


@reference("gesummv", A="N N", B="N N")
def gesummv(A, B, x, **_):
    return {"Ax": A @ x, "Bx": B @ x, "y": (ALPHA * A + BETA * B) @ x}


def symmetric(A):
    return np.tril(A) + np.tril(A, -1).T


def with_lower(A, lower):
    return np.tril(lower) + np.triu(A, 1)


@reference("symm", A="M M", B="M N", C="M N")
def symm(A, B, C, **_):
    return {"C": ALPHA * symmetric(A) @ B + BETA * C}


@reference("syr2k", A="N M", B="N M", C="N N")
def syr2k(A, B, C, **_):
    return {"C": with_lower(C, ALPHA * (A @ B.T + B @ A.T) + BETA * C)}


@reference("syrk", A="N M", C="N N")
def syrk(A, C, **_):
    return {"C": with_lower(C, ALPHA * A @ A.T + BETA * C)}


@reference("trmm", A="M M", B="M N")
def trmm(A, B, M, **_):
    return {"B": ALPHA * (np.tril(A, -1) + np.eye(M)).T @ B}


@reference("cholesky", A="N N")
def cholesky(A, **_):
    return {"A": with_lower(A, np.linalg.cholesky(symmetric(A)))}


@reference("durbin")
def durbin(r, N, **_):
    def solution(order):
        return linalg.solve(linalg.toeplitz(np.r_[1, r[: order - 1]]), -r[:order])

    return {"y": solution(N), "previous": np.r_[solution(N - 1), 0]}


@reference("gramschmidt", A="N M")
def gramschmidt(A, **_):
    Q, R = np.linalg.qr(A)
    diagonal = np.diag(R)
    signs = np.sign(diagonal)  # Gram-Schmidt's diagonal is positive; Householder's need not be.
    return {"A": Q * diagonal, "Q": Q * signs, "R": signs[:, None] * R}


@reference("lu", A="N N")
def lu(A, N, **_):
    factors, pivots = linalg.lu_factor(A)
    assert np.array_equal(pivots, np.arange(N)), "the matrix needs pivoting"
    return {"A": factors}


@reference("ludcmp", A="N N")
def ludcmp(A, b, N, **_):
    factors, x = lu(A, N)["A"], linalg.solve(A, b)
    return {"A": factors, "x": x, "y": np.triu(factors) @ x}


@reference("trisolv", L="N N")
def trisolv(L, b, **_):
    return {"x": linalg.solve_triangular(L, b, lower=True)}


@reference("deriche", **{"in": "H W"})
def deriche(W, H, **arrays):
    """Convolve with the filter's impulse response, without any recursion."""
    n = np.arange(max(W, H))
    response = (1 + DERICHE_ALPHA * n) * np.exp(-DERICHE_ALPHA * n)
    response /= 2 * response.sum() - response[0]
    across, down = linalg.toeplitz(response[:W]), linalg.toeplitz(response[:H])
    rows = arrays["in"] @ across
    return {
        "out": down @ rows,
        "forward": np.tril(down) @ rows,
        "backward": np.triu(down, 1) @ rows,
    }


@reference("floyd-warshall", distance="N N")
def floyd_warshall(distance, **_):
    return {"distance": csgraph.dijkstra(distance)}


@reference("nussinov")
def nussinov(base, N, **_):
    """Choose the partner of the last base, where the kernel chooses a split."""
    letters = ["ACGU"[int(code)] for code in base]
    best = np.zeros((N + 1, N + 1))  # best[i, j] is for letters[i:j]
    for j in range(N):
        best[:, j + 1] = best[:, j]
        for k in range(j - 1):
            if letters[k] + letters[j] in {"AU", "UA", "CG", "GC"}:
                paired = best[: k + 1, k] + best[k + 1, j] + 1
                best[: k + 1, j + 1] = np.maximum(best[: k + 1, j + 1], paired)
    return {"pairs": best[:-1, 1:]}


@reference("adi", u="N N")
def adi(u, TSTEPS, N, **_):
    # The zero first and last rows hold the border still.
    change = ADI_DIFFUSION * (np.eye(N, k=-1) - 2 * np.eye(N) + np.eye(N, k=1))
    change[[0, -1]] = 0
    implicit = np.linalg.inv(np.eye(N) - change)

    def half_step(field):
        known, result = field.copy(), field.copy()
        known[1:-1] += field[1:-1] @ change.T
        result[:, 1:-1] = implicit @ known[:, 1:-1]
        return result

    for _step in range(TSTEPS):
        v = half_step(u)
        u = half_step(v.T).T

    # The scratch describes the last row solved, and its slopes have a closed form.
    angles = np.arccosh(1 + 1 / (2 * ADI_DIFFUSION)) * np.arange(N)
    slope = np.sinh(angles[:-1]) / np.sinh(angles[1:])
    offset = u[-2, :-1] - slope * u[-2, 1:]
    return {"u": u, "v": v, "slope": np.r_[slope, 0], "offset": np.r_[offset, 0]}


@reference("fdtd-2d", ex="NX *", ey="* NY", hz="NX NY")
def fdtd_2d(ex, ey, hz, source, **_):
    middle = tuple(length // 2 for length in hz.shape)
    for pulse in source:
        ex[:, 1:-1] += COURANT * np.diff(hz, axis=1)
        ey[1:-1] -= COURANT * np.diff(hz, axis=0)
        hz -= COURANT * (np.diff(ey, axis=0) - np.diff(ex, axis=1))
        hz[middle] += pulse
    return {"ex": ex, "ey": ey, "hz": hz}


def diffuse(u, rate, steps):
    """Add `rate` times the Laplacian, twice a step. At 1/points, that averages the points."""
    inside = (slice(1, -1),) * u.ndim
    for _ in range(2 * steps):
        v = u.copy()
        u[inside] += rate * ndimage.laplace(v)[inside]
    return {"u": u, "v": v}


@reference("heat-3d", u="N N N")
def heat_3d(u, TSTEPS, **_):
    return diffuse(u, HEAT_DIFFUSION, TSTEPS)


@reference("jacobi-1d")
def jacobi_1d(u, TSTEPS, **_):
    return diffuse(u, 1 / 3, TSTEPS)


@reference("jacobi-2d", u="N N")
def jacobi_2d(u, TSTEPS, **_):
    return diffuse(u, 1 / 5, TSTEPS)


@reference("seidel-2d", u="N N")
def seidel_2d(u, TSTEPS, N, **_):
    """Along a row, the dependence on the left neighbour is a first-order recursive filter."""
    for _step in range(TSTEPS):
        for i in range(1, N - 1):
            others = np.convolve(u[i - 1] + u[i + 1], np.ones(3), "valid") + u[i, 1:-1] + u[i, 2:]
            u[i, :-1] = signal.lfilter([1], [1, -1 / 9], np.r_[u[i, 0], others / 9])
    return {"u": u}
