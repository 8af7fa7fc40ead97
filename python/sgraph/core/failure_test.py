from sgraph.core.failure import Failure, expand_source_references
from sgraph.core.location import Location


def test_the_source_is_read_only_when_the_text_is_expanded(tmp_path):
    path = tmp_path / "caf\udce9 \x1f.py"
    text = Failure("bad", Location(str(path), 2, 1, "f"), "A hint.").with_source_reference()
    path.write_text("first\n  second\n")
    assert expand_source_references(text) == f"bad\n  at {path}:2 in f\n    second\nA hint."


def test_a_detached_failure_has_no_folder_and_no_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text("unrelated\n")
    failure = Failure("bad", Location("/home/me/model.py", 1, 1, "f")).detached()
    assert expand_source_references(failure.with_source_reference()) == "bad\n  at model.py:1 in f"


def test_a_failure_may_have_no_place():
    assert Failure("bad", None).detached().with_source_reference() == "bad"
