"""The command line of mop-convert: what scripts written for mo and ovc rely on."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest

from harness import IR, ROOT, check, convert, graph, program, run, save
from zoo import sample

PLAIN = "filesrc location=net.onnx ! parse ! middle ! back ! irsink location=net.xml"


@pytest.fixture
def folder(tmp_path):
    shutil.copy(save(sample.model()), tmp_path / "net.onnx")
    return tmp_path


def line(*flags):
    return run("mop-convert", "--print-pipeline", *flags).stdout.strip()


def test_checkpoint_may_follow_a_tensorflow_graph():
    assert "parse input-checkpoint=weights !" in line("net.pb", "weights")


def test_the_printed_line_has_no_control_characters_and_runs(folder):
    name = "it's \x1b[2J\x9b7\\.onnx"
    (folder / "net.onnx").rename(folder / name)
    printed = line(name, "--model_name=net")
    assert printed.isprintable()
    for command in (
        ["bash", "-c", f'"$0" {printed}', program("mop-launch")],
        [program("mop-launch"), printed],
    ):
        subprocess.run(command, cwd=folder, check=True)
        (folder / "net.xml").unlink()
        (folder / "net.bin").unlink()


def test_default_line():
    assert line("net.onnx") == PLAIN


@pytest.mark.parametrize(
    "flags",
    [
        "--input_model net.onnx",
        "--input_model=net.onnx",
        "-m net.onnx",
        "-w=net.onnx",
        "-mnet.onnx",
        "--input-model net.onnx",
        "-- net.onnx",
        "-m other.onnx -m net.onnx",
        "net.onnx --compress_to_fp16 --compress_to_fp16=False",
        "--compress_to_fp16 false net.onnx",
        "net.onnx --data_type FP32 --extensions= --transform= --static_shape=False",
        "net.onnx --use_new_frontend --disable_resnet_optimization --silent --log_level=ERROR",
    ],
)
def test_spellings_of_the_default(flags):
    assert line(*flags.split()) == PLAIN


@pytest.mark.parametrize(
    ("flags", "part"),
    [
        ("--compress_to_fp16", "back ! compress type=f16 ! irsink"),
        ("--compress_to_fp16 TRUE", "compress type=f16"),
        ("--compress", "compress type=f16"),
        ("--data_type=half", "compress type=f16"),
        ("--compress_weights int4 --group_size 64", "compress type=int4 group-size=64 ! irsink"),
        ("--compress_weights=int8 --compress_to_fp16", "type=int8 ! compress type=f16"),
        ("--framework onnx -b4", "! onnxparse batch=4 !"),
        ("--output b --input a", "parse input=a output=b !"),
        ("-ms 5 -s 2 --reverse", "preprocess mean=5 scale=2 reverse-channels=true ! middle"),
        ("--static_shape", "middle static-shape=true"),
    ],
)
def test_flags_become_properties(flags, part):
    assert part in line("net.onnx", *flags.split())


@pytest.mark.parametrize(
    ("flags", "location"),
    [
        ("a/b.pb.frozen", "b.pb.xml"),
        (".hidden", "model.xml"),
        ("--saved_model_dir a/b", "saved_model.xml"),
        ("--input_meta=a/b.meta -o out", "out/b.xml"),
        ("a.onnx --output_model x/y", "x/y.xml"),
        ("a.onnx --output_model x/y.xml", "x/y.xml"),
        ("a.onnx --output_model x/y/", "x/y/a.xml"),
        ("a.onnx --output_model .", "./a.xml"),
    ],
)
def test_output_names(flags, location):
    assert line(*flags.split()).endswith(f"irsink location={location}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give a model"),
        ("a b", "unexpected argument 'b'"),
        ("a -m b", "unexpected argument 'a'"),
        ("a --mean_valeus 1", "did you mean '--mean_values'"),
        ("a --input_s 1", "--input_shape, --input_symbol"),
        ("a --output", "--output needs a value"),
        ("a --output --silent", "--output needs a value"),
        ("a --compress_to_fp16=maybe", "True or False"),
        ("a --data_type FP8", "FP16, half, FP32 or float"),
        ("a --compress_weights int3", "--compress_weights: "),
        ("a --group_size 32", "needs --compress_weights int4"),
        ("a --batch 0", "positive"),
        ("a --batch 2 --input_shape [1]", "cannot be used together"),
        ("a --scale 2 --scale_values [2]", "cannot be used together"),
        ("a --log_level LOUD", "not 'LOUD'"),
        ("a --framework darknet", "--framework darknet is not supported"),
        ("a --framework onnx --counts c", "--counts is not supported by onnxparse"),
        ("a --transform LowLatency2,Pruning", "--transform: Pruning is not supported"),
        ("a -k map.xml", "-k is not supported"),
    ],
)
def test_wrong_usage(flags, message):
    said = run("mop-convert", *flags.split(), status=2)
    assert message in said.stderr
    assert said.stderr.count("\n") == 1
    assert not said.stdout


def test_success(folder):
    done = run("mop-convert", "-m", "net.onnx", "-o", "new/{name} ü", "-n", "a b", cwd=folder)
    ir = IR(folder / "new/{name} ü/a b.xml")
    assert ir.model.get_friendly_name() == "a b"
    assert done.stdout.splitlines()[:2] == [
        "Inputs   image f32[?,3,32,32]",
        "Outputs  scores f32[?,10]",
    ]
    assert f"Layers   {ir.layers.total()}," in done.stdout
    assert done.stdout.endswith(f"[ SUCCESS ] XML file: {ir.xml}\n[ SUCCESS ] BIN file: {ir.bin}\n")
    assert not done.stderr


def test_silent_leaves_only_the_success_lines(folder):
    lines = run("mop-convert", "net.onnx", "--silent", cwd=folder).stdout.splitlines()
    assert [text[:11] for text in lines] == ["[ SUCCESS ]"] * 3


def test_progress_without_a_terminal_comes_in_lines(folder):
    said = run("mop-convert", "net.onnx", "--progress", cwd=folder).stderr
    assert said.endswith("100%\n")
    assert "\r" not in said


def test_progress_on_a_terminal_is_a_bar_that_goes_away(folder):
    screen, terminal = os.openpty()
    command = [program("mop-convert"), "net.onnx", "--progress"]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    # A terminal hands its text over in pieces, and ends with an error.
    with os.fdopen(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while piece := file.read(65536):
            shown += piece
    assert shown.endswith(b"[" + b"#" * 30 + b"] 100%\r\x1b[K")


def test_failure_says_nothing_of_success(folder):
    done = run("mop-convert", "missing.onnx", status=1, cwd=folder)
    assert "missing.onnx" in done.stderr
    assert not done.stdout


def test_printed_line_gives_the_same_files(folder):
    flags = ("net.onnx", "--input", "image[2, 3, 32, 32]", "-ms", "(1, 2, 3)", "--compress_to_fp16")
    run("mop-convert", *flags, "-o", "it's here", cwd=folder)
    run("mop-launch", line(*flags), cwd=folder)
    for name in ("net.xml", "net.bin"):
        assert (folder / name).read_bytes() == (folder / "it's here" / name).read_bytes()


def test_disable_fusing():
    assert not convert(sample.model()).layers["Multiply"]
    assert check(sample.model(), "--disable_fusing").layers["Multiply"] == 1


def test_version():
    assert re.fullmatch(r"mop-convert \d+\.\d+\.\d+\n", run("mop-convert", "--version").stdout)


def test_the_manual_has_every_flag():
    table = (ROOT / "convert/flags.c").read_text()
    manual = (ROOT / "docs/migrating-from-mo.md").read_text()
    flags = re.findall(r'^  \{ "([\w-]+)"', table, re.MULTILINE)
    assert len(flags) > 60
    assert [flag for flag in flags if not re.search(rf"`--?{flag}\b", manual)] == []


@pytest.mark.parametrize(
    ("elements", "flags", "property_", "flag"),
    [
        ("parse input-shape=[1],[2]", ["--input_shape=[1],[2]"], "`input-shape`", "--input_shape"),
        ("parse ! preprocess scale=0", ["--scale=0"], "`scale`:", "--scale:"),
        ("parse ! preprocess scale=0", ["--scale_values=0"], "`scale`:", "--scale_values:"),
        ("parse input=t", ["--input=t"], '`input="t[1,3]"`', '--input "t[1,3]"'),
    ],
)
def test_the_library_speaks_of_properties_and_the_program_of_flags(
    tmp_path, elements, flags, property_, flag
):
    model = save(graph("(float[2] x) => (float[2] y) { t = example.Odd(x)  y = Relu(t) }"))
    line = f"filesrc location={model} ! {elements} ! fakesink"
    library = run("mop-launch", line, status=None).stderr
    program = run("mop-convert", model, *flags, status=None, cwd=tmp_path).stderr
    assert property_ in library
    assert program.removeprefix("mop-convert") == library.removeprefix("mop-launch").replace(
        property_, flag
    )


def test_the_library_names_no_flag():
    folders = ("core", "elements", "frontend", "serializer")
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")):
        assert not re.findall(r'"[^"\n]*(?<![-\w])--[a-z][^"\n]*"', path.read_text()), path
