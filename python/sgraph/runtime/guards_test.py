import weakref

import numpy

from sgraph.runtime.guards import Kind, Place, Snapshot


def snapshot_of(table, ignored=()):
    snapshot = Snapshot(ignored)
    for key, value in table.items():
        snapshot.place(Kind.ITEM, table, key, value, key)
        if isinstance(value, numpy.ndarray):
            snapshot.array(value, key)
    snapshot.finish()
    return snapshot


def test_guards_go_by_identity_and_facts_by_value():
    table = {"rate": numpy.float32(1), "w": numpy.ones(2)}
    first = snapshot_of(table)
    table.update(rate=numpy.float32(1), w=numpy.ones(2))
    assert [change.label for change in first.changes()] == ["rate", "w"]
    assert first.difference(snapshot_of(table)) is None


def test_differences_in_words():
    table = {"rate": 1, "w": numpy.zeros(2)}
    first = snapshot_of(table)
    table["rate"] = 1.0
    second = snapshot_of(table)
    table["w"][0] = -0.0
    third = snapshot_of(table)
    assert first.difference(second) == "rate was 1, now 1.0"
    assert second.difference(third) == "w has changed"
    assert first.differs_only_in_settings(second) and not first.differs_only_in_settings(third)


def test_which_places_share_an_object_counts():
    a, b = numpy.zeros(1), numpy.ones(1)
    assert snapshot_of({"a": a, "b": b, "c": a}).difference(snapshot_of({"a": a, "b": b, "c": b}))


def test_an_ignored_place_may_change_and_no_array_is_kept_alive():
    table = {"calls": 0, "w": numpy.ones(2)}
    snapshot = snapshot_of(table, {Place(Kind.ITEM, id(table), "calls")})
    table["calls"] = 1
    assert snapshot.guards.hold()
    array = weakref.ref(table.pop("w"))
    assert array() is None and not snapshot.guards.hold()
