"""Excel 97-2003 workbooks, through xlrd, which unlike calamine gives errors and number formats."""

import io
from typing import Any

import xlrd

from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.cell_text import Restyle, cell_text, restyle_for
from cxr_site.files.sheets.sheet import EPOCH_1900, EPOCH_1904, Sheet, check_extent

_WORD_DOCUMENT = "WordDocument".encode("utf-16-le")
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_xls(data: bytes, name: str) -> list[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
            # PHPExcel and its kin write a container that Excel opens, with a sector in two chains.
            ignore_workbook_corruption=True,
        )
        restyles = [
            restyle_for(getattr(book.format_map.get(style.format_key), "format_str", "") or "")
            for style in book.xf_list
        ]
        return [_sheet(sheet, restyles, name) for sheet in book.sheets()]
    except BadInputError:
        raise
    except Exception as error:  # xlrd meets damage with whatever exception comes first
        if _ENCRYPTED in data or "encrypted" in str(error):
            cause = "is protected by a password: save a copy without one"
        elif _WORD_DOCUMENT in data:
            cause = "is a Word 97-2003 document, which cannot be read: save it as .docx"
        else:
            cause = "is damaged, or is no Excel workbook: save the listing as XLSX or CSV"
        raise BadInputError([Problem(name, cause)]) from error


def _sheet(source: Any, restyles: list[Restyle | None], name: str) -> Sheet:
    where = f"{name}, sheet {source.name}"
    check_extent(source.nrows, sum(map(source.row_len, range(source.nrows))), where)
    mode = source.book.datemode
    sheet = Sheet(
        name=source.name,
        rows=[[_text(cell, mode, restyles) for cell in row] for row in source.get_rows()],
        epoch=EPOCH_1904 if mode else EPOCH_1900,
        hidden=bool(source.visibility),
        hidden_rows={index for index, row in source.rowinfo_map.items() if row.hidden},
    )
    fonts = {font.font_index for font in source.book.font_list if font.struck_out}
    struck = {style.xf_index for style in source.book.xf_list if style.font_index in fonts}
    for index, row in enumerate(source.get_rows() if struck else ()):
        if any(cell.value != "" and cell.xf_index in struck for cell in row):
            sheet.struck_rows.add(index)
    sheet.merge_down(((top, end - 1, left) for top, end, left, _ in source.merged_cells), where)
    return sheet


def _text(cell: Any, mode: int, restyles: list[Restyle | None]) -> str:
    value = cell.value
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(value, "#VALUE!"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return cell_text(bool(value))
    if isinstance(value, str):
        return value
    # Under 1 is a time of day, and the upper bound is the year 9999.
    if cell.ctype == xlrd.XL_CELL_DATE and 1 <= value < 2_950_000:
        value = xlrd.xldate_as_datetime(value, mode)
    restyle = restyles[cell.xf_index]
    return restyle(cell_text(value)) if restyle else cell_text(value)
