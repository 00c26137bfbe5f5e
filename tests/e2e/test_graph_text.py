"""textsink and textparse, with their companion file."""

import pytest

from harness import convert, graph, rand, run, save

WEIGHTS = "w = i4[9,9] random(1, -8, 7)  v = f16[100] random(2)  t = f16[100] random(2)\n"
TEXT = f"mop-graph 1\n{WEIGHTS}output w output v output t output u1[99] random(3)\n"


def launch(line, folder, status=0):
    return run("mop-launch", *line.split(), cwd=folder, status=status)


@pytest.mark.parametrize("weights", ["file", "inline"])
def test_a_stored_model_gives_the_same_ir(tmp_path, weights):
    text = "(float[N,32] x) => (y) { t = MatMul(x, w)  u = Add(t, b)  y = Softmax(u) }"
    model = save(graph(text, w=rand(32, 80), b=rand(80)))
    launch(
        f"filesrc location={model} ! parse ! textsink location=a.mop weights={weights}", tmp_path
    )
    assert (tmp_path / "a.mop.bin").exists() == (weights == "file")

    direct, stored = convert(model), convert(tmp_path / "a.mop")
    assert stored.bin.read_bytes() == direct.bin.read_bytes()
    for part in ("layers", "edges"):
        ours, theirs = (ir.tree.find(part).iter() for ir in (stored, direct))
        assert [(e.tag, e.attrib) for e in ours] == [(e.tag, e.attrib) for e in theirs]


def test_the_companion_packs_narrow_types_and_holds_repeats_once(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    launch("filesrc location=a.txt ! parse ! textsink location=out/{name}.mop", tmp_path)
    assert (tmp_path / "out/a.mop.bin").stat().st_size < 400

    before = launch("filesrc location=a.txt ! textparse ! textsink", tmp_path).stdout
    assert launch("filesrc location=out/a.mop ! textparse ! textsink", tmp_path).stdout == before
    assert "random" not in before


def test_small_graphs_need_no_companion(tmp_path):
    (tmp_path / "a.mop").write_text("input x: f32[2]  output Add(x, 1.0)")
    launch("filesrc location=a.mop ! parse ! textsink location=b.mop", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mop", "b.mop"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("input x: f32[2]\ny = Rleu(x)", "line 2, column 5: there is no op named 'Rleu'"),
        ('weights "gone.bin"', "gone.bin"),
        ('weights "../w.bin"', "line 1, column 9"),
        ('weights "w.bin" output f32[99] stored(8, 396)', "w.bin"),
    ],
)
def test_errors_name_the_file_and_the_place(tmp_path, text, complaint):
    (tmp_path / "in").mkdir()
    for folder in (tmp_path, tmp_path / "in"):
        (folder / "w.bin").write_bytes(bytes(400))
    (tmp_path / "in/a.mop").write_text(text)
    said = launch("filesrc location=in/a.mop ! parse ! fakesink", tmp_path, status=1).stderr
    assert "a.mop" in said
    assert complaint in said
    assert said.count("\n") == 1
