import pytest

from helpers import write
from skillmerge.errors import SkillmergeError
from skillmerge.registry.records import read_records

COLUMNS = {"request": ("prompt",), "expected": (), "surface": ()}


def read(tmp_path, content):
    return read_records(write(tmp_path, {"f": content}) / "f", COLUMNS, optional=("surface",))


@pytest.mark.parametrize(
    "content",
    [
        'request,expected\n"a, b",x\nc,y\n',
        "\ufeffRequest;EXPECTED\r\na, b;x\r\n;\r\n\r\nc;y",
        "Routing requests, March\n\nnote\tPrompt\texpected\n1\ta, b\tx\n2\tc\ty\n",
        '```csv\nrequest,expected\n"a, b",x\nc,y\n```\n',
        '# March\n{"request": "a, b", "expected": "x"}\n// April\n{"request":"c","expected":"y"}',
        'sep=,\nexpected, request,,\nx, "a, b",,\nexpected, request,,\ny, c,,\n',
        '{"request": "a, b", "expected": "x"}\r\n\r\n{"Prompt": "c", "Expected": "y", "n": 1}',
        '[\n {"request": "a, b",\n  "expected": "x"},\n {"request": "c", "expected": "y"}\n]\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    assert [record.values for record in read(tmp_path, content)] == [
        {"request": "a, b", "expected": "x"},
        {"request": "c", "expected": "y"},
    ]


def test_lines_count_blank_rows_and_cells_that_span_lines(tmp_path):
    records = read(tmp_path, 'request,expected\n\n"a\nb",x\nc,y\n')
    assert [record.line for record in records] == [3, 5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("request,expected\na, b,x\n", "Line 2 has more cells than the header"),
        ('request,expected\n"a,x\nb,y\n', "Invalid CSV in the row at line 2"),
        ("request,label\na,x\n", "No column is named 'expected'"),
        ("request,expected,expected\na,x,y\n", "Two columns are named 'expected'"),
        ('{"request": "a", "expected": "x"}\n{"request": "b"}', "Line 2 has no 'expected'"),
        ('{"request": "a", "expected": "x"}\n{"request": "b', "Invalid JSON in the row at line 2"),
        ('[{"request": "a", "expected": "x"},', "cut short"),
        ('["a"]', "Line 1 is not a JSON object"),
        ('{"request": ' + "[" * 100_000, "too deep"),
        ("request,expected\ncafé,x".encode("cp1252"), "Line 2 is not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, cause):
    with pytest.raises(SkillmergeError, match=cause):
        read(tmp_path, content)
