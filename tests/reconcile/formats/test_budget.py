"""One budget for all the files of a request or command."""

import os
import subprocess
import sys

import pytest

from cxr_site.files import archives, budget
from cxr_site.files.problems import BadInputError
from reconcile.formats import pack_reader
from reconcile.formats.given_files import check_given
from reconcile.formats.pack_writer import write_pack
from tests.builders import ack, pack, tx
from tests.container_files import mail, ods_file, word_file
from tests.listing_files import HEADER, ROWS, csv_file, xlsx_file, zip_file

TABLE = [HEADER, *ROWS]
CSV = csv_file(TABLE)
PACK = write_pack(pack(tx(1), tx(2, "C-2"), ack())).encode()
THREE_ROWS = {
    "csv": CSV,
    "xlsx": xlsx_file(TABLE),
    "ods": ods_file(TABLE),
    "word": word_file(TABLE),
    "zip": zip_file({"sent.csv": CSV}),
    "mail": mail({"sent.csv": CSV}).as_bytes(),
    "pack": PACK,
}


@pytest.mark.parametrize("kind", THREE_ROWS)
def test_rows_are_counted_across_files_of_any_kind(monkeypatch, kind):
    files = [("a", CSV), ("b", THREE_ROWS[kind])]
    monkeypatch.setattr(budget, "MAX_ROWS", 6)
    assert check_given(files) == files
    monkeypatch.setattr(budget, "MAX_ROWS", 5)
    with pytest.raises(BadInputError, match=r"^b.*with the files before it.*limit of 5 rows"):
        check_given(files)


@pytest.mark.parametrize(
    ("module", "limit", "of_one"),
    [
        (budget, "MAX_CELLS", 24),
        (archives, "MAX_ARCHIVE_FILES", 1),
        (archives, "MAX_UNPACKED_BYTES", len(CSV)),
    ],
)
def test_cells_files_and_bytes_are_counted_across_archives(monkeypatch, module, limit, of_one):
    files = [("a.zip", THREE_ROWS["zip"]), ("b.csv", CSV), ("c.zip", THREE_ROWS["zip"])]
    monkeypatch.setattr(module, limit, 3 * of_one)
    assert check_given(files) == files
    monkeypatch.setattr(module, limit, 3 * of_one - 1)
    with pytest.raises(BadInputError, match=r"^c\.zip.*with the files before it"):
        check_given(files)


def test_small_archives_that_each_unpack_to_much_are_refused_together():
    small = zip_file({"sent.csv": b"0" * 6_000_000})
    assert check_given([("a.zip", small)])
    with pytest.raises(BadInputError, match="200 times its size"):
        check_given([("a.zip", small), ("b.zip", small)])


def test_a_pack_one_row_past_the_limit_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr(pack_reader, "MAX_ROWS", 3)
    assert pack_reader.read_pack(PACK, "a.txt").transmissions
    monkeypatch.setattr(pack_reader, "MAX_ROWS", 2)
    monkeypatch.delattr(pack_reader, "lines_of")
    with pytest.raises(BadInputError, match="rows"):
        pack_reader.read_pack(PACK, "a.txt")


def test_a_larger_upload_limit_lets_a_larger_file_be_read():
    check = "from cxr_site.files.decoding import check_size; check_size(150 * 2**20, 'a')"
    for limit, status in (("150", 0), ("149", 1)):
        environment = os.environ | {"CXR_MAX_UPLOAD_MB": limit}
        done = subprocess.run([sys.executable, "-c", check], env=environment, capture_output=True)
        assert done.returncode == status
