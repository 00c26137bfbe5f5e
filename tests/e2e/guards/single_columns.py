from harness import graph, rand
from harness.faults import Example


def before_a_layer_that_widens():
    for layer, constants in [
        ("y = Pad(a, pads, v)", {"pads": [0, 0, 1, 2] * 2, "v": 0.5}),
        ("n = Neg(a)  y = Concat<axis=3>(a, n)", {}),
    ]:
        text = f"(float[2,3,H,W] x) => (y) {{ a = ConvTranspose(x, w)  {layer} }}"
        runs = [([rand(2, 3, *sizes)], None) for sizes in [(5, 1), (1, 1), (4, 5)]]
        yield Example(graph(text, w=rand(3, 1, 1, 1), **constants), *runs)
