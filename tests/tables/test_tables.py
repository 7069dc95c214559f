import csv
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glimpsekit.errors import InputError
from glimpsekit.tables import read_table, table_writer, write_table
from glimpsekit.tables.formulas import escape, unescape


@pytest.fixture
def table_of(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode())
        return read_table(path, **options)

    return read


@pytest.mark.parametrize("required", [(), ("snr_db",)])
@pytest.mark.parametrize(
    "text",
    [
        "who,snr_db,ok\nA,-2.5,1\nB,3,0\n",
        "\ufeffwho,snr_db,ok\r\nA,-2.5,1\r\nB,3,0",
        "who,snr_db,ok\rA,-2.5,1\rB,3,0\r",
        "who;snr_db;ok\nA;-2,5;1\nB;3,0;0\n",
        "who\tsnr_db\tok\nA\t-2.5\t1\nB\t3\t0\n",
        'WHO , SNR (dB) , OK\n "A", \u22122.5 ,1\n\n  \n,,\nB, +3.0,0\n',
        "Results, March\n\nwho,snr_db,ok\nA,-2.5,1\nB,3,0\n",
        "Results;;\n;;\nwho;snr_db;ok\nA;-2,5;1\nB;3;0\n",
        "sep=;\nwho;snr_db;ok\nA;-2,5;1\nB;3;0\n",
        ",who,snr_db,ok\n0,A,-2.5,1\n1,B,3,0\n",
        "who,snr_db,ok,\nA,-2.5,1,\nB,3,0,\n",
        "who,snr_db,ok,note\nA,-2.5,1\nB,3,0,a;b;c;d;e;f\n",
    ],
)
def test_reads_tables_as_spreadsheets_save_them(table_of, text, required):
    table = table_of(text, required=required)
    assert table.text("who") == ["A", "B"]
    assert table.numbers("snr_db").tolist() == [-2.5, 3.0]


def test_one_column_is_not_split_at_a_semicolon(table_of):
    assert table_of("file\na;b.wav\nc.wav\nd.wav\n").text("file") == ["a;b.wav", "c.wav", "d.wav"]


def test_spellings_of_one_label_are_one_group(table_of, caplog):
    table = table_of("who,x\nZo\u00eb,1\nzoe\u0308 ,2\nZoe,3\nZO\u00cb.,4\n")
    assert table.labels("who").tolist() == ["Zo\u00eb", "Zo\u00eb", "Zoe", "Zo\u00eb"]
    assert "'ZO\u00cb.' as 'Zo\u00eb'" in caplog.text


def test_missing_numbers_are_nan(table_of):
    assert np.isnan(table_of("a,b\n1,\n2,NA\n3,n/a\n").numbers("b")).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,c\n1,2\n", "no column 'b'.*'a', 'c'"),
        ("a,b,b\n1,2,3\n", "2 columns named"),
        ("a,b\n1,2\n1,about 3\n", "line 3: b is 'about 3'"),
        ("a,b\n1,1_2\n", "line 2: b is '1_2'"),
        ('a,b\n1,"1,234"\n', "decimals or thousands"),
        ("a;b\n1;1,5\n2;1.200\n", "decimals or thousands"),
        ("a,b\n1,2\n1,2,5\n3,4\n", "line 3 has 3 cells"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4 is a row of totals"),
    ],
)
def test_ambiguity_is_refused_by_name(table_of, text, message):
    with pytest.raises(InputError, match=message):
        table_of(text, required=["b"]).numbers("b")


def test_missing_and_binary_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="give the path"):
        read_table(tmp_path / "absent.csv")
    (tmp_path / "sheet.csv").write_bytes(b"PK\x03\x04\xff\xfe")
    with pytest.raises(InputError, match="UTF-8"):
        read_table(tmp_path / "sheet.csv")


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.jsonl"])
def test_text_and_numbers_come_back(tmp_path, name):
    texts = ["=1+1", "'=x", "'tis", "-6", "a;@b", 'say "hi",\nthen', "口"]
    records = [{"text": text, "value": np.float32(-i)} for i, text in enumerate(texts)]
    write_table(tmp_path / name, [*records, {"text": "last", "late": math.nan}])
    table = read_table(tmp_path / name)
    assert table.text("text") == [*texts, "last"]
    np.testing.assert_array_equal(table.numbers("value"), [0, -1, -2, -3, -4, -5, -6, np.nan])
    assert table.records()[-1] == {"text": "last", "value": "", "late": ""}


def test_no_cell_starts_a_formula(tmp_path):
    write_table(tmp_path / "t.csv", [{"=a": "=SUM(A1)", "b": "+x;=y", "c": -3}])
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [["'=a", "b", "c"], ["'=SUM(A1)", "'+x;'=y", "-3"]]


def test_json_lines_are_strict_json(tmp_path):
    write_table(tmp_path / "t.jsonl", [{"a": math.nan, "b": math.inf, "c": np.int64(2)}])
    assert json.loads((tmp_path / "t.jsonl").read_bytes()) == {"a": None, "b": "inf", "c": 2}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("'=+-@;\t\n a1", max_size=8))
def test_escaping_is_undone(text):
    assert unescape(escape(text)) == text


def test_a_failed_write_keeps_the_old_table(tmp_path):
    write_table(tmp_path / "t.csv", [{"a": 1}])
    with pytest.raises(KeyError), table_writer(tmp_path / "t.csv", ["a"]) as write:
        write({"a": 2})
        write({"b": 3})
    assert read_table(tmp_path / "t.csv").text("a") == ["1"]
    assert len(list(tmp_path.iterdir())) == 1
