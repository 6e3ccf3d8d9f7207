"""Show the sections and passages that are read from one label."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from cxr_site.files.decoding import read_file
from cxr_site.files.problems import BadInputError
from labels.cli.check import refuse
from labels.formats.files import documents_of, read_content, role_of
from labels.formats.proposals import propose


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="text, Word, PDF, SPL or a picture")
    parser.add_argument("--json", action="store_true", help="print one line of JSON")


def run(options: Namespace) -> int:
    path: Path = options.file
    stem, advice = path.stem.lower(), ""
    try:
        content = read_content(read_file(path), str(path))
        if not (named := role_of(stem)):
            proposal = propose(content)
            named = proposal.role, proposal.language
            advice = (
                f"Its name gives it no role. It was read as {proposal.stem}, because it "
                f"{proposal.why}. In a set, name it {proposal.stem}{path.suffix}."
            )
        documents = documents_of(content, str(path), stem, *named)
    except BadInputError as error:
        return refuse(error)
    if options.json:
        print(json.dumps({"file": str(path), "documents": list(map(asdict, documents))}))
    else:
        from labels.cli.terminal import Terminal  # rich is slow to import

        Terminal().preview(documents, advice)
    return 0
