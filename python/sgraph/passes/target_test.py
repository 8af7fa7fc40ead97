import types

import pytest

import sgraph as sg
from sgraph.passes import catalog
from sgraph.passes.target import PORTABLE, as_target, for_deterministic, held_to


def test_a_target_is_a_plain_value():
    assert sg.Target("cpu") == sg.Target("cpu", disable=[]) != sg.Target("cuda")
    assert len({sg.Target("cpu"), as_target("cpu"), as_target(sg.default_client())}) == 1
    with pytest.raises(AttributeError):
        PORTABLE.platform = "cpu"


def test_none_and_unknown_platforms_are_portable():
    assert as_target(None) is as_target(types.SimpleNamespace(platform="other")) is PORTABLE


def test_only_the_cpu_turns_xla_passes_off():
    assert "algsimp" in sg.Target("cpu").xla_flags["xla_disable_hlo_passes"].split(",")
    assert sg.Target("cuda").xla_flags == PORTABLE.xla_flags == {}


def test_without_faults():
    plain = sg.Target("cpu").without_faults()
    assert not plain.faults and not plain.xla_flags
    one = sg.Target("cpu", kernels=True).without_faults("trip_counts")
    assert one.xla_flags == {"xla_disable_hlo_passes": "algsimp"}
    assert repr(one) == "Target('cpu').without_faults('trip_counts')"


def test_one_setting_turns_every_kernel_pass_off_and_no_other():
    on, off = sg.Target("cpu", kernels=True), sg.Target("cpu", "simplify", kernels=False)
    kernels = {p.name for p in catalog.PASSES if p.calls_kernels}
    assert kernels and set(on.passes) - set(off.passes) == kernels | {"simplify"}
    assert repr(off) == "Target('cpu', disable=['simplify'], kernels=False)"
    assert sg.Target("cpu", kernels, kernels=True) == sg.Target("cpu", kernels=False)
    for platform in ("cuda", "portable"):
        assert kernels.isdisjoint(sg.Target(platform, kernels=True).passes)


@pytest.mark.parametrize(
    ("state", "is_on"), [("", True), ("on", True), ("1", True), ("off", False), ("0", False)]
)
def test_the_environment_gives_the_default_for_kernels(state, is_on, monkeypatch):
    monkeypatch.setenv("SGRAPH_KERNELS", state)
    assert sg.Target("cpu") == as_target("cpu") == sg.Target("cpu", kernels=is_on)
    assert sg.Target("cpu") != sg.Target("cpu", kernels=not is_on)


def test_a_misspelt_setting_is_refused(monkeypatch):
    monkeypatch.setenv("SGRAPH_KERNELS", "no")
    with pytest.raises(sg.Error, match="expected on or off for SGRAPH_KERNELS, got 'no'"):
        as_target("cpu")


def test_a_deterministic_target_keeps_to_avx2_and_to_its_own_kernels():
    on = sg.Target("cpu", kernels=True)
    fixed = for_deterministic(on)
    assert (on.max_instruction_set, fixed.max_instruction_set) == (None, "avx2")
    assert set(on.passes) - set(fixed.passes) == {"cpu/blas", "cpu/lapack"}
    assert for_deterministic(fixed) == fixed and for_deterministic(PORTABLE) is PORTABLE
    assert held_to(on, "sse2") != on


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sg.Target("gpu"), "expected a platform among .*got 'gpu'"),
        (lambda: sg.Target(None), "expected a platform"),
        (lambda: sg.Target("cpu", "legalize"), r"got \['legalize'\].*always run"),
        (lambda: sg.Target("cpu", 3), r"got \[3\]"),
        (lambda: sg.Target("cpu", [[]]), "expected speed passes"),
        (lambda: sg.Target("cpu").without_faults("x"), "expected faults among"),
        (lambda: sg.Target("cpu", kernels="off"), "expected True, False or None for kernels"),
        (lambda: as_target(3), "expected a target"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(sg.Error, match=message):
        make()


def test_a_limit_on_the_instruction_set_reaches_each_kernel():
    graph, cpu = sg.trace(lambda x: x.sum(), sg.f32[5000]), sg.Target("cpu", kernels=True)
    assert "max_instruction_set" not in sg.lower(graph, target=cpu)
    assert '"max_instruction_set" = array<i64: 1>' in sg.lower(graph, target=held_to(cpu, "avx2"))
