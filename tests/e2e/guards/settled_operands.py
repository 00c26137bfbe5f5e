from harness import graph, rand
from harness.faults import Example


def in_a_second_run():
    for layer, constants in [
        ("Conv(k, w)", {"w": rand(3, 3, 1, 1)}),
        ('AveragePool<kernel_shape=[1,2], auto_pad="SAME_UPPER">(k)', {}),
    ]:
        for op in "Add", "Sub", "Mul":
            text = f"(float[2,3,2,4] x) => (y) {{ c = {layer}  y = {op}(c, x) }}"
            runs = [([rand(2, 3, 2, 4)], None) for _ in range(2)]
            yield Example(graph(text, k=rand(2, 3, 2, 4), **constants), *runs)
