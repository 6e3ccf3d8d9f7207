import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agreements.models import Partner
from cxr_site.audit.models import Event
from cxr_site.cli import main
from cxr_site.jobs import queue as jobs
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Blob, Pack
from tests.builders import DATA, ack, note, pack, tx

PACK = DATA / "packs/CXR-0001.txt"


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, text in members.items():
            file.writestr(f"{name}.txt", text)
    return archive.getvalue()


def test_an_upload_answers_with_its_pack_and_a_queued_run(api):
    uploaded = api.upload("packs/", PACK.read_bytes(), 202)
    run = api.get(f"runs/{uploaded['run']}/")
    assert uploaded.keys() == {"id", "run"}
    assert (run["pack"], run["status"], run["answer"]) == (uploaded["id"], "queued", None)
    api.get(f"runs/{run['id']}/without-notes/", 409)


def test_a_runs_answer_is_what_the_command_line_prints(api, capsys, monkeypatch):
    uploaded = api.upload("packs/", PACK.read_bytes(), 202, name=PACK.name)
    jobs.work_pending()
    run = api.get(f"runs/{uploaded['run']}/")
    monkeypatch.chdir(PACK.parent)
    monkeypatch.setattr(
        "sys.argv", ["cxr", "reconcile", PACK.name, "--json", "--reader=vocabulary"]
    )
    with pytest.raises(SystemExit):
        main()
    assert run["status"] == "done"
    assert run["answer"] == json.loads(capsys.readouterr().out)


def test_the_same_bytes_twice_are_one_pack_and_one_run(api):
    assert api.upload("packs/", PACK.read_bytes(), 202) == api.upload(
        "packs/", PACK.read_bytes(), 202
    )


def test_a_bad_pack_is_refused_with_every_cause_and_nothing_is_stored(api):
    text = write_pack(pack(tx(on=2), ack(on=3)))
    events = Event.objects.count()
    bad = text.replace("2026-06-03", "2026-06-31").replace("SERIOUS ", "WEIGHTY ")
    refusal = api.upload("packs/", bad, 400, name="june.txt")
    assert refusal["code"] == "bad_input"
    assert [cause["where"].split(", ")[::2] for cause in refusal["causes"]] == [
        ["june.txt", "SERIOUSNESS"],
        ["june.txt", "DATE"],
    ]
    assert not any(model.objects.exists() for model in (Pack, Blob, Partner))
    assert Event.objects.count() == events


@pytest.mark.parametrize("content", [b"", b"\x00\xff\x00binary", zipped(a="text")])
def test_a_file_that_is_no_pack_is_refused(api, content):
    assert api.upload("packs/", content, 400)["causes"]


def test_a_second_file_is_refused_not_dropped(api):
    files = [SimpleUploadedFile(name, PACK.read_bytes()) for name in ("a.txt", "b.txt")]
    assert api.call("post", "packs/", 400, {"file": files})["detail"] == "file: Send one file here."


def test_a_batch_takes_packs_and_zips_of_them(api):
    texts = {code: write_pack(pack(tx(), partner=code)) for code in ("A", "B")}
    files = [
        SimpleUploadedFile("a.zip", zipped(**texts)),
        SimpleUploadedFile("c", PACK.read_bytes()),
    ]
    assert len(api.call("post", "packs/batch/", 202, {"file": files})) == 3
    assert len(api.list("partners/")) == 3


def test_one_bad_pack_refuses_the_whole_batch(api):
    archive = zipped(good=write_pack(pack(tx())), bad="not a pack")
    refusal = api.upload("packs/batch/", archive, 400, name="june.zip")
    assert refusal["detail"].startswith("june.zip/bad.txt, line 1")
    assert api.list("packs/") == []


def test_a_pack_comes_back_byte_for_byte(api):
    data = PACK.read_text().replace("\n", "\r\n").encode("utf-16")
    uploaded = api.upload("packs/", data, 202)
    assert api.get(f"packs/{uploaded['id']}/download/") == data


def test_only_an_owner_adopts_a_printed_agreement(api, owner_api):
    run = api.reconcile(pack(tx(), ack()))
    api.post(f"packs/{run['pack']}/adopt/", 403)
    adopted = owner_api.post(f"packs/{run['pack']}/adopt/", 200)
    assert (adopted["reference"], adopted["serious"]["days"]) == ("XA-1", 5)


def test_a_newer_pack_supersedes_the_run_and_the_older_can_be_used_again(api):
    first, second = api.reconcile(pack(tx())), api.reconcile(pack(tx(), ack()))
    assert (second["supersedes"], second["gate"]) == (first["id"], "PASS")
    assert [run["id"] for run in api.list("runs/?current=true")] == [second["id"]]
    api.post(f"cycles/{first['cycle']}/use-pack/", 200, pack=first["pack"], reason="Wrong export")
    jobs.work_pending()
    assert api.get(f"cycles/{first['cycle']}/")["verdict"] == "MISSING"


def test_a_run_keeps_the_answer_without_notes_and_its_whole_input(api):
    run = api.reconcile(pack(tx(), note("TX-1 was sent in error and has been nullified.")))
    assert run["notes_clear"] == ["TX-1:MISSING"]
    assert api.get(f"runs/{run['id']}/without-notes/")["verdict"] == "MISSING"
    assert api.get(f"runs/{run['id']}/input/")["pack"]["partner"] == "PTR-7"
    assert b"has been nullified" in api.get(f"runs/{run['id']}/pack/")
