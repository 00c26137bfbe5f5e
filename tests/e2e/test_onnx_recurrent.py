"""RNN, GRU and LSTM."""

import numpy as np
import pytest

from harness import check, graph, rand, reference, refusal, sample_inputs, single
from harness.sweeps import sweep

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
TIME, BATCH, FEATURES, HIDDEN = 5, 3, 4, 6


def weights(op, directions):
    """Small, so that unbounded activations do not overflow."""
    rows = GATES[op] * HIDDEN
    shapes = (rows, FEATURES), (rows, HIDDEN), (2 * rows,)
    return [rand(directions, *shape, low=-0.5, high=0.5) for shape in shapes]


def activations(draw, count):
    parameters = {"Sigmoid": 0, "Tanh": 0, "Relu": 0, "Softsign": 0, "Softplus": 0, "LeakyRelu": 1}
    parameters |= {"Elu": 1, "ThresholdedRelu": 1, "HardSigmoid": 2, "ScaledTanh": 2, "Affine": 2}
    names = draw.choices(list(parameters), k=count)
    alphas = [draw.uniform(0.1, 0.6) for name in names if parameters[name] > 0]
    betas = [draw.uniform(0.1, 0.6) for name in names if parameters[name] > 1]
    given = {"activations": names, "activation_alpha": alphas, "activation_beta": betas}
    return {name: values for name, values in given.items() if values}


@sweep(24, 300)
def test_recurrent(draw):
    op, direction = draw.choice(list(GATES)), draw.pick("forward", "reverse", "bidirectional")
    directions = 1 + (direction == "bidirectional")
    attributes = {"direction": direction, "hidden_size": HIDDEN, "outputs": 2 + (op == "LSTM")}

    def sometimes(value):
        return value if draw.random() < 0.3 else None

    w, r, bias = weights(op, directions)
    lengths = sometimes(np.int32(draw.ints(BATCH, 1, TIME)))
    rest = [draw.pick(bias, None), lengths, sometimes(rand(directions, BATCH, HIDDEN))]
    if op == "LSTM":
        rest += [
            sometimes(rand(directions, BATCH, HIDDEN)),
            sometimes(rand(directions, 3 * HIDDEN)),
        ]
        attributes["input_forget"] = sometimes(1)
    if op == "GRU":
        attributes["linear_before_reset"] = draw.flag()
    attributes["clip"] = sometimes(0.7)
    attributes |= sometimes(activations(draw, directions * max(1, GATES[op] - 1))) or {}
    check(draw.loosen(single(op, rand(TIME, BATCH, FEATURES), w, r, *rest, **attributes), [0, 1]))


@pytest.mark.parametrize("op", GATES)
def test_batch_first_layout(op):
    """ONNX Runtime has only the other layout, so its answer is transposed."""
    x, h, given = rand(TIME, BATCH, FEATURES), rand(2, BATCH, HIDDEN), weights(op, 2)
    attributes = {"direction": "bidirectional", "hidden_size": HIDDEN, "outputs": 2}
    plain = single(op, x, *given, None, h, **attributes)
    y, last = reference(plain, sample_inputs(plain)).values()
    model = single(op, x.swapaxes(0, 1), *given, None, h.swapaxes(0, 1), layout=1, **attributes)
    ir = check(model, expected={"y0": y.transpose(2, 0, 1, 3), "y1": last.swapaxes(0, 1)})
    assert ir.layers[f"{op}Sequence"] == 1


def test_mismatched_weights_are_named():
    w, r, _ = weights("GRU", 1)
    message = refusal(single("LSTM", rand(TIME, BATCH, FEATURES), w, r, hidden_size=HIDDEN))
    assert "the weights should be [1,24,4], not f32[1,18,4]" in message


@pytest.mark.parametrize(
    ("per_channel", "direction", "lengths"),
    [(False, "bidirectional", ""), (True, "bidirectional", ""), (False, "forward", "lengths")],
)
def test_a_dynamically_quantized_lstm_rounds_its_activations(per_channel, direction, lengths):
    random, stored = np.random.default_rng(0), {"lengths": np.int32([4])} if lengths else {}
    n_directions = 1 + (direction == "bidirectional")
    for name, depth in ("w", 5), ("r", 3):
        shape = (n_directions, 12)[: 1 + per_channel]
        stored[name] = random.integers(-60, 60, (n_directions, depth, 12), np.int8)
        stored[f"{name}s"] = random.uniform(0.02, 0.04, shape).astype(np.float32)
        stored[f"{name}z"] = np.zeros(shape, np.int8)
    model = graph(
        f"""(float[6,1,5] x) => (y) {{
            y = com.microsoft.DynamicQuantizeLSTM<hidden_size = 3, direction = "{direction}">(
                x, w, r, , {lengths}, , , , ws, wz, rs, rz)
        }}""",
        **stored,
    )
    x = rand(6, 1, 5)
    x[-1] *= 5
    check(model, inputs={"x": x})
