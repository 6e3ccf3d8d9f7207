import pytest

from cxr_site.files import archives
from cxr_site.files.archives import files_at, is_archive, unpack
from cxr_site.files.problems import BadInputError
from tests.listing_files import xlsx_file, zip_file


def test_an_archive_gives_its_files_by_name_and_opens_archives_but_not_workbooks():
    workbook = xlsx_file([["x"]])
    data = zip_file({"b.zip": zip_file({"c\\d.csv": b"d"}), "a.xlsx": workbook, ".DS_Store": b""})
    assert list(unpack(data, "j.zip")) == [
        ("j.zip/a.xlsx", workbook),
        ("j.zip/b.zip/c/d.csv", b"d"),
    ]
    assert is_archive(data)
    assert not is_archive(workbook)


def test_an_archive_that_unpacks_to_far_more_than_its_size_is_refused():
    with pytest.raises(BadInputError, match="200 times its size"):
        list(unpack(zip_file({"a.csv": b"0" * 11_000_000}), "j.zip"))


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("MAX_UNPACKED_BYTES", 3000, "unpacks to more"), ("MAX_ARCHIVE_FILES", 5, "5 files")],
)
def test_archives_within_an_archive_share_its_limits(monkeypatch, limit, value, words):
    monkeypatch.setattr(archives, limit, value)
    inner = zip_file({"a": b"0" * 1000, "b": b"1" * 1000})
    assert len(list(unpack(zip_file({"1.zip": inner}), "j.zip"))) == 2
    with pytest.raises(BadInputError, match=words):
        list(unpack(zip_file({"1.zip": inner, "2.zip": inner}), "j.zip"))


def test_archives_nested_too_deeply_are_refused():
    data = b"rows"
    for _ in range(4):
        data = zip_file({"inner": data})
    with pytest.raises(BadInputError, match="nested deeper"):
        list(unpack(data, "j.zip"))


def test_a_damaged_member_is_refused():
    data = bytearray(zip_file({"a.csv": bytes(range(256))}))
    data[60] ^= 0xFF
    with pytest.raises(BadInputError, match=r"damaged at a\.csv"):
        list(unpack(bytes(data), "j.zip"))


def test_an_archive_with_a_password_says_so():
    data = bytearray(zip_file({"a.csv": b"rows"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(BadInputError, match="password"):
        list(unpack(bytes(data), "j.zip"))


def test_a_folder_gives_its_files_once_in_order_even_with_a_link_back_to_itself(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "back").symlink_to(tmp_path)
    for name in ("b/c.csv", "a.csv", "~$a.xlsx"):
        (tmp_path / name).write_text(name)
    assert [data for _, data in files_at(tmp_path)] == [b"a.csv", b"b/c.csv"]
