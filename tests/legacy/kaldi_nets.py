"""Tiny Kaldi nets, one for each component and descriptor. Every input has WIDTH columns.

nnet1 and nnet2 nets are model text in which {3x4} and {4} stand for random arrays. nnet3 nets are
configurations for nnet3-init.
"""

import re
from pathlib import Path

import numpy as np

RECORDING = Path(__file__).with_name("kaldi.zip")
WIDTH = 12
IVECTOR = np.array([[0.5, -1, 0.25]], np.float32)


def frames(count: int = 17, width: int = WIDTH) -> np.ndarray:
    return np.sin(np.arange(count * width, dtype=np.float32) ** 1.1).reshape(count, width) * 1.5


def array_text(array: np.ndarray) -> str:
    rows = (" ".join(f"{number:.4f}" for number in row) for row in np.atleast_2d(array))
    return ("[\n  " if array.ndim == 2 else "[ ") + "\n  ".join(rows) + " ]\n"


def with_arrays(text: str) -> str:
    random = np.random.default_rng(1)
    return re.sub(
        r"\{([\dx]+)\}",
        lambda match: array_text(random.normal(0, 0.4, [*map(int, match[1].split("x"))])),
        text,
    )


def nnet1(*components: str) -> str:
    return "<Nnet>\n" + "".join(f"{c}\n<!EndOfComponent>\n" for c in components) + "</Nnet>\n"


def nnet2(*components: str) -> str:
    parts = (component.partition(" ") for component in components)
    body = "".join(f"<{kind}> {fields} </{kind}>\n" for kind, _, fields in parts)
    return f"<Nnet> <NumComponents> {len(components)} <Components> {body}</Components> </Nnet> "


def nnet3(output: str, *lines: str) -> str:
    """A line is "NAME = Type settings <- descriptor", or is passed on as it is."""
    config = [f"input-node name=input dim={WIDTH}"]
    for line in lines:
        if match := re.fullmatch(r"(\S+) = (\w+)(.*) <- (.*)", line):
            name, kind, settings, source = match.groups()
            config.append(f"component name={name} type={kind}Component{settings}")
            line = f"component-node name={name} component={name} input={source}"
        config.append(line)
    return "\n".join([*config, f"output-node name=output input={output}", ""])


def columns(name: str, source: str, first: int, width: int) -> str:
    return f"dim-range-node name={name} input-node={source} dim-offset={first} dim={width}"


def xvector(source: str, width: int, last: int, spread: str, counts: str = "") -> str:
    n_sums = 6 if spread == "true" else 3
    n_pooled = n_sums + 2 * bool(counts)
    return nnet3(
        "embedding",
        f"a = Affine input-dim={width} output-dim=3 <- {source}",
        f"sums = StatisticsExtraction input-dim=3 include-variance={spread} <- a",
        f"pooled = StatisticsPooling input-dim={1 + n_sums} left-context=0 right-context={last}"
        f" output-stddevs={spread}{counts} <- sums",
        f"embedding = Affine input-dim={n_pooled} output-dim=4 <- Round(pooled, 1)",
    )


def lstmp(name: str, source: str, width: int, delay: int) -> list[str]:
    return [
        f"{name}.w = Affine input-dim={width + 2} output-dim=16"
        f" <- Append({source}, IfDefined(Offset({name}.r, {delay})))",
        f"{name}.n = LstmNonlinearity cell-dim=4"
        f" <- Append({name}.w, IfDefined(Offset({name}.c, {delay})))",
        columns(f"{name}.c", f"{name}.n", 0, 4),
        columns(f"{name}.m", f"{name}.n", 4, 4),
        f"{name} = Affine input-dim=4 output-dim=5 <- {name}.m",
        columns(f"{name}.r", name, 0, 2),
    ]


LSTM = "{16x12} {16x3} {16} {4} {4} {4} {3x4}"
POOL = "9 12 <PoolSize> 2 <PoolStep> 1 <PoolStride> 3"
NNET1 = {
    "AddShift": nnet1("<AddShift> 12 12 <LearnRateCoef> 0 {12}", "<Rescale> 12 12 {12}"),
    "AffineTransform": nnet1("<AffineTransform> 5 12 {5x12} {5}", "<Softmax> 5 5"),
    "AveragePoolingComponent": nnet1(f"<AveragePoolingComponent> {POOL}"),
    "BlockSoftmax": nnet1("<BlockSoftmax> 12 12 [ 5 7 ]", "<HiddenSoftmax> 12 12"),
    "BlstmProjected": nnet1(f"<BlstmProjected> 6 12 <CellDim> 4 {LSTM} {LSTM}"),
    "ConvolutionalComponent": nnet1(
        "<ConvolutionalComponent> 6 12 <PatchDim> 2 <PatchStep> 2 <PatchStride> 6"
        " <Filters> {2x4} <Bias> {2}"
    ),
    "Copy": nnet1("<Copy> 4 12 [ 12 1 3 3 ]", "<Dropout> 4 4 <DropoutRate> 0.3"),
    "LengthNormComponent": nnet1("<LengthNormComponent> 12 12", "<Tanh> 12 12"),
    "LinearTransform": nnet1("<LinearTransform> 1 12 {1x12}", "<Sigmoid> 1 1"),
    "LstmProjected": nnet1(
        "<Splice> 24 12 [ -2 1 ]",
        "<LinearTransform> 12 24 {12x24}",
        f"<LstmProjected> 3 12 <CellDim> 4 <CellClip> 0.3 {LSTM}",
    ),
    "MaxPoolingComponent": nnet1(f"<MaxPoolingComponent> {POOL}"),
    "ParallelComponent": nnet1(
        "<ParallelComponent> 13 12 <NestedNnetCount> 2"
        f" <NestedNnet> 1 {nnet1('<Splice> 10 5 [ -3 0 ]')}"
        f" <NestedNnet> 2 {nnet1('<RecurrentComponent> 3 7 {3x7} {3x3} {3}')} </ParallelComponent>"
    ),
    "ParametricRelu": nnet1("<ParametricRelu> 12 12 {12} {12}"),
    "Splice-twice": nnet1("<Splice> 24 12 [ -1 2 ]", "<Splice> 72 24 [ -4 0 3 ]"),
}

STATS = "<ValueSum> [ ] <DerivSum> [ ] <Count> 0"
AFFINE = "<LearningRate> 0.1 <LinearParams> {12x12} <BiasParams> {12}"
BLOCKS = "<LearningRate> 0.1 <NumBlocks> 3 <LinearParams> {12x4} <BiasParams> {12}"
PATCHES = "<LearningRate> 0.1 <PatchDim> 3 <PatchStep> 1 <PatchStride> 4 <AppendedConv>"
FILTERS = "<FilterParams> {2x9} <BiasParams> {2} <IsGradient> F"
NNET2 = {
    "AffineComponent": nnet2(
        f"AffineComponent {AFFINE} <IsGradient> F",
        f"RectifiedLinearComponent <Dim> 12 {STATS}",
        f"AffineComponentPreconditioned {AFFINE} <Alpha> 4 <MaxChange> 1",
        f"SoftHingeComponent <Dim> 12 {STATS}",
        f"AffineComponentPreconditionedOnline {AFFINE} <RankIn> 2 <RankOut> 2 <UpdatePeriod> 1"
        " <NumSamplesHistory> 2000 <Alpha> 4 <MaxChangePerSample> 0.1",
        f"LogSoftmaxComponent <Dim> 12 {STATS}",
    ),
    "BlockAffineComponent": nnet2(
        f"BlockAffineComponent {BLOCKS}",
        f"TanhComponent <Dim> 12 {STATS}",
        f"BlockAffineComponentPreconditioned {BLOCKS} <Alpha> 4 <IsGradient> F",
        f"SigmoidComponent <Dim> 12 {STATS}",
    ),
    "Convolutional1dComponent": nnet2(f"Convolutional1dComponent {PATCHES} F {FILTERS}"),
    "Convolutional1dComponent-appended": nnet2(
        "ScaleComponent <Dim> 12 <Scale> 2", f"Convolutional1dComponent {PATCHES} T {FILTERS}"
    ),
    "DctComponent": nnet2("DctComponent <Dim> 12 <DctDim> 4 <Reorder> F <DctKeepDim> 3"),
    "DctComponent-reordered": nnet2("DctComponent <Dim> 12 <DctDim> 4 <Reorder> T <DctKeepDim> 4"),
    "FixedAffineComponent": nnet2(
        "FixedLinearComponent <CuMatrix> {6x12}",
        "FixedScaleComponent <Scales> {6}",
        "FixedBiasComponent <Bias> {6}",
        "FixedAffineComponent <LinearParams> {4x6} <BiasParams> {4}",
        "DropoutComponent <Dim> 4 <DropoutScale> 1 <DropoutProportion> 0.5",
    ),
    "MaxoutComponent": nnet2("MaxoutComponent <InputDim> 12 <OutputDim> 4"),
    "MaxpoolingComponent": nnet2(
        "MaxpoolingComponent <InputDim> 12 <OutputDim> 6 <PoolSize> 2 <PoolStride> 3"
    ),
    "PermuteComponent": nnet2("PermuteComponent <Reorder> [ 1 2 3 0 5 4 11 6 7 8 9 10 ]"),
    "PnormComponent": nnet2(
        "PnormComponent <InputDim> 12 <OutputDim> 4 <P> 3", f"NormalizeComponent <Dim> 4 {STATS}"
    ),
    "PowerComponent": nnet2("PowerComponent <InputDim> 12 <OutputDim> 12 <Power> 0.7"),
    "SpliceComponent": nnet2(
        "SpliceComponent <InputDim> 12 <Context> [ -1 0 1 2 ] <ConstComponentDim> 2",
        "SpliceMaxComponent <Dim> 42 <Context> [ -2 0 1 ]",
    ),
    "SumGroupComponent": nnet2(
        f"SoftmaxComponent <Dim> 12 {STATS}", "SumGroupComponent <Sizes> [ 1 6 2 3 ]"
    ),
}

CONVOLUTION = (
    "input-x-dim=2 input-y-dim=3 input-z-dim=2 filt-x-dim=1 filt-y-dim=2 filt-x-step=1"
    " filt-y-step=1 num-filters=3 input-vectorization-order="
)
TIME_HEIGHT = "num-filters-in=3 num-filters-out=2 height-in=4 height-offsets=-1,0,1"
ATTENTION = "num-heads=1 key-dim=2 value-dim=4 num-left-inputs=2 num-right-inputs=1 time-stride=2"
SINGLE = {
    "Affine": "input-dim=12 output-dim=1",
    "BackpropTruncation": "dim=12 scale=0.8",
    "BatchNorm": "dim=12 block-dim=4 target-rms=0.5",
    "BlockAffine": "input-dim=12 output-dim=6 num-blocks=3",
    "ClipGradient": "dim=12",
    "Composite": "num-components=2 component1='type=AffineComponent input-dim=12 output-dim=3'"
    " component2='type=TanhComponent dim=3'",
    "ConstantFunction": "input-dim=12 output-dim=3",
    "Convolution": CONVOLUTION + "zyx",
    "Convolution-yzx": CONVOLUTION + "yzx",
    "Dropout": "dim=12 dropout-proportion=0.25",
    "ElementwiseProduct": "input-dim=12 output-dim=4",
    "FixedAffine": "input-dim=12 output-dim=3",
    "FixedBias": "dim=12",
    "FixedScale": "dim=12",
    "GeneralDropout": "dim=12 dropout-proportion=0.25 continuous=true",
    "GruNonlinearity": "cell-dim=3",
    "Linear": "input-dim=12 output-dim=3",
    "LogSoftmax": "dim=12",
    "Maxpooling": "input-x-dim=2 input-y-dim=3 input-z-dim=2 pool-x-size=2 pool-y-size=2"
    " pool-z-size=1 pool-x-step=1 pool-y-step=1 pool-z-step=1",
    "NaturalGradientAffine": "input-dim=12 output-dim=3",
    "NaturalGradientPerElementScale": "dim=12",
    "NaturalGradientRepeatedAffine": "input-dim=12 output-dim=6 num-repeats=3",
    "NoOp": "dim=12",
    "Normalize": "dim=12 block-dim=4 target-rms=0.5 add-log-stddev=true",
    "OutputGruNonlinearity": "cell-dim=4",
    "PerElementOffset": "dim=12 block-dim=3",
    "PerElementScale": "dim=12",
    "Permute": "column-map=1,2,3,0,5,4,11,6,7,8,9,10",
    "Pnorm": "input-dim=12 output-dim=3",
    "RectifiedLinear": "dim=12",
    "RepeatedAffine": "input-dim=12 output-dim=4 num-repeats=2",
    "RestrictedAttention": ATTENTION,
    "RestrictedAttention-optional": f"{ATTENTION} num-left-inputs-required=1 output-context=false",
    "ScaleAndOffset": "dim=12 block-dim=6",
    "Sigmoid": "dim=12",
    "Softmax": "dim=12",
    "SpecAugmentTimeMask": "dim=12",
    "SumBlock": "input-dim=12 output-dim=4 scale=0.5",
    "SumGroup": "sizes=2,7,3",
    "Tdnn": "input-dim=12 output-dim=3 time-offsets=-3,0,2",
    "TimeHeightConvolution": f"{TIME_HEIGHT} height-out=4 time-offsets=-1,0,2",
    "TimeHeightConvolution-optional": f"{TIME_HEIGHT} height-out=2 height-subsample-out=2"
    " time-offsets=-2,0,1 required-time-offsets=0",
}
SPLICED = "Append(Offset(input, -2), Offset(input, 1))"
NNET3 = {
    name: nnet3("y", f"y = {name.split('-')[0]} {settings} <- input")
    for name, settings in SINGLE.items()
} | {
    "descriptors": nnet3(
        "Append(Sum(Scale(0.5, Offset(a, -1)), Offset(b, 2), Const(1.5, 3)), Offset(k, 7))",
        f"a = Affine input-dim=24 output-dim=3 <- {SPLICED}",
        "b = Tanh dim=3 <- a",
        "k = Constant output-dim=2 <- k",
    ),
    "delayed": nnet3("Offset(a, 3)", "a = Tanh dim=12 <- input"),
    "if-defined": nnet3(
        "Append(a, IfDefined(Offset(a, -3)))", f"a = Affine input-dim=24 output-dim=3 <- {SPLICED}"
    ),
    "ivector": nnet3(
        "a",
        "input-node name=ivector dim=3",
        "a = Affine input-dim=27 output-dim=3"
        " <- Append(Offset(input, -1), input, ReplaceIndex(ivector, t, 0))",
    ),
    "lstmp": nnet3(
        "Append(Offset(second, -1), Offset(second, 4))",
        *lstmp("first", SPLICED, 24, -3),
        *lstmp("second", "Append(Offset(first, -2), Offset(first, 2))", 10, -1),
    ),
    "blstmp": nnet3(
        "Append(forward, backward)",
        *lstmp("forward", SPLICED, 24, -2),
        *lstmp("backward", SPLICED, 24, 3),
    ),
    "lstm-dropout": nnet3(
        "n",
        "mask = DropoutMask output-dim=3 dropout-proportion=0.2 <- mask",
        "n = LstmNonlinearity cell-dim=3 use-dropout=true"
        " <- Append(input, IfDefined(Offset(c, -1)), mask)",
        columns("c", "n", 0, 3),
    ),
    "gru-projected": nnet3(
        "g",
        "w = Affine input-dim=14 output-dim=8 <- Append(input, IfDefined(Offset(s, -2)))",
        "g = GruNonlinearity cell-dim=3 recurrent-dim=2"
        " <- Append(w, IfDefined(Offset(c, -3)), IfDefined(Offset(s, -2)))",
        columns("c", "g", 3, 3),
        "s = Linear input-dim=3 output-dim=2 <- c",
    ),
    "xvector": xvector(SPLICED, 24, 10000, "true"),
    "xvector-short": xvector("Offset(input, 2)", 12, 8, "false", " num-log-count-features=2"),
    "peepholes-apart": nnet3(
        "c",
        "p = PerElementScale dim=12 <- IfDefined(Offset(Scale(0.5, c), -1))",
        "c = Tanh dim=12 <- Sum(Offset(input, -1), p)",
    ),
}

NETS = {
    f"nnet{generation}-{name}": text
    for generation, nets in enumerate((NNET1, NNET2, NNET3), 1)
    for name, text in nets.items()
}
