import pytest

import sgraph as sg
from sgraph.runtime import driver
from sgraph.runtime.state import Donation
from tests.processes import python


def test_what_would_abort_or_hang_xla_is_refused():
    with pytest.raises(sg.OutOfMemoryError, match="no machine can hold"):
        driver.check_sizes(sg.trace(abs, sg.f32[2**50]))
    graph = sg.trace(lambda x: sg.collectives.psum(x, sg.Axis("a", 2)), sg.f32[()])
    with pytest.raises(sg.ArgumentError, match="there is no mesh"):
        driver.lower_checked(graph, Donation(), (), sg.Target("cpu"))


def test_any_name_can_reach_cpp():
    assert driver.printable("é\ud800") == "é\\ud800"


def test_a_client_runs_only_its_own_and_portable_modules():
    client = sg.default_client()
    assert driver.target_for(client, None) == sg.Target("cpu")
    assert driver.target_for(client, sg.Target("portable")).platform == "portable"
    with pytest.raises(sg.ArgumentError, match="got Target.'cuda'.*use sg.lower"):
        sg.jit(lambda: 1, target="cuda")()


def test_every_list_of_disabled_passes_counts():
    code = """
        graph = sg.trace(lambda x: (x + 1e8 - 1e8, np.exp(x) + np.exp(x)), sg.f32[1])
        for options in [{}, {"xla_flags": {"xla_disable_hlo_passes": "x"}, "deterministic": True}]:
            run = sg.compile(graph, **options)
            print(run(numpy.ones(1, "float32"))[0].item(), run.cost["transcendentals"])
        run = sg.compile(graph, target=sg.Target("cpu").without_faults())
        print(run(numpy.ones(1, "float32"))[0].item())
    """
    assert python(code, XLA_FLAGS="--xla_disable_hlo_passes=cse").split("\n") == [
        "0.0 2.0",
        "0.0 2.0",
        "1.0",
    ]
