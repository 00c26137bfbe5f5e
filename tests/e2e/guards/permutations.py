from harness import graph, rand
from harness.faults import Example


def by_a_gather():
    text = "(float[1,3,4,4] x) => (y) { g = Gather<axis=1>(x, i)  y = Conv(g, w) }"
    yield Example(graph(text, i=[2, 0, 1], w=rand(2, 3, 1, 1)))


def by_a_split():
    text = """(float[1,3,4,4] x) => (y) {
        r, g, b = Split<axis=1>(x)  c = Concat<axis=1>(b, r, g)  y = Conv(c, w) }"""
    yield Example(graph(text, w=rand(2, 3, 1, 1)))


def before_a_step_that_tells_channels_apart():
    shuffle = """image = Shape(c)  sides = Shape<start=2>(c)  groups = Concat<axis=0>(two, sides)
        r = Reshape(c, groups)  t = Transpose<perm=[0,2,1,3,4]>(r)  g = Reshape(t, image)"""
    for swap in "g = Gather<axis=1>(c, i)", shuffle:
        for step, k in ("PRelu", rand(4, 1, 1)), ("Pad", [0, 1, 0, 0, 0, -1, 0, 0]):
            text = f"""(float[1,4,3,3] x) => (y) {{
                c = Conv(x, v)  {swap}  s = {step}(g, k)  y = Conv(s, w) }}"""
            filters = {"v": rand(4, 4, 1, 1), "w": rand(2, 4, 1, 1)}
            yield Example(graph(text, i=[3, 2, 1, 0], k=k, two=[0, 2, 2], **filters))


def of_channels_that_are_counted_later():
    text = "(float[1,C,4,4] x) => (y) { g = Gather<axis=1>(x, i)  t = Tanh(g)  y = Conv(t, w) }"
    model = graph(text, i=[2, 0, 1], w=rand(2, 3, 1, 1))
    yield Example(model, ([rand(1, 3, 4, 4)], None), reshape=True)
