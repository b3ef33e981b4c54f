import sqlite3

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from whorf.kernel.log.inserting import insert_columns

BITS = [1, 8, 9, 16, 33, 48, 53, 54, 63, -20, -63, "float"]
kinds = st.lists(st.sampled_from(BITS), min_size=1, max_size=9)


@given(kinds, st.sampled_from([0, 1, 5, 1300]), st.sampled_from([99, 32_766]))
def test_every_value_comes_back_exactly_whatever_its_size(kinds, count, variables):
    rng, db = np.random.default_rng(count), sqlite3.connect(":memory:")
    db.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, variables)
    columns = [
        rng.normal(size=count)
        if k == "float"
        else rng.integers(-(2**-k) * (k < 0), 2 ** abs(k), count)
        for k in kinds
    ]
    types = (f"c{at} {'REAL' if kind == 'float' else 'INTEGER'}" for at, kind in enumerate(kinds))
    db.execute(f"CREATE TABLE t (run INTEGER, step INTEGER, {', '.join(types)})")
    insert_columns(db, "t", 7, 100, columns)
    expected = zip(
        [7] * count, range(100, 100 + count), *(c.tolist() for c in columns), strict=True
    )
    assert repr(db.execute("SELECT * FROM t").fetchall()) == repr(list(expected))
    db.close()
