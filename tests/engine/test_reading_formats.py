import gzip
import io
import json
import zipfile
from datetime import date, datetime
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from PIL import Image

from clusterdeck.engine.features.cells import numbers_of
from clusterdeck.engine.reading import archives, documents, images, npy, parts, spade, unpack, weka
from clusterdeck.engine.reading.table import PartError
from clusterdeck.engine.reading.unpack import OTHER_FORMAT
from tests.engine import files
from tests.engine.files import cells, guessed, picture, table_of, types, xlsx, zipped
from tests.engine.loading import baskets, from_file, refused, sequences

COLUMNS = {"town": ["Köln", "Ulm", "Köln", None], "x": [1.5, None, -0.25, 4.0], "n": [3, 1, 20, 7]}
FRAME = pd.DataFrame(COLUMNS)
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
CSV = FRAME.to_csv(index=False)
ATTRIBUTES = [("town", ["Köln", "Ulm"]), ("x", "REAL"), ("n", "INTEGER")]

SAVINGS = {
    "xlsx": xlsx(Data=ROWS),
    "xlsx with a title and notes": xlsx((2, 1), Data=[["Towns"], [], *ROWS, [], ["Source: us"]]),
    "xlsx after a cover": xlsx(Empty=[], About=[["Read"], ["me"]], Data=ROWS),
    "xlsx after a hidden sheet": xlsx(hidden=["Lists"], Lists=[[1, 2], [3, 4]], Data=ROWS),
    **{f"json {o}": FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split")},
    "json table": FRAME.to_json(orient="table", index=False),
    "json of lists": json.dumps(COLUMNS),
    "json of rows": json.dumps(ROWS),
    "json under keys": json.dumps({"tags": list("abcdefg"), "result": {"n": 4, "rows": RECORDS}}),
    "json after details": json.dumps([{"page": 1}, RECORDS], indent=2),
    "json without gaps": json.dumps([{k: v for k, v in r.items() if v} for r in RECORDS]),
    "json in utf-16": json.dumps(RECORDS).encode("utf-16"),
    "json under a comment": "// Exported today\n" + json.dumps(RECORDS),
    "json with names apart": json.dumps({"headers": ROWS[0], "rows": ROWS[1:]}),
    "xlsx of whole lines": xlsx(Data=[[line] for line in CSV.splitlines()]),
    "json lines": FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "arff": arff.dumps({"relation": "r", "attributes": ATTRIBUTES, "data": ROWS[1:]}),
    "orange": "town\tx\tn\nd\tc\tc\n\t\t\n" + FRAME.to_csv(sep="\t", index=False, header=False),
    "zip": zipped({"d/": "", "d/t.csv": CSV, "__MACOSX/d/._t.csv": "x" * 999, "README": "y" * 999}),
    "gzip in zip": zipped({"t.csv.gz": gzip.compress(CSV.encode())}),
    "xlsx in zip": zipped({"t.xlsx": xlsx(Data=ROWS)}),
    "pasted": FRAME.to_csv(sep="\t", index=False, decimal=",", lineterminator="\r\n"),
    "open text": io.StringIO(CSV),
    "open bytes": io.BytesIO(FRAME.to_parquet()),
}


@pytest.mark.parametrize("content", SAVINGS.values(), ids=SAVINGS)
def test_every_format_gives_the_same_table(content):
    assert cells(table_of(content)) == COLUMNS


def test_the_cells_of_a_workbook_keep_their_types():
    rows = [
        ["zip", "code", "day", "at", "x", "note", 2024],
        ["007", 536379, date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), 1.234, "a\n\nb", 1.5],
        ["010", "C1", date(2024, 3, 2), datetime(2024, 3, 2), 20, '5" disk', 2.5],
    ]
    table = table_of(xlsx(Data=rows))
    assert cells(table) == {
        "zip": ["007", "010"],
        "code": ["536379", "C1"],
        "day": ["2024-02-01", "2024-03-02"],
        "at": ["2024-02-01 09:30:00", "2024-03-02"],
        "x": [1.234, 20],
        "note": ["a\n\nb", '5" disk'],
        "2024": [1.5, 2.5],
    }
    assert types(table)["day"] == types(table)["at"] == "date"
    assert table.notices == ()
    assert cells(table_of(xlsx(Data=rows), decimal="comma"))["x"] == [1.234, 20]


def test_old_excel_and_open_document():
    old = table_of(Path(__file__).with_name("sales.xls"))
    days = ["2024-02-01", "2024-03-02"]
    assert cells(old) == {"zip": ["007", "010"], "day": days, "amount": [1.234, 20]}
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = (f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in ((1.5, 2), (7, 4)))
    assert table_of(files.ods("".join(rows))).frame.to_numpy().tolist() == [[1.5, 2], [7, 4]]


def test_the_choice_of_a_sheet():
    book = xlsx((2, 0), First=ROWS, Lists=[["tea", "jam"], ["jam"], ["egg", "tea"]], Empty=[])
    first = table_of(book)
    assert first.guess("sheet").options == ("First", "Lists", "Empty")
    assert "Lists" in first.notices[0]
    assert guessed(first)["header"] == "3"
    assert cells(table_of(book, header=3)) == COLUMNS
    assert baskets(from_file(book, sheet="lists")) == [["jam", "tea"], ["jam"], ["egg", "tea"]]
    with refused(parts.NO_SUCH_PART, "First, Lists, Empty"):
        table_of(book, sheet="Second")
    with pytest.raises(PartError, match="empty") as caught:
        table_of(book, sheet="Empty")
    assert caught.value.guesses[0].options == first.guess("sheet").options


def test_the_choice_of_a_member():
    packed = zipped({"d/a.csv": "p,q\n1,5\n", "b.xlsx": xlsx(One=ROWS, Two=[["r", "s"], [1, 2]])})
    assert table_of(packed).guess("sheet").options == ("b.xlsx/One", "b.xlsx/Two", "d/a.csv")
    for sheet, names in {"d/a.csv": "pq", "a.csv": "pq", "b.xlsx/Two": "rs", "Two": "rs"}.items():
        assert list(table_of(packed, sheet=sheet).frame) == list(names)
    with refused(archives.LOCKED):
        table_of(zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2))
    with refused(unpack.OTHER_FORMAT):
        table_of(zipped({"word/document.xml": "<a/>"}))


def test_nested_objects_become_columns_and_lists_json():
    records = [
        {"id": 2**53 + 1, "at": {"town": "Ulm"}, "tags": ["a, b", 'c"'], "v": [0.5, 1.0]},
        {"id": 2**53, "at": None, "tags": [], "v": [2.0, 3.5]},
    ]
    out = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), out)
    for source in (json.dumps(records), out.getvalue()):
        table = table_of(source)
        assert list(table.frame) == ["id", "at.town", "tags", "v.0", "v.1"]
        assert table.frame["id"].tolist() == [2**53 + 1, 2**53]
        assert [json.loads(cell) for cell in cells(table)["tags"]] == [["a, b", 'c"'], []]
        assert (cells(table)["at.town"], cells(table)["v.1"]) == (["Ulm", None], [1, 3.5])
    frame = pd.DataFrame({"tags": [{"b", "a"}, np.array([1, 2]), None, ("c",), "d"]})
    assert cells(table_of(frame))["tags"] == ['["a","b"]', "[1,2]", None, '["c"]', '["d"]']


@pytest.mark.parametrize("last", [{}, {"n": 0.5}, {"n": "many"}, {"new": 1}, {"n": 2**70}])
def test_long_json_lines_equal_the_same_records_in_a_list(last, monkeypatch):
    monkeypatch.setattr(documents, "_SAMPLE_BYTES", 200)
    records = [{"n": n, "o": {"day": "2024-01-31"}, "tags": ["a"] * (n % 3)} for n in range(40)]
    lines = "\n".join(map(json.dumps, [*records, last]))
    assert (documents._regular_lines(lines.encode()) is None) == bool(last)
    assert cells(table_of(lines)) == cells(table_of(json.dumps([*records, last])))


def test_json_lists_of_lists():
    expected = [["a", "b"], ["c"]]
    for text in ('[["a","b"],["c"]]', '["a","b"]\n["c"]', '{"x":1,"baskets":[["a","b"],["c"]]}'):
        assert baskets(from_file(text)) == expected
    assert sequences(from_file('[[["a","b"],["c"]],[["a"]]]')) == [expected, [["a"]]]
    assert table_of("[[1.5,2],[3,4]]").bare
    two = '{"a": [{"x": 1}], "b": [{"y": 1}, {"y": 2}]}'
    assert (list(table_of(two).frame), list(table_of(two, sheet="a").frame)) == (["y"], ["x"])
    with refused(documents.BAD_JSON, "line 2"):
        table_of('{"a": 1}\n{"a": }')


def test_a_meaningful_index_is_a_column():
    named = FRAME.set_axis(pd.Index([7, 8, 9, 5], name="who"))
    for source in (named, named.to_parquet()):
        table = table_of(source)
        assert (cells(table)["who"], table.marked) == ([7, 8, 9, 5], (("who", "id"),))
    dated = table_of(FRAME.set_axis(pd.date_range("2024-01-01", periods=4)))
    assert (dated.fields[0].type, dated.from_index) == ("date", ("column 1",))
    by_name = table_of(FRAME.set_axis(list("abcd")).to_json())
    assert cells(by_name) == {"column 1": list("abcd"), **COLUMNS}
    assert list(table_of(FRAME.iloc[[3, 0, 1]]).frame) == list(COLUMNS)
    assert list(table_of(FRAME.set_index("n", drop=False)).frame) == list(COLUMNS)


ARFF = """% About
@RELATION two words
@ATTRIBUTE\t'the id'\tSTRING
@attribute n integer [0, 9]
@attribute day date "MM/dd/yyyy"
@attribute grade{1, 2, NA} % codes
@DATA
% rows
007 2.5\t"01/02/2024", NA, % first
'a, b', ?, ?, 2, {3}
"""


def test_arff_types_are_honoured():
    table = table_of(ARFF)
    assert list(types(table).values()) == ["text", "numeric", "date", "category"]
    second = pd.Timestamp("2024-01-02").value / 1000
    expected = {"the id": ["007", "a, b"], "n": [2.5, None], "day": [second, None]}
    assert (cells(table), table.marked) == ({**expected, "grade": ["NA", "2"]}, ())
    with refused(weka.BAD_ARFF, "Line 10 has a value"):
        table_of(ARFF.replace("?, 2", "?, 5"))


@pytest.mark.parametrize(
    ("pattern", "written", "meant"),
    [
        ("yyMMdd", "240103", "2024-01-03"),
        ("ddMMyyyy", "03012024", "2024-01-03"),
        ("yy-MM-dd", "24-01-03", "2024-01-03"),
        ("yyyy-dd-MM", "2024-03-01", "2024-01-03"),
        ("yyyyMMddHHmm", "202401030910", "2024-01-03 09:10"),
        ("yyyy.MM.dd 'at' hh:mm a", "2024.01.03 at 09:10 PM", "2024-01-03 21:10"),
        (
            "EEE, d MMM yyyy HH:mm:ss.SSS Z",
            "Wed, 3 Jan 2024 09:10:00.250 -0700",
            "2024-01-03 16:10:00.25",
        ),
        # A file that does not keep to its pattern is read as any other.
        ("dd/MM/yyyy", "2024-01-03", "2024-01-03"),
    ],
)
def test_arff_dates_follow_their_declared_pattern(pattern, written, meant):
    head = f'@relation r\n@attribute x real\n@attribute d date "{pattern}"\n@data\n'
    data = from_file(f'{head}1,"{written}"\n2,?\n')
    moments = numbers_of(data.cells("d"), None) * 86_400
    assert moments[0] == pytest.approx(pd.Timestamp(meant).timestamp(), abs=1e-3)
    assert np.isnan(moments[1])


@pytest.mark.parametrize(
    ("levels", "rows"),
    [
        ("{a b}", "1.5,a\n2,b"),
        ("{a,b} % or {c}", "1.5\ta\n2 b % it's 100%"),
        ("{a,b}", "1.5,a\n{0 2, 1 b}"),
        ("{a,b}", "{0 1.5} % first\n  2,b"),
        ("{a,b}", "1.5,a,{5} % heavy\n2,b {1.0E-4}"),
        ("{a,b}", "{0 1.5}, {5}\n{0 2, 1 b}"),
    ],
)
def test_arff_in_all_the_forms_that_weka_takes(levels, rows):
    head = f"@relation r\n@attribute '5\\% x' real\n@attribute c {levels}\n@data\n"
    table = table_of(head + rows)
    assert cells(table) == {"5% x": [1.5, 2], "c": ["a", "b"]}
    assert any("weights" in notice for notice in table.notices) == ("{5}" in rows)
    with refused(weka.BAD_ARFF, "Line 7 does not fit"):
        table_of(f"{head}{rows}\n3\n")


def test_sparse_arff():
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute play {no,yes}\n@data\n"
    table = table_of(head + "{1 2.5, 2 yes}\n{}\n{0 ?}\n")
    assert cells(table) == {"a": [0, 0, None], "b": [2.5, 0, 0], "play": ["yes", "no", "no"]}
    assert table.marked == (("play", "label"),)


@pytest.mark.parametrize(
    "header",
    [
        "who\tcode\tx\ty\tz\nstring\t1 2\tcontinuous\td\tc\nmeta\t\t\tclass\tignore",
        "Title\n\nwho\tcode\tx\ty\tz\ns\td\tc\td\tc\n\nm\t\t\tc\ti",
        "mS#who\tD#code\tC#x\tcD#y\tiC#z",
    ],
)
def test_orange_tables_declare_types_and_roles(header):
    content = f"{header}\nann\t1\t0.5\t0\t1\nbob\t2\t?\t1\t3\n"
    table = table_of(content)
    assert list(types(table).values()) == ["text", "category", "numeric", "category", "numeric"]
    assert dict(table.marked) == {"who": "id", "y": "label", "z": "ignored"}
    assert cells(table)["x"] == [0.5, None]
    assert cells(table_of(content, header=guessed(table)["header"])) == cells(table)


@pytest.mark.parametrize(
    ("heading", "name", "type", "role"),
    [
        ("D#y", "y", "category", None),
        ("c#y", "y", "numeric", "label"),
        ("Dc#y", "y", "category", "label"),
        ("i#y", "y", "numeric", "ignored"),
        ("wC#y", "y", "numeric", "ignored"),
        ("C#years", "C#years", "numeric", None),
        ("c#/.net", "c#/.net", "numeric", None),
    ],
)
def test_one_orange_prefix_among_plain_names(heading, name, type, role):
    table = table_of(f"x,{heading}\n0.5,1\n1.5,~\n2.5,3\n")
    assert (types(table)[name], dict(table.marked).get(name)) == (type, role)
    assert cells(table)[name][1] is None


def test_chords_are_no_orange_prefixes():
    chords = from_file("D#m,B,F\nB,C#m\nF,D#m,A,B\n", kind="baskets")
    assert baskets(chords)[0] == ["B", "D#m", "F"]


def test_a_short_table_is_preferred_to_its_longer_schema():
    assert list(table_of(FRAME[:2].to_json(orient="table", index=False)).frame) == list(FRAME)


def test_further_forms_of_spmf():
    named = from_file("@ITEM=1=size -2 4\n@ITEM=2=b\n@ITEM=-1=|\n1 -1 2 -1 -2 2 -1 -2\n1 -1 -2\n")
    assert sequences(named) == [[["size -2 4"], ["b"]], [["b"]], [["size -2 4"]]]
    in_periods = from_file("1 3 4:20:5 1 14:0\n2 3:8:2 6:1\n")
    assert baskets(in_periods) == [["1", "3", "4"], ["2", "3"]]
    with refused(OTHER_FORMAT, "multi-dimensional"):
        from_file("1 * -3 <0> 2 4 -1 <1> 3 -1 -2\n1 2 -3 <0> 2 -1 -2\n")


def test_an_orange_table_of_listed_levels():
    table = table_of("deck\tsaved\ncrew first\tno yes\n\tclass\nfirst\tyes\ncrew\tno\n")
    assert (cells(table)["saved"], table.marked) == (["yes", "no"], (("saved", "label"),))


def test_orange_baskets():
    counted = from_file("tea=2, jam\ntea, egg=0, rye bread\n")
    assert baskets(counted) == [["jam", "tea"], ["rye bread", "tea"]]
    table = table_of('"a"=1.5,"b"=2|yes\n"a"=3,"b"=0.5|no\n')
    assert cells(table) == {"a": [1.5, 3], "b": [2, 0.5], "class": ["yes", "no"]}
    # Here the values are part of the items.
    assert baskets(from_file("age=3,sex=f\nage=4\n"))[0] == ["age=3", "sex=f"]
    assert baskets(from_file("a=3,b=1\na=4,b=1\n", kind="baskets"))[1] == ["a=4", "b=1"]


def test_spade():
    text = "sid eid size items\n2 20 1 E\n1 15 2 B A\n\n1 9 1 C\n2 20 2 A E\n"
    data = from_file(text)
    assert sequences(data) == [[["A", "E"]], [["C"], ["A", "B"]]]
    assert data.frame["sequence"].tolist() == ["2", "1"]
    with refused(spade.BAD_SPADE, "line 3001"):
        from_file("1 1 1 A\n1 2 2 A B\n" * 1500 + "2 1 3 A\n" + "3 1 1 A\n" * 200)


def test_npy():
    array = np.arange(6.0).reshape(2, 3)
    for saved in (array, np.asfortranarray(array), array.astype(">i2")):
        assert table_of(files.npy(saved)).frame.to_numpy().tolist() == array.tolist()
    named = np.array([(1.5, b"a"), (2.5, b"b")], dtype=[("x", ">f4"), ("s", "S2")])
    assert cells(table_of(files.npy(named))) == {"x": [1.5, 2.5], "s": ["a", "b"]}
    with refused(npy.PICKLED):
        table_of(files.npy(np.array([{"a": 1}])))


PIXELS = np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 14


def pixels(source, kind=None):
    table = table_of(source, kind)
    assert list(table.frame) == ["red", "green", "blue"]
    return table.frame.to_numpy().reshape(*table.image, 3)


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "GIF", "WEBP"])
def test_an_image_is_a_row_for_each_pixel(format):
    saved = picture(Image.fromarray(PIXELS), format, lossless=True)
    np.testing.assert_array_equal(pixels(saved), PIXELS)


def test_images_as_they_are_shown():
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = pixels(picture(Image.fromarray(PIXELS), exif=exif))
    np.testing.assert_array_equal(turned, np.rot90(PIXELS, -1))
    clear = Image.fromarray(np.array([[[9, 9, 9, 0], [9, 8, 7, 255]]], dtype=np.uint8))
    assert pixels(picture(clear)).tolist() == [[[255, 255, 255], [9, 8, 7]]]
    deep = Image.fromarray(np.array([[0, 257 * 100, 65535]], dtype=np.uint16))
    assert pixels(picture(deep))[0, :, 1].tolist() == [0, 100, 255]
    np.testing.assert_array_equal(pixels(PIXELS / 255, "image"), PIXELS)


def test_a_large_photo_is_reduced_and_stays_upright(monkeypatch):
    monkeypatch.setattr(images, "KEPT_PIXELS", 200)
    photo, exif = Image.new("RGB", (400, 200), "white"), Image.Exif()
    photo.paste("black", (0, 0, 200, 200))
    exif[0x0112] = 6
    saved = picture(photo, "JPEG", exif=exif)
    assert "from 80,000 to 200 pixels" in table_of(saved).notices[0]
    assert (pixels(saved)[:, 0, 0] > 127).tolist() == [False] * 10 + [True] * 10


@pytest.mark.parametrize(
    ("name", "sheet", "shape", "numeric"),
    [
        ("air_quality.csv", None, (9357, 15), 13),
        ("co2_title_rows.csv", None, (13, 9), 8),
        ("german_credit.arff", None, (1000, 21), 7),
        ("german_doctors_title_rows.csv", None, (60, 10), 9),
        ("heart_disease.tab", None, (303, 14), 6),
        ("iris_basket.basket", None, (150, 5), 4),
        ("mexico_budget_cp1252.csv", None, (114, 8), 4),
        ("several_sheets.xlsx", None, (32, 11), 11),
        ("several_sheets.xlsx", "quakes", (1000, 5), 5),
    ],
)
def test_messy_public_files(shared, name, sheet, shape, numeric):
    table = table_of(shared / "messy" / name, sheet=sheet)
    assert (table.frame.shape, list(types(table).values()).count("numeric")) == (shape, numeric)
