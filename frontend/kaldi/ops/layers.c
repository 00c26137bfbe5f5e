/* Components that work on whole frames or on blocks of their columns. A row's `data` is the name of
 * the attribute that it reads, where generations differ in that. */
#include <math.h>

#include "frontend/kaldi/net.h"

/* Kaldi's floors: of a probability, of a mean square, and of a learned scale's magnitude. */
#define LEAST_PROBABILITY 1e-20
#define LEAST_SQUARE 0x1p-66
#define LEAST_SCALE 1e-4

MopValue *
mop_kaldi_vector (MopCall *call, const char *name)
{
  const MopRawAttr *attr = mop_need_attr (call, name, MOP_RAW_TENSOR);

  return attr ? mop_as_vector (call->b, mop_const (call->b, attr->tensor))
              : mop_fail (call->b, "no vector");
}

MopValue *
mop_kaldi_matrix (MopCall *call, const char *name)
{
  const MopRawAttr *attr = mop_need_attr (call, name, MOP_RAW_TENSOR);
  MopValue *array = attr ? mop_const (call->b, attr->tensor) : mop_fail (call->b, "no matrix");

  return mop_rank (array) == 1 ? mop_add_axes (call->b, array, MOP_INTS (0)) : array;
}

MopValue *
mop_kaldi_affine (MopBuilder *b, MopValue *x, MopValue *weights, MopValue *bias)
{
  MopValue *product = mop_matmul (b, x, weights, FALSE, TRUE);

  if (bias && mop_size_of (bias, 0) > 0 && mop_size_of (bias, 0) != mop_size_of (weights, 0))
    return mop_fail (b, "the bias %s does not fit the weights %s", mop_type_text (b, bias),
                     mop_type_text (b, weights));
  return bias && mop_size_of (bias, 0) > 0 ? mop_add (b, product, bias) : product;
}

MopValue *
mop_kaldi_rows (MopBuilder *b, MopValue *x, MopInts sizes)
{
  gint64 target[MOP_MAX_RANK] = { 0 };

  for (guint i = 0; i < sizes.n; i++)
    if ((target[i + 1] = sizes.at[i]) == 0)
      return mop_fail (b, "a size is 0");
  return mop_reshape (b, x, mop_vector (b, (MopInts){ target, sizes.n + 1 }), TRUE);
}

/* [frames, blocks, @size], unless there is one block. */
static MopValue *
in_blocks (MopBuilder *b, MopValue *x, gint64 size)
{
  return mop_size_of (x, 1) == size ? x : mop_kaldi_rows (b, x, MOP_INTS (-1, size));
}

/* Products */

static MopValue *
affine (MopBuilder *b, MopCall *call)
{
  const char *matrix = call->row->data ? call->row->data : "LinearParams";
  const char *bias = g_str_equal (matrix, "0") ? "1" : "BiasParams";
  MopValue *weights = mop_kaldi_matrix (call, matrix), *x = mop_arg (call, 0);

  if (mop_has_attr (call, "NumRepeats"))
    x = in_blocks (b, x, mop_size_of (weights, 1));
  return mop_lower_rows (
      b, mop_kaldi_affine (b, x, weights,
                           mop_has_attr (call, bias) ? mop_kaldi_vector (call, bias) : NULL));
}

static MopValue *
block_affine (MopBuilder *b, MopCall *call)
{
  gint64 n_blocks = mop_need_int (call, "NumBlocks");
  MopValue *weights = mop_kaldi_matrix (call, "LinearParams");
  MopValue *blocks =
      mop_reshape (b, weights, MOP_VECTOR (b, n_blocks, -1, mop_size_of (weights, 1)), FALSE);
  MopValue *x = mop_permute (b, mop_kaldi_rows (b, mop_arg (call, 0), MOP_INTS (n_blocks, -1)),
                             MOP_INTS (1, 0, 2));
  MopValue *y = mop_lower_rows (
      b, mop_permute (b, mop_matmul (b, x, blocks, FALSE, TRUE), MOP_INTS (1, 0, 2)));

  return mop_add (b, y, mop_kaldi_vector (call, "BiasParams"));
}

static MopValue *
dct (MopBuilder *b, MopCall *call)
{
  gint64 size = mop_need_int (call, "DctDim"), kept = mop_get_int (call, "DctKeepDim", 0);
  gboolean reorder = mop_get_bool (call, "Reorder", FALSE);
  MopValue *x =
      mop_kaldi_rows (b, mop_arg (call, 0), reorder ? MOP_INTS (size, -1) : MOP_INTS (-1, size));
  MopValue *zero = mop_index (b, 0), *one = mop_index (b, 1);
  MopValue *n = mop_range (b, zero, mop_index (b, size), one, MOP_F64);
  MopValue *k = mop_add_axes (
      b, mop_range (b, zero, mop_index (b, kept > 0 ? kept : size), one, MOP_F64), MOP_INTS (1));
  MopValue *cosines = mop_cos (
      b, mop_multiply (b, k, mop_affine (b, n, G_PI / (gdouble)size, G_PI / 2 / (gdouble)size)));
  MopValue *gains =
      mop_sqrt (b, mop_affine (b, mop_sign (b, k), 1 / (gdouble)size, 1 / (gdouble)size));
  MopValue *basis = mop_materialize (b, mop_cast (b, mop_multiply (b, cosines, gains), MOP_F32));

  return mop_lower_rows (b, reorder ? mop_matmul (b, basis, x, FALSE, FALSE)
                                    : mop_matmul (b, x, basis, FALSE, TRUE));
}

/* Scales and shifts */

/* Applies @op with a vector that repeats across the frame. */
static MopValue *
by_blocks (MopBuilder *b, MopOp op, MopValue *x, MopValue *vector)
{
  gint64 width = mop_need_size (b, x, 1), size = mop_size_of (vector, 0);

  if (size < 1 || width % size != 0)
    return mop_fail (b, "%s does not fit %s", mop_type_text (b, vector), mop_type_text (b, x));
  return mop_build (
      b, op,
      (MopValue *[]){ x, mop_materialize (b, mop_tile (b, vector, MOP_VECTOR (b, width / size))) },
      2, NULL);
}

static MopValue *
per_element (MopBuilder *b, MopCall *call)
{
  return by_blocks (b, call->row->variant, mop_arg (call, 0),
                    mop_kaldi_vector (call, call->row->data));
}

static MopValue *
scale_and_offset (MopBuilder *b, MopCall *call)
{
  MopValue *scales = mop_kaldi_vector (call, "Scales"),
           *least = mop_scalar (b, MOP_F32, LEAST_SCALE);
  MopValue *size = mop_maximum (b, mop_abs (b, scales), least);
  MopValue *is_negative = mop_less (b, scales, mop_scalar (b, MOP_F32, 0));
  MopValue *x = by_blocks (b, MOP_OP_Multiply, mop_arg (call, 0),
                           mop_select (b, is_negative, mop_negative (b, size), size));

  return by_blocks (b, MOP_OP_Add, x, mop_kaldi_vector (call, "Offsets"));
}

static MopValue *
batch_norm (MopBuilder *b, MopCall *call)
{
  MopValue *variance = mop_affine (b, mop_relu (b, mop_kaldi_vector (call, "StatsVar")), 1,
                                   mop_need_float (call, "Epsilon"));
  MopValue *scale = mop_divide (b, mop_scalar (b, MOP_F32, mop_need_float (call, "TargetRms")),
                                mop_sqrt (b, variance));
  MopValue *shift = mop_negative (b, mop_multiply (b, mop_kaldi_vector (call, "StatsMean"), scale));

  if (mop_need_float (call, "Count") == 0)
    return mop_refuse (b, "it has no statistics yet, and Kaldi would make up random ones");
  return by_blocks (b, MOP_OP_Add, by_blocks (b, MOP_OP_Multiply, mop_arg (call, 0), scale), shift);
}

static MopValue *
dropout (MopBuilder *b, MopCall *call)
{
  return mop_affine (b, mop_arg (call, 0), 1 - mop_need_float (call, "DropoutProportion"), 0);
}

static MopValue *
dropout_mask (MopBuilder *b, MopCall *call)
{
  gdouble dropped = mop_need_float (call, "DropoutProportion");

  return mop_full (b, MOP_VECTOR (b, 1, mop_need_int (call, "OutputDim")), MOP_F32,
                   mop_get_bool (call, "Continuous", FALSE) ? 1 : 1 - dropped);
}

static MopValue *
constant (MopBuilder *b, MopCall *call)
{
  MopValue *row = mop_add_axes (b, mop_kaldi_vector (call, "Output"), MOP_INTS (0));

  if (call->n_args == 0)
    return row;
  return mop_broadcast (
      b, row, MOP_CONCAT (b, 0, mop_sizes (b, mop_arg (call, 0), MOP_INTS (0)), MOP_VECTOR (b, 1)),
      MOP_BROADCAST_BIDIRECTIONAL);
}

/* Nonlinearities */

static MopValue *
softmax (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_softmax (b, mop_arg (call, 0), 1);

  return call->version == 1 ? y : mop_clamp (b, y, LEAST_PROBABILITY, 1);
}

static MopValue *
log_softmax (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_log_softmax (b, mop_arg (call, 0), 1);

  return call->version == 2 ? mop_clamp (b, y, log (LEAST_PROBABILITY), 0) : y;
}

static MopValue *
block_softmax (MopBuilder *b, MopCall *call)
{
  MopInts sizes = mop_need_ints (call, "List");
  MopValue *axis = mop_index (b, 1);
  MopValue *first = mop_variadic_split (b, mop_arg (call, 0), axis, mop_vector (b, sizes));
  g_autofree MopValue **parts = g_new (MopValue *, sizes.n);

  for (guint i = 0; i < sizes.n; i++)
    parts[i] = mop_softmax (b, mop_sibling (b, first, i), 1);
  return mop_concat (b, parts, sizes.n, 1);
}

static MopValue *
parametric_relu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *above = mop_kaldi_vector (call, "0");
  MopValue *is_above = mop_greater_equal (b, x, mop_scalar_like (b, x, 0));

  return mop_multiply (b, x, mop_select (b, is_above, above, mop_kaldi_vector (call, "1")));
}

static MopValue *
raise_magnitude (MopBuilder *b, MopValue *x, gdouble exponent)
{
  MopValue *magnitude = mop_abs (b, x);

  return mop_power (b, magnitude, mop_scalar_like (b, x, exponent));
}

static MopValue *
power (MopBuilder *b, MopCall *call)
{
  return raise_magnitude (b, mop_arg (call, 0), mop_need_float (call, "Power"));
}

static MopValue *
normalize (MopBuilder *b, MopCall *call)
{
  gint64 size = mop_get_int (call, "BlockDim", mop_need_size (b, mop_arg (call, 0), 1));
  gdouble rms = mop_get_float (call, "TargetRms", 1);
  MopValue *x = in_blocks (b, mop_arg (call, 0), size);
  MopValue *square = mop_reduce_mean (b, mop_multiply (b, x, x), MOP_VECTOR (b, -1), TRUE);
  MopValue *spread =
      mop_sqrt (b, mop_maximum (b, square, mop_scalar_like (b, x, LEAST_SQUARE * rms * rms)));
  MopValue *y = mop_affine (b, mop_divide (b, x, spread), rms, 0);

  return mop_lower_rows (b, mop_get_bool (call, "AddLogStddev", FALSE)
                                ? MOP_CONCAT (b, -1, y, mop_log (b, spread))
                                : y);
}

static MopValue *
length_norm (MopBuilder *b, MopCall *call)
{
  return mop_divide (b, mop_arg (call, 0),
                     mop_reduce_l2 (b, mop_arg (call, 0), MOP_VECTOR (b, 1), TRUE));
}

/* Reductions */

MopValue *
mop_kaldi_reduce (MopBuilder *b, MopOp op, MopValue *x, gint64 axis)
{
  return mop_build (b, op, (MopValue *[]){ x, MOP_VECTOR (b, axis) }, 2, NULL);
}

static MopValue *
pnorm (MopBuilder *b, MopCall *call)
{
  MopValue *groups =
      mop_kaldi_rows (b, mop_arg (call, 0), MOP_INTS (mop_need_int (call, "OutputDim"), -1));
  gdouble p = mop_get_float (call, "P", 2);

  if (p == 2 || isinf (p))
    return mop_kaldi_reduce (b, p == 2 ? MOP_OP_ReduceL2 : MOP_OP_ReduceMax,
                             p == 2 ? groups : mop_abs (b, groups), 2);
  if (!(p > 0))
    return mop_refuse (b, "p is %g", p);
  return raise_magnitude (
      b, mop_kaldi_reduce (b, MOP_OP_ReduceSum, raise_magnitude (b, groups, p), 2), 1 / p);
}

static MopValue *
maxout (MopBuilder *b, MopCall *call)
{
  return mop_kaldi_reduce (
      b, MOP_OP_ReduceMax,
      mop_kaldi_rows (b, mop_arg (call, 0), MOP_INTS (mop_need_int (call, "OutputDim"), -1)), 2);
}

/* Combines blocks of the size that the row's attribute gives, element by element. */
static MopValue *
across_blocks (MopBuilder *b, MopCall *call)
{
  MopValue *blocks =
      mop_kaldi_rows (b, mop_arg (call, 0), MOP_INTS (-1, mop_need_int (call, call->row->data)));

  return mop_affine (b, mop_kaldi_reduce (b, call->row->variant, blocks, 1),
                     mop_get_float (call, "Scale", 1), 0);
}

/* The frames have been appended. The last columns of each are the same, and are kept once. */
static MopValue *
splice (MopBuilder *b, MopCall *call)
{
  gint64 width = mop_need_int (call, "InputDim"),
         varying = width - mop_get_int (call, "ConstComponentDim", 0);
  MopValue *x = mop_arg (call, 0);

  if (varying == width)
    return x;

  MopValue *spliced = mop_lower_rows (
      b, mop_narrow (b, mop_kaldi_rows (b, x, MOP_INTS (-1, width)), 2, 0, varying));

  return MOP_CONCAT (b, 1, spliced, mop_narrow (b, x, 1, varying, width));
}

#define TIMES(name) per_element, MOP_OP_Multiply, name
#define PLUS(name) per_element, MOP_OP_Add, name
#define SAME mop_translate_identity

const MopTranslator mop_kaldi_layers[] = {
  { "AddShift", 1, PLUS ("0") },
  { "AffineComponent", 2, affine },
  { "AffineComponentPreconditioned", 2, affine },
  { "AffineComponentPreconditionedOnline", 2, affine },
  { "AffineTransform", 1, affine, .data = "0" },
  { "BatchNormComponent", 3, batch_norm, .harmless = "BlockDim" },
  { "BlockAffineComponent", 2, block_affine },
  { "BlockAffineComponentPreconditioned", 2, block_affine },
  { "BlockSoftmax", 1, block_softmax },
  { "ClipGradientComponent", 3, SAME, .harmless = "ClippingThreshold NormBasedClipping" },
  { "CompositeComponent", 3, SAME },
  { "ConstantComponent", 3, constant },
  { "ConstantFunctionComponent", 3, constant },
  { "DctComponent", 2, dct },
  { "Dropout", 1, SAME, .harmless = "Dropout*" },
  { "DropoutComponent", 2, SAME, .harmless = "Dropout*" },
  { "DropoutComponent", 3, dropout, .harmless = "DropoutPerFrame" },
  { "DropoutMaskComponent", 3, dropout_mask },
  { "ElementwiseProductComponent", 3, across_blocks, MOP_OP_ReduceProd, "OutputDim" },
  { "FixedAffineComponent", 2, affine },
  { "FixedBiasComponent", 2, PLUS ("Bias") },
  { "FixedLinearComponent", 2, affine, .data = "CuMatrix" },
  { "FixedScaleComponent", 2, TIMES ("Scales") },
  { "GeneralDropoutComponent", 3, SAME,
    .harmless = "BlockDim TimePeriod DropoutProportion SpecAugment* Continuous" },
  { "HiddenSoftmax", 1, softmax },
  { "LengthNormComponent", 1, length_norm },
  { "LinearComponent", 3, affine, .data = "Params" },
  { "LinearTransform", 1, affine, .data = "0" },
  { "LogSoftmaxComponent", 2, log_softmax },
  { "MaxoutComponent", 2, maxout },
  { "NaturalGradientAffineComponent", 3, affine },
  { "NaturalGradientPerElementScaleComponent", 3, TIMES ("Params") },
  { "NaturalGradientRepeatedAffineComponent", 3, affine },
  { "NoOpComponent", 3, SAME, .harmless = "BackpropScale" },
  { "NormalizeComponent", 2, normalize },
  { "ParallelComponent", 1, SAME },
  { "ParametricRelu", 1, parametric_relu },
  { "PerElementOffsetComponent", 3, PLUS ("Offsets") },
  { "PerElementScaleComponent", 3, TIMES ("Params") },
  { "PnormComponent", 2, pnorm },
  { "PowerComponent", 2, power },
  { "RectifiedLinearComponent", 2, MOP_SAME_AS (Relu), .harmless = "BlockDim" },
  { "RepeatedAffineComponent", 3, affine },
  { "Rescale", 1, TIMES ("0") },
  { "ScaleAndOffsetComponent", 3, scale_and_offset },
  { "Sigmoid", 1, MOP_SAME_AS (Sigmoid) },
  { "SigmoidComponent", 2, MOP_SAME_AS (Sigmoid), .harmless = "BlockDim" },
  { "SoftHingeComponent", 2, MOP_SAME_AS (SoftPlus) },
  { "Softmax", 1, softmax },
  { "SoftmaxComponent", 2, softmax },
  { "SpecAugmentTimeMaskComponent", 3, SAME, .harmless = "ZeroedProportion TimeMaskMaxFrames" },
  { "Splice", 1, SAME },
  { "SpliceComponent", 2, splice },
  { "SpliceMaxComponent", 2, across_blocks, MOP_OP_ReduceMax, "Dim" },
  { "SumBlockComponent", 3, across_blocks, MOP_OP_ReduceSum, "OutputDim" },
  { "Tanh", 1, MOP_SAME_AS (Tanh) },
  { "TanhComponent", 2, MOP_SAME_AS (Tanh), .harmless = "BlockDim" },
  { "TdnnComponent", 3, affine },
  { NULL },
};
