"""Small files in each format, and shorthand for reading them."""

import io
import zipfile

import numpy as np
import xlsxwriter

from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.recipe import Recipe


def table_of(source, kind=None, **settings):
    source = source.encode() if isinstance(source, str) else source
    return read(source, kind, "file", Recipe.of(**settings).reading)


def types(table):
    return {field.name: field.type for field in table.fields}


def cells(table):
    """Each column's values as read, with None for missing."""

    def values(field):
        if field.numbers is not None:
            return [None if np.isnan(number) else number for number in field.numbers.tolist()]
        if field.levels is None:
            return field.text.to_pylist()
        names = [*field.levels.names.to_pylist(), None]
        return [names[code] for code in field.levels.codes]

    return {field.name: values(field) for field in table.fields}


def guessed(table):
    return {guess.setting: guess.value for guess in table.guesses}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def xlsx(corner=(0, 0), hidden=(), **sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yy", "in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
            sheet.hide() if name in hidden else sheet.activate()
    return out.getvalue()


def ods(rows):
    """`rows` is the XML of the one sheet."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    body = f'<office:spreadsheet><table:table table:name="One">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
            "content.xml": f"<office:document-content {spaces}><office:body>{body}"
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def picture(image, format="PNG", **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()
