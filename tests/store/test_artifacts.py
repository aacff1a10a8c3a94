import os
import time
from dataclasses import replace

import pytest

from eyechart.core.errors import EyechartError
from eyechart.core.records import Outcome, Output, to_json_lines
from eyechart.store.artifacts import Artifacts


def test_a_recipe_is_built_once_unless_asked_again(tmp_path):
    builds = []

    def build():
        builds.append(1)
        return {"rows": b"1\n2\n"}

    for recipe, again, expected in (
        ("a", False, 1),
        ("a", False, 1),
        ("b", False, 2),
        ("a", True, 3),
    ):
        assert Artifacts(tmp_path).derive("parse", recipe, build, again).rows("rows", int) == [1, 2]
        assert len(builds) == expected


def test_without_its_manifest_an_artifact_does_not_exist(tmp_path):
    artifact = Artifacts(tmp_path).put("load", {"rows": b"1\n"})
    (artifact.folder / "manifest.json").unlink()
    assert Artifacts(tmp_path).find("load", artifact.key) is None


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    manifest = Artifacts(tmp_path).put("load", {"rows": b"1\n"}).folder / "manifest.json"
    manifest.write_text('{"format": 2}')
    with pytest.raises(EyechartError, match="format 2"):
        Artifacts(tmp_path).put("load", {"rows": b"1\n"})
    assert manifest.read_text() == '{"format": 2}'


def test_rows_that_share_a_record_stay_under_their_own_ids(tmp_path):
    ids = ['a","error":"x', "b\\", "ü"]
    rows = [Outcome(ids[0], Output("Yes")), Outcome(ids[1], error="x"), Outcome("ü", Output("Yes"))]
    artifact = Artifacts(tmp_path).put("generate", {"rows": to_json_lines(rows, Outcome)})
    found = artifact.by_id("rows", Outcome, ids)
    assert [replace(found[name], id=name) for name in ids] == rows
    with pytest.raises(ValueError, match="ü is stored in the place of u"):
        artifact.by_id("rows", Outcome, [*ids[:2], "u"])


def test_a_killed_writers_draft_is_removed_after_a_day_and_not_before(tmp_path):
    for name in (".old.tmp", ".young.tmp"):
        (tmp_path / "load" / name).mkdir(parents=True)
    os.utime(tmp_path / "load/.old.tmp", (0, time.time() - 25 * 3600))
    Artifacts(tmp_path).put("load", {"rows": b"1\n"})
    assert [draft.name for draft in tmp_path.glob("load/.*")] == [".young.tmp"]
