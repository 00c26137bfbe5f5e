import numpy as np

from harness import graph, rand
from harness.faults import Example


def labels_of_a_class_without_boxes():
    for label in "Add(zeros, k)", "Sub(k, zeros)":
        text = f"""(float[4] x) => (y) {{
            found = NonZero(x)  count = Shape<start=1>(found)  zeros = Expand(zero, count)
            labels = {label}  y = Concat<axis=0>(labels, x)
        }}"""
        model = graph(text, zero=np.float32(0), k=np.float32(2))
        yield Example(model, ([np.zeros(4, np.float32)], None), ([np.float32([0, 1, 1, 0])], None))


def other_counts_that_may_be_zero():
    labels = "zeros = Expand(zero, count)  labels = Add(zeros, k)  y = Concat<axis=0>(labels, x)"
    negated = labels.replace("labels = Add(zeros, k)", "n = Neg(zeros)  labels = Add(n, k)")
    found = "large = Greater(x, k)  found = NonZero(large)  count = Shape<start=1>(found)"
    branch = f"""first = Gather(x, start)  c = Less(first, k)  y = If(c)<
        then_branch = a() => (float[?] joined) {{ {labels.replace("y =", "joined =")} }},
        else_branch = b() => (float[?] other) {{ other = Neg(x) }}>"""
    for body in [
        f"rest = Slice(x, four, end)  count = Shape(rest)  {labels}",
        f"large = Greater(x, k)  ones = Cast<to=7>(large)  count = ReduceSum(ones)  {labels}",
        f"{found}  {negated}",
        f"{found}  {branch}",
    ]:
        numbers = {"zero": 0.0, "k": 2.0, "start": 0, "four": [4], "end": [99]}
        model = graph(f"(float[N] x) => (y) {{ {body} }}", **numbers)
        yield Example(model, ([rand(4)], None), ([np.float32([0, 3, 3, 0, 3, 3])], None))


def beside_a_size_that_is_one_only_at_times():
    text = """(float[N] x, float[M] k) => (y) {
        count = Shape(x)  zeros = Expand(zero, count)  sum = Add(zeros, k)
        y = Concat<axis=0>(sum, k)
    }"""
    yield Example(graph(text, zero=0.0), ([rand(0), rand(1)], None), ([rand(3), rand(3)], None))
