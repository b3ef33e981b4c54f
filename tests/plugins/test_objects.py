from pathlib import Path

import attrs
import numpy as np
import polars as pl
import pytest

from whorf.kernel import BadInput
from whorf.plugins.objects import ObjectTable

VALUES = [[150.0, 0.5], [12.0, 0.25], [900.0, 0.75]]
FRUIT = "name,weight,sugar\napple,150,0.5\ncherry,12,0.25\nmelon,900,0.75\n"


def saved(text=FRUIT, name="fruit.csv"):
    Path(name).write_text(text)
    return Path(name)


def test_the_numeric_columns_are_used_and_named(capsys):
    table = ObjectTable(path=saved()).loaded()
    assert (table.values.tolist(), table.names) == (VALUES, ("weight", "sugar"))
    assert 'using the numeric columns "weight", "sugar"' in capsys.readouterr().err


@pytest.mark.parametrize("columns", [("sugar", "weight"), ("SUGAR", "Weight"), (3, 2)])
def test_columns_are_chosen_by_heading_or_place(columns):
    table = ObjectTable(path=saved(), columns=columns).loaded()
    assert table.names == ("sugar", "weight")
    assert table.values.tolist() == [row[::-1] for row in VALUES]


@pytest.mark.parametrize(
    "frame",
    [pl.read_csv(FRUIT.encode()), np.array(VALUES), dict(enumerate(zip(*VALUES, strict=True)))],
)
def test_a_frame_is_kept_as_its_values_alone(frame):
    table = ObjectTable(data=frame).loaded()
    assert table.values.tolist() == VALUES
    assert table.data is None


def test_a_loaded_table_needs_no_file():
    table = ObjectTable(path=saved()).loaded()
    table.path.unlink()
    assert table.loaded() is table


def test_another_file_or_other_columns_are_read_afresh():
    table = ObjectTable(path=saved()).loaded()
    other = attrs.evolve(table, path=saved("size\n1\n2\n", "other.csv")).loaded()
    assert (other.values.tolist(), other.names) == ([[1], [2]], ("size",))
    for each in (table, ObjectTable(data=pl.read_csv(FRUIT.encode())).loaded()):
        assert attrs.evolve(each, columns=("sugar",)).loaded().values.tolist() == [
            [0.5],
            [0.25],
            [0.75],
        ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"path": None}, "needs a table"),
        ({"data": VALUES}, "only one"),
        ({"columns": ()}, "one or more"),
        ({"columns": ("sugar", "Sugar")}, "once"),
        ({"columns": ("wieght",)}, 'Did you mean "weight"'),
        ({"columns": ("name",)}, 'row 2, column "name"'),
        ({"path": None, "values": np.array([[1.0], [np.nan]])}, "row 1"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(BadInput, match=message):
        ObjectTable(**{"path": saved()} | settings).loaded()
