"""Tables as people save them. Files are spelled out, or written by `csv` or by Polars."""

import csv
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whorf.kernel import BadInput
from whorf.plugins.tables import files, read_table

EDGE_HEADINGS = ["source", "target", "weight"]
CLEAN = "name,x,y\nfig,1.5,-2.25\npear,3.5,4.75\n"
VALUES = [[1.5, -2.25], [3.5, 4.75]]


@pytest.fixture
def save(tmp_path):
    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def objects(source, **options):
    table = read_table(source, **options)
    return table.numbers(table.numeric_columns()).tolist()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": '\ufeff"name"' + CLEAN[4:],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "no last line end": CLEAN.strip(),
    "quotes": '"name","x","y"\n"fig","1.5","-2.25"\n"pear","3.5","4.75"\n',
    "spaces": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Fruit\n" + CLEAN,
    "title with a comma": "Fruit, 2020\n\n" + CLEAN.replace(",", "\t"),
    "padded title": "Fruit,,\n,,\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "pandas": ",name,x,y\n0,fig,1.5,-2.25\n1,pear,3.5,4.75\n",
    "r": '"","name","x","y"\n"1","fig",1.5,-2.25\n"2","pear",3.5,4.75\n',
    "r csv2": '"";"name";"x";"y"\n"1";"fig";1,5;-2,25\n"2";"pear";3,5;4,75\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(save, form):
    table = read_table(save(FORMS[form]))
    assert table.names == ("name", "x", "y")
    assert table.text("name") == ["fig", "pear"]
    assert table.numbers(table.numeric_columns()).tolist() == VALUES


@pytest.mark.parametrize("top", ["", "x;y\n"])
def test_decimal_commas_do_not_outvote_the_semicolon(save, top):
    assert objects(save(top + "1,5;-2,25\n3,5;4,75\n")) == VALUES


@pytest.mark.parametrize("tags", ["a;b;c;d", "a|b|c|d"])
def test_marks_inside_text_are_not_separators(save, tags):
    assert objects(save(f"x,y,tags\n1,2,{tags}\n3,4,{tags}\n")) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN, 'numeric columns "x", "y". Left out, as not numbers: "name"'),
        (FORMS["padded title"], 'title above row 3: "Fruit"'),
        (FORMS["pandas"], "left out the first column"),
        ("x,y\n1,2\n\n3,4\n", "1 blank row(s), the first at row 3"),
        ("1,2\n3,4\n", "row 1 is read as data"),
        (CLEAN + "Total,5,2.5\n", 'row 4 ("Total") is read as data'),
    ],
)
def test_nothing_is_left_out_or_assumed_in_silence(save, capsys, content, said):
    objects(save(content))
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",,\n\n", "is empty"),
        ("x,y\n1,2\n3,\n", 'row 3, column "y" is empty'),
        ("Title\n\nx,y\n1,2\n\n3,NA\n", 'row 6, column "y" holds "NA"'),
        ('n,y\n"a\n\nb",2\nc,NaN\n', 'row 3, column "y" holds "NaN"'),
        ("x,y\n1,2\n3,inf\n", 'row 3, column "y" holds "inf"'),
        ("x,y\n1,2\n3,1_0\n", 'row 3, column "y" holds "1_0"'),
        ("x,y\n1,5%\n3,6%\n", 'row 2, column "y" holds "5%"'),
        ("x\ty\n1,5\t2,5\n3,5\t4,5\n", "decimal comma is read only in a file separated by semi"),
        ("x;y\n1,5;1.200\n0.5;3\n", 'row 2, column "y" holds "1.200".*thousands'),
        ("x;y\n1;1.200\n2;900\n", 'row 2, column "y" holds "1.200".*thousands'),
        ("x\n1,5\n2,5\n", "row 1 has 1 cell"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "row 3 has 2 cell.*row 1 has 3"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "row 4 has 3 cell.*row 1 has 2"),
        ("1,2\n3,4\n5,6,7\n8,9,0\n1,2,3\n", "row 2 has 2 cell.*row 3 has 3"),
        ('x,y\n1,2\n"3,4\n5,6\n', "row 3 has a stray quote"),
        ('x,y\n1,2\n\n"3"4,4\n5,6\n', "row 4 has a stray quote"),
        ("x,x\n1,2\n", 'has 2 columns "x"'),
        (",x\n3,1.5\n7,2.5\n", "first column has no heading"),
        ("x,2\n1,3\n4,5\n", "may be a header or data"),
        ("a,b\n1,a\n2,3\n4,5\n", "may be a header or data"),
        ("x y\n1 2\n", "set `separator`"),
        ("n,x\nfig,1\nJosé,2\n".encode("cp1252"), "line 3 is not UTF-8.*Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(save, content, message):
    with pytest.raises(BadInput, match=message):
        objects(save(content))


def test_a_bad_cell_is_found_far_down(save):
    path = save("x,y\n" + "1,2\n" * 50_000 + '\n"3",NA\n')
    with pytest.raises(BadInput, match='row 50003, column "y"'):
        objects(path)


def test_named_columns_are_read_whatever_the_others_hold(save):
    table = read_table(save(",X,y,z\n3,1,NA,3\n7,4,5,6\n"))
    assert table.numbers(["z", "x"]).tolist() == [[3, 1], [6, 4]]
    assert (table.heading("w", "x"), table.heading("w")) == ("x", None)
    with pytest.raises(BadInput, match='Did you mean "z"'):
        table.numbers(["zz"])


@pytest.mark.parametrize("top", ["", "Source,Target\n", "# Nodes: 5, edges: 4, by hand\n"])
def test_labels_stay_as_typed(save, top):
    edges = read_table(save(top + "007,NA\nNA,1.0\n#a,'b'\n7,007\n"), expect=EDGE_HEADINGS)
    assert edges.text(0) == ["007", "NA", "#a", "7"]
    assert edges.text(1) == ["NA", "1.0", "'b'", "007"]


@pytest.mark.parametrize(
    ("content", "sources"),
    [
        ("0,1\n1,2\n2,0\n", ["0", "1", "2"]),
        ("i,j\n0,1\n1,2\n", ["0", "1"]),
        ("ann,bob\nbob,cy\n", ["ann", "bob"]),
        ("ann,bob,0.5\ncy,dee,2\n", ["ann", "cy"]),
        ("who,whom,calls\ncy,dee,2\n", ["cy"]),
    ],
)
def test_an_edge_list_keeps_its_first_edge_but_not_its_header(save, content, sources):
    assert read_table(save(content), expect=EDGE_HEADINGS).text(0) == sources


def test_an_accent_is_the_same_however_it_was_stored(save):
    edges = read_table(save("Jos\u00e9,ann\nJose\u0301,bob\n"), header=False)
    assert edges.text(0) == ["Jos\u00e9"] * 2


def test_the_user_settles_an_ambiguous_file(save):
    path = save("ann bob\ncy dee\n")
    with pytest.raises(BadInput, match="Set `header`"):
        read_table(path, separator=" ")
    assert read_table(path, separator=" ", header=False).text(1) == ["bob", "dee"]
    assert read_table(path, separator=" ", header=True).text("bob") == ["dee"]


def test_an_edge_needs_two_labels(save):
    with pytest.raises(BadInput, match='row 3, column "target" is empty'):
        read_table(save("source,target\na,b\nc,\n"), expect=EDGE_HEADINGS).text(1)
    with pytest.raises(BadInput, match=r"needs 2 columns.*set `separator`"):
        read_table(save("a b\nc d\n"), header=False).text(1)


def test_a_state_has_empty_cells_and_guarded_text(save):
    path = save("agent,table,object,word,value\n0,age,,,3\n0,lexicon,2,'=a,-1\n1,lexicon,2,'t,1\n")
    state = read_table(path, header=True)
    assert state.text("word", empty=True, guarded=True) == ["", "=a", "'t"]
    assert state.text("word", empty=True) == ["", "'=a", "'t"]
    np.testing.assert_array_equal(state.numbers(["object"], empty=True), [[np.nan], [2], [2]])


def test_parquet_keeps_whole_numbers_nulls_and_apostrophes(tmp_path):
    path = tmp_path / "state [1].parquet"
    pl.DataFrame({"object": [None, 2**60 + 1], "word": ["'=a", None]}).write_parquet(path)
    state = read_table(path)
    assert state.text("object", empty=True) == ["", str(2**60 + 1)]
    assert state.text("word", empty=True, guarded=True) == ["'=a", ""]


@pytest.mark.parametrize("writer", ["write_csv", "write_parquet"])
def test_floats_come_back_bit_for_bit(tmp_path, writer):
    values = np.frombuffer(np.random.default_rng(1).bytes(8 * 5000))
    values = np.append(values[np.isfinite(values)], [0.1 + 0.2, 5e-324, -0.0])
    path = tmp_path / writer.replace("_", ".")
    getattr(pl.DataFrame({"agent": 0, "value": values}), writer)(path)
    assert read_table(path).numbers(["value"]).tobytes() == values.tobytes()


LABELS = st.text("a0é,;\t|\"'#\\\n ", min_size=1, max_size=6).filter(lambda s: s == s.strip())


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path_factory, edges, separator):
    path = tmp_path_factory.mktemp("edges") / "t.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("source", "target"), *edges])
    table = read_table(path, expect=EDGE_HEADINGS)
    assert list(zip(table.text("source"), table.text("target"), strict=True)) == edges


@pytest.mark.parametrize("name", ["my données.csv", "t[1].csv", "t*.csv", "t?.csv", "o'b.csv"])
def test_a_file_name_is_not_a_pattern(save, name):
    save("x,y\n9,9\n", "t1.csv")
    assert objects(save(CLEAN, name)) == VALUES


def test_what_is_not_a_table_file_is_refused(save, tmp_path):
    for source, message in [
        (tmp_path / "gone.csv", "not found"),
        (tmp_path, "not a file"),
        (save(CLEAN).as_uri(), "is a URL"),
        (save(b"PK", "t.xlsx"), "workbook"),
        (save(CLEAN, "t.parquet"), "t.parquet cannot be read"),
    ]:
        with pytest.raises(BadInput, match=message):
            read_table(source)


def test_duckdb_can_open_no_other_file_and_load_nothing(save):
    path = save(CLEAN)
    with pytest.raises(BadInput, match="Permission"), files._duckdb(path) as (db, _):
        db.execute("FROM read_csv(?)", [str(path)])
    with files._duckdb(path) as (db, _):
        query = "SELECT DISTINCT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_ext%'"
        assert db.execute(query).fetchall() == [("false",)]


def test_a_table_past_a_limit_is_refused(save):
    with pytest.raises(BadInput, match="50,000,000 cells at most"):
        read_table(save("1,2\n" * 10_000 + "," * 10_000 + "\n"))
    with (path := save("")).open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(BadInput, match="250,000,000 at most"):
        read_table(path)


COLUMNS = {"name": ["fig", "pear"], "x": [1.5, 3.5], "ripe": [True, False], "y": [-2.25, 4.75]}


@pytest.mark.parametrize("frame", [COLUMNS, pl.DataFrame(COLUMNS), np.array(VALUES), VALUES])
def test_each_kind_of_frame_gives_the_same_numbers(frame):
    assert objects(frame) == VALUES


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.DataFrame({"x": [1, None]}), r'row 1 \(counting from 0\), column "x" is empty'),
        ({"x": [1.0, float("nan")]}, 'row 1 .*column "x" is empty'),
        (np.array([[1, 2], [3, np.inf]]), 'row 1 .*column "2" holds "inf"'),
        (np.ma.masked_equal([[1, 2], [3, 4]], 4), 'row 1 .*column "2" is empty'),
        ({"x": [1, 2], "y": [1]}, "different lengths"),
        ({"x": 1}, "must be a list"),
        ({"x": ["a"]}, "no column of numbers"),
        ({}, "no rows"),
        (np.zeros(3), "2-D array"),
        ([[1, 2], [3]], "rows of one length"),
    ],
)
def test_a_bad_frame_gets_its_place_and_cause(frame, message):
    with pytest.raises(BadInput, match=message):
        objects(frame)


def test_duckdb_is_loaded_only_for_a_file():
    code = (
        "import sys; from whorf.plugins.tables import read_table; read_table({'x': [1]});"
        "sys.exit('duckdb' in sys.modules or 'pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_whole_number_is_the_same_label_in_a_column_of_floats():
    columns = {"a": [1, 2], "b": [2.0, 0.5], "c": ["2.0", "x"]}
    pl.DataFrame(columns).write_parquet("edges.parquet")
    for source in columns, pl.DataFrame(columns), "edges.parquet":
        table = read_table(source)
        assert list(map(table.text, "abc")) == [["1", "2"], ["2", "0.5"], ["2.0", "x"]]
