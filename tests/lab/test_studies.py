import csv
from pathlib import Path

import pytest

from whorf.lab.study import built_in


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("study", built_in(), ids=lambda study: study.name)
def test_every_study_runs_at_its_reduced_size(whorf, study):
    assert study.source
    assert study.reduced
    assert study.method
    assert "\nseed = " in study.experiment.read_text(encoding="utf-8")

    (found,) = whorf("reproduce", study.name, "--reduced", "--jobs", 1, "--json").json["studies"]

    assert any(claim["ours"] is not None for claim in found["claims"])
    assert found["figures"]
    for figure in map(Path, found["figures"]):
        assert figure.read_bytes().startswith(b"\x89PNG")
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert rows_of(figure.with_suffix(".csv"))
    report = Path("reproduction/report.html").read_text(encoding="utf-8")
    assert report.count("data:image/png") == len(found["figures"])
    assert report.count('class="verdict ') == len(found["claims"])
