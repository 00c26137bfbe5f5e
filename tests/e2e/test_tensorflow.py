"""TensorFlow's files. zoo.tf.fixtures made the small ones; the Keras networks need --full."""

import codecs
import shutil

import numpy as np
import pytest

import zoo.tf
from harness import HALF, ROOT, SINGLE, Case, assert_close, convert, refusal, run

FIXTURES = ROOT / "tests" / "e2e" / "tensorflow"
SEQUENCES = ("LSTMSequence", "GRUSequence", "RNNSequence")


def fixture(name):
    return Case(FIXTURES / name)


def judged(name, *args):
    ir = fixture(name).convert(*args)
    fixture(name).judge(ir)
    return ir


def copy_of(name, tmp_path):
    return Case(shutil.copytree(FIXTURES / name, tmp_path / name))


@pytest.mark.parametrize("case", Case.under(FIXTURES), ids=str)
def test_fixture(case):
    case.judge(case.convert())
    case.judge(convert(case.model, pipeline="tfparse ! middle disable=all ! back disable=all"))


# Layout


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("scaled", "middle disable=eltwise-1d-input-reshape ! back"),
        ("shuffled", "middle ! back disable=shuffle-channel"),
        ("excited", "middle disable=sink-transposes ! back disable=sink-transposes"),
    ],
)
def test_each_layout_pass_is_needed_to_leave_transposes_only_at_the_ends(name, line):
    assert judged(name).layers["Transpose"] == 2
    assert convert(fixture(name).model, pipeline=f"parse ! {line}").layers["Transpose"] >= 4


@pytest.mark.parametrize("shape", ["[1,2,2,3]", "[?,?,?,3]"])
def test_nearest_resizing_needs_no_transposes_and_doubling_stays_one_layer(shape):
    layers = judged("pyramid", "--input_shape", shape).layers
    assert (layers["Interpolate"], layers["Transpose"]) == (1, 2)


def test_a_channel_shuffle_is_one_layer():
    layers = judged("shuffled", "--static_shape").layers
    assert layers == {"Convolution": 2, "Gather": 1, "Transpose": 2}


def test_no_transpose_is_left_if_the_ports_may_have_channels_first():
    ir = fixture("excited").convert("--layout=x0(nhwc->nchw),y0(nhwc->nchw)")
    assert ir.layers["Transpose"] == 0


# Control flow


def test_recurrent_layers_become_sequences():
    layers = judged("recurrent").layers
    assert [layers[name] for name in (*SEQUENCES, "Loop")] == [1, 2, 1, 0]


def test_a_tensorflow_1_cell_becomes_a_sequence_and_the_training_branch_goes():
    layers = judged("meta").layers
    assert [layers[name] for name in ("LSTMSequence", "Loop", "If", "RandomUniform")] == [
        1,
        0,
        0,
        0,
    ]


def test_unread_nodes_in_loops_and_branches_are_no_outputs():
    assert fixture("unread").convert().model.output().names == {"y", "y:0"}


def test_a_variable_that_changes_becomes_state():
    assert convert(FIXTURES / "counter").layers["Assign"] == 1


def test_a_write_inside_a_flat_conditional_is_refused():
    said = refusal(fixture("meta").model, "--freeze_placeholder_with_value=training->True")
    assert "changes a variable" in said


# Names


def test_the_ports_of_a_graph_answer_with_and_without_the_index():
    model = fixture("excited").convert().model
    assert (model.input().names, model.output().names) == ({"x0", "x0:0"}, {"y0", "y0:0"})


def test_a_graph_is_cut_by_tensor_or_by_node():
    ir = fixture("excited").convert("--input=Relu:0", "--output=Mean")
    x = np.random.default_rng(0).random((2, 6, 5, 4), np.float32)
    assert_close(ir.infer({"Relu:0": x})["Mean"], x.mean((1, 2)))


def test_what_an_iterator_gives_is_an_input(tmp_path):
    (tmp_path / "model.pbtxt").write_text("""
        node { name: "data" op: "IteratorV2" }
        node { name: "next" op: "IteratorGetNext" input: "data"
               attr { key: "output_types" value { list { type: [DT_STRING, DT_INT32] } } }
               attr { key: "output_shapes" value { list { shape {} shape { dim { size: 3 } } } } } }
        node { name: "y" op: "Neg" input: "next:1" }
    """)
    ir = convert(tmp_path / "model.pbtxt")
    assert_close(
        ir.infer({"next:1": np.arange(3, dtype=np.int32)})["y"], -np.arange(3, dtype=np.int32)
    )


def test_the_rank_of_an_input_follows_from_its_users():
    assert str(judged("shapeless").model.input().partial_shape) == "[?,?,?,?]"


# SavedModels and checkpoints


def test_tags_and_signatures_choose_what_is_converted():
    case = fixture("tagged")
    x, y = case.arrays("inputs"), case.arrays("expected")["out"]
    assert_close(case.convert("--saved_model_tags=train").infer(x)["loss"], y * y)
    assert_close(case.convert("--saved_model_signature=other").infer(x)["minus"], -y)
    assert "'train', 'serve'" in refusal(case.model, "--saved_model_tags=serve,gpu", status=2)
    assert "'other'" in refusal(case.model, "--saved_model_signature=third", status=2)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("keras3", ["--saved_model_dir=model"]),
        ("keras2", ["--input_model=model/saved_model.pb"]),
        ("text", ["--input_model=model.pbtxt", "--input_model_is_text"]),
        ("meta", ["--input_meta_graph=model.ckpt.meta"]),
    ],
)
def test_the_flags_that_give_the_model(name, flags, tmp_path):
    case = fixture(name)
    run("mop-convert", *flags, "--output_dir", tmp_path, "--model_name=net", cwd=case.folder)
    assert (tmp_path / "net.bin").read_bytes() == case.convert().bin.read_bytes()


@pytest.mark.parametrize(
    "name", ["model.ckpt", "model.ckpt.index", "model.ckpt.data-00000-of-00001", ""]
)
def test_a_checkpoint_goes_by_its_prefix_its_files_or_its_folder(name, tmp_path):
    case = fixture("meta")
    graph = shutil.copy(case.model, tmp_path / "graph.meta")
    assert "graph.index" in refusal(graph)
    case.judge(convert(graph, "--input_checkpoint", case.folder / name))


def test_the_checkpoint_of_another_model_is_refused():
    other = fixture("keras3").model / "variables" / "variables"
    assert "has no variable" in refusal(fixture("meta").model, "--input_checkpoint", other)


# Damage


@pytest.mark.parametrize(
    "part",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"],
)
def test_a_file_that_is_cut_short_is_refused(part, tmp_path):
    case = copy_of("keras3", tmp_path)
    (case.model / part).write_bytes((case.model / part).read_bytes()[:100])
    assert len(refusal(case.model).splitlines()) == 1


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("flow1", "model.pb"),
        ("flow2", "model.pb"),
        ("meta", "model.ckpt.index"),
        ("recurrent", "model.pb"),
    ],
)
def test_changed_bytes_never_crash(name, part, tmp_path):
    case, random = copy_of(name, tmp_path), np.random.default_rng(0)
    whole = np.fromfile(case.folder / part, np.uint8)
    for _ in range(25):
        changed = whole.copy()
        changed[random.integers(whole.size, size=2)] ^= random.integers(1, 4, 2, np.uint8)
        changed.tofile(case.folder / part)
        done = run("mop-convert", case.model, "--output_dir", tmp_path, status=None)
        assert done.returncode == 0 or done.stderr


def test_text_as_an_editor_saves_it(tmp_path):
    case = copy_of("text", tmp_path)
    text = case.model.read_bytes()
    case.model.write_bytes(codecs.BOM_UTF8 + (b"# A comment\n" + text).replace(b"\n", b"\r\n"))
    case.judge(case.convert())
    case.model.write_bytes(text.replace(b'op: "Placeholder"', b"op: ]"))
    assert "line 3, column 7" in refusal(case.model)


def test_a_keras_file_is_told_how_to_export(tmp_path):
    (tmp_path / "model.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    assert "load_model(path).export(" in refusal(tmp_path / "model.h5")


# Whole networks


@pytest.mark.full
@pytest.mark.parametrize("form", ["frozen", "saved"])
@pytest.mark.parametrize("name", zoo.tf.NAMES)
def test_network(name, form):
    case = Case(zoo.tf.network(name) / form)
    ir = case.convert()
    case.judge(ir, SINGLE)
    assert ir.model.input().partial_shape[0].is_dynamic
    if name in zoo.tf.RECURRENT_NETWORKS:
        assert (sum(ir.layers[kind] for kind in SEQUENCES), ir.layers["Loop"]) == (4, 0)
    elif "convnext" not in name:  # whose dense layers work on the last axis
        assert ir.layers["Transpose"] <= 2
    if form == "saved":
        case.judge(case.convert("--compress_to_fp16"), HALF)
