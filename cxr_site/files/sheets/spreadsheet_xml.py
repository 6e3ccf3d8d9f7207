"""Excel 2003 XML (SpreadsheetML), which report servers save under the name .xls."""

from xml.etree.ElementTree import Element

from cxr_site.files.sheets.cell_text import Restyle, cell_text, restyle_for
from cxr_site.files.sheets.sheet import EPOCH_1900, EPOCH_1904, UNCALCULATED, Sheet, check_extent
from cxr_site.files.xml_tree import parse_xml


def read_spreadsheet_xml(text: str, name: str) -> list[Sheet]:
    root = parse_xml(text, name)
    restyles = {
        style.get("ID", ""): restyle_for(number_format.get("Format", ""))
        for style in root.iterfind("Styles/Style")
        for number_format in style.iterfind("NumberFormat")
    }
    epoch = EPOCH_1900 if root.find("ExcelWorkbook/Date1904") is None else EPOCH_1904
    sheets = [_sheet(worksheet, restyles, name) for worksheet in root.iterfind("Worksheet")]
    for sheet in sheets:
        sheet.epoch = epoch
    return sheets


def _sheet(worksheet: Element, restyles: dict[str, Restyle | None], name: str) -> Sheet:
    sheet = Sheet(
        name=worksheet.get("Name", ""),
        rows=[],
        hidden="Hidden" in worksheet.findtext("WorksheetOptions/Visible", ""),
    )
    where = f"{name}, sheet {sheet.name}"
    spans = []
    size = 0
    for row in worksheet.iterfind("Table/Row"):
        index = max(len(sheet.rows), _number(row, "Index") - 1)
        check_extent(index, size, where)
        sheet.rows.extend([] for _ in range(index + 1 - len(sheet.rows)))
        if row.get("Hidden") == "1":
            sheet.hidden_rows.add(index)
        cells, column = sheet.rows[index], 0
        for cell in row.iterfind("Cell"):
            column = max(column, _number(cell, "Index") - 1)
            size += column + 1 - len(cells)
            check_extent(index, size, where)
            cells.extend([""] * (column - len(cells)))
            cells.append(_text(cell, restyles.get(cell.get("StyleID", ""))))
            if down := _number(cell, "MergeDown"):
                spans.append((index, index + down, column))
            column += 1 + _number(cell, "MergeAcross")
    sheet.merge_down(spans, where)
    return sheet


def _text(cell: Element, restyle: Restyle | None) -> str:
    data = cell.find("Data")
    if data is None:
        return UNCALCULATED if cell.get("Formula") else ""
    text, kind = "".join(data.itertext()), data.get("Type")
    if kind == "DateTime":
        text = text.strip()[:10]
    elif kind == "Number":
        try:
            text = cell_text(float(text))
        except ValueError:
            return text
    else:
        return text
    return restyle(text) if restyle else text


def _number(element: Element, attribute: str) -> int:
    text = element.get(attribute, "")
    return int(text[:12]) if text.isdecimal() else 0
