from harness import graph, rand
from harness.faults import Example


def that_the_kernel_cannot_do():
    text = """(float[2,3,4,4] x) => (y) {
        u, v = Split<axis=3>(x, halves)  n = Mul(v, minus)  r = Concat<axis=-1>(n, u)
        p = Mul(x, c)  q = Mul(r, s)  y = Add(p, q) }"""
    for halves, n_angles in [([2, 2], 1), ([1, 3], 4)]:
        c, s = rand(2, 1, 4, n_angles), rand(2, 1, 4, n_angles)
        yield Example(graph(text, halves=halves, minus=-1.0, c=c, s=s))


def with_quotients_for_products():
    text = """(float[2,1,4,4] x, float[2,1,1,1] c, float[2,1,1,1] s) => (y) {{
        pairs = Reshape(x, paired)  u, v = Split<axis=-1, num_outputs=2>(pairs)
        n = Neg(v)  turned = Concat<axis=-1>(n, u)  r = Reshape(turned, rows)
        p = {}(x, c)  q = {}(r, s)  y = Add(p, q) }}"""
    for ops in [("Div", "Mul"), ("Mul", "Div"), ("Div", "Div")]:
        yield Example(
            graph(text.format(*ops), opset=18, paired=[0, 0, 0, -1, 2], rows=[0, 0, 0, -1])
        )
