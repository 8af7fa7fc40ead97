import types

from sgraph.runtime.code_reads import EVERY_ATTRIBUTE, Access, reads_of


def found(body):
    """The reads of a function of `p` that can capture `c`, as text, and its loose attributes."""
    module = compile(f"def outer(c):\n def f(p):\n  nonlocal c\n  {body}", "", "exec")
    for _ in range(2):
        module = next(x for x in module.co_consts if isinstance(x, types.CodeType))
    reads, attributes, _ = reads_of(module)
    shown = {Access.ATTRIBUTE: ".{}", Access.ITEM: "[{}]", Access.GET: "({})", Access.LENGTH: "#"}
    paths = {r.name + "".join(shown[s.access].format(s.key) for s in r.steps) for r in reads}
    return paths - {"len", "getattr"}, attributes


def test_paths_are_followed_as_far_as_they_are_constant():
    assert found("return g.a[0].b(c['k'], p.x[p])") == ({"g.a[0].b", "c[k]", "p.x", "p"}, set())
    assert found("return c.get('k', 1).a, len(g.b)") == ({"c(k).a", "g.b#"}, set())
    assert found("return getattr(c, 'a'), getattr(g, 'b', 0)") == ({"c.a", "g.b"}, set())
    assert found("return getattr(c, 'a' + p)") == ({"c.*", "p"}, set())


def test_attributes_of_other_values_are_only_named():
    assert found("y = g(); return y.a, g().b, (c if p else g).d + h()") == (
        {"g", "h", "c", "p"},
        {*"abd"},
    )
    assert found("p = p or g; return p.a") == ({"p", "p.a", "g"}, {"a"})
    assert EVERY_ATTRIBUTE in found("return getattr([*p][0], c)")[1]


def test_inner_functions_count():
    assert found("return lambda q: [c.a + p.b + q.d + y.e for y in g]") == (
        {"c.a", "p.b", "g"},
        {"d", "e"},
    )


def test_what_is_only_written_is_left_out():
    body = "c += 1; g.a += 1; g.b = g.b + 1; h['k'] += 1; h[0] = 1; g.d = 1; del h[1]"
    assert found(body) == (set(), set())
    assert found("c += 1; return c")[0] == {"c"}
    assert found("g.a = g.b + 1; h[0] = c")[0] == {"g.b", "c"}
