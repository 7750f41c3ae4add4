"""`git:REF` gives the commit's own files, or says that it cannot."""

import shutil
import tarfile

import pytest
from users_repository import git

from kernelproof.core.errors import SetupError
from kernelproof.targets.git import checked_out
from kernelproof.targets.spec import TargetSpec


def commit(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "init", "-b", "main")
    git(root, "add", ".")
    git(root, "commit", "-m", "More")
    return root


def base_texts(folder, *names):
    with checked_out("main", TargetSpec("kernels", str(folder))) as base:
        return [(base.folder / name).read_text() for name in names]


def test_export_attributes_change_nothing_and_tarfile_is_not_needed(tmp_path, monkeypatch):
    monkeypatch.delattr(tarfile.TarFile, "extractall")
    attributes = "k/a.cu export-ignore\nk/b* export-subst\n"
    commit(tmp_path, {".gitattributes": attributes, "k/a.cu": "a", "k/b é\t.cu": "$Format:%H$"})
    assert base_texts(tmp_path / "k", "a.cu", "b é\t.cu") == ["a", "$Format:%H$"]


def test_links_lead_to_the_commits_files_and_not_the_working_trees(tmp_path):
    (tmp_path / "k").mkdir()
    (tmp_path / "k" / "absolute.cu").symlink_to(tmp_path / "shared" / "a.cu")
    (tmp_path / "k" / "relative").symlink_to("../shared")
    (tmp_path / "k" / "dangling").symlink_to("dangling")
    commit(tmp_path, {"shared/a.cu": "old"})
    (tmp_path / "shared" / "a.cu").write_text("new")
    assert base_texts(tmp_path / "k", "absolute.cu", "relative/a.cu") == ["old", "old"]


@pytest.mark.parametrize("goal", ["outside.cu", "repository/ignored.cu"])
def test_a_link_to_source_that_the_commit_lacks_is_refused(tmp_path, goal):
    (folder := tmp_path / "repository" / "k").mkdir(parents=True)
    (tmp_path / goal).write_text("new")
    (folder / "a.cu").symlink_to(tmp_path / goal)
    commit(folder.parent, {".gitignore": "ignored.cu"})
    with pytest.raises(SetupError, match=r"cannot give k/a\.cu: it is a link"):
        base_texts(folder)


@pytest.fixture
def outer(tmp_path):
    """Its submodule has moved on since its last commit."""
    inner, outer = commit(tmp_path / "inner", {"a.cu": "old"}), commit(tmp_path / "outer", {"k/b.cu": "b"})
    git(outer, "submodule", "add", inner, "k/sub")
    git(outer, "commit", "-m", "Add the submodule")
    commit(outer / "k" / "sub", {"a.cu": "new"})
    return outer


def test_a_submodule_is_given_at_the_commit_that_the_base_names(outer, monkeypatch):
    monkeypatch.chdir(outer)
    assert base_texts(outer / "k", "sub/a.cu") == base_texts(outer / "k" / "sub", "a.cu") == ["old"]
    monkeypatch.chdir(outer / "k" / "sub")
    assert base_texts(outer / "k" / "sub", "a.cu") == ["new"]


def test_a_submodule_that_is_not_checked_out_may_not_have_moved(outer):
    git(outer, "add", ".")
    shutil.rmtree(outer / "k" / "sub")
    (outer / "k" / "sub").mkdir()
    with pytest.raises(SetupError, match="git submodule update"):
        base_texts(outer / "k")
    git(outer, "reset")
    assert base_texts(outer / "k", "b.cu") == ["b"]
