"""Shift the labels of some rows by slicing, as a wrong join of two files would."""

import numpy as np
import scipy.sparse as sp


def planted(X, Y, start, stop, by, fate):
    X, Y, k = X.toarray() if sp.issparse(X) else X.copy(), Y.copy(), abs(by)
    kept, lost = (
        (Y[start:stop, k:], Y[start:stop, :k]) if by < 0 else (Y[start:stop, :-k], Y[start:stop, -k:])
    )
    if fate == "spilled":
        X[start:stop, slice(-k, None) if by < 0 else slice(k)] = lost
    filler = lost if fate == "wrapped" else 0 * lost
    Y[start:stop] = np.hstack([kept, filler] if by < 0 else [filler, kept])
    return X, Y


def is_close(found, start, stop, by, rows=3):
    return found.by == by and abs(found.start - start) <= rows and abs(found.stop - stop) <= rows
