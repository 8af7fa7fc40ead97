from tools.bench import checks


def test_both_sides_of_each_row_agree_and_are_timed(monkeypatch):
    every = checks.training_work.works
    monkeypatch.setattr(checks.training_work, "works", lambda shrink: [next(every(shrink))])
    rows = [line.strip("| ").split(" | ") for line in checks.lines(samples=1, shrink=100)]
    assert len(rows) == 6 and all(float(ratio) > 0 for _, _, _, ratio in rows)
