/* A product of bytes with no scales, as ONNX's MatMulInteger and ConvInteger are, would run in
 * floats. The runtime picks integer kernels only between a FakeQuantize and scaled weights, so one
 * operand is doubled and the other halved, which rounds nothing.
 *
 * Those kernels take no computed zero point, so its share comes off afterward: (x - z) w is
 * x w - z (1 w). */
#include "core/rewrite/pass.h"

#include <string.h>

#define CHUNK_SIZE 65536

/* The sums of @w along @axis, which stays; NULL if they are too many or too laborious. */
static MopTensor *
compute_sums (const MopValue *w, gint axis)
{
  gint64 sizes[MOP_MAX_RANK], n_sums = 1, n_after = 1, count = w->tensor->count;
  gint64 n_summed = mop_size_of (w, axis);
  gdouble *sums;

  for (gint i = 0; i < mop_rank (w); i++)
    {
      n_sums *= sizes[i] = i == axis ? 1 : mop_size_of (w, i);
      n_after *= i > axis ? sizes[i] : 1;
    }
  if ((guint64)n_sums > MOP_MAX_COMPUTED_SIZE / sizeof *sums)
    return NULL;

  g_autofree gint8 *chunk = g_new (gint8, CHUNK_SIZE);
  g_autoptr (MopTensor) result =
      mop_tensor_new_blank (MOP_F64, (MopInts){ sizes, mop_rank (w) }, (gpointer *)&sums);

  memset (sums, 0, n_sums * sizeof *sums);
  for (gint64 first = 0, n; first < count; first += n)
    {
      /* A chunk stays within one run of the summed axis, so its places follow from its start. */
      gint64 run = first / (n_summed * n_after), place = first % n_after;

      n = MIN (CHUNK_SIZE, (run + 1) * n_summed * n_after - first);
      if (!mop_value_read (w, MOP_I8, first, n, chunk))
        return NULL;
      for (gint64 i = 0; i < n; i++, place = place + 1 < n_after ? place + 1 : 0)
        sums[run * n_after + place] += chunk[i];
    }
  return mop_tensor_cast (result, MOP_F32);
}

/* A ReduceSum does not fold for large weights, and has them stored a second time. */
static MopValue *
sum_along (MopBuilder *b, MopValue *w, gint axis)
{
  MopTensor *sums = compute_sums (w, axis);

  return sums ? mop_const_take (b, sums)
              : mop_reduce_sum (b, mop_cast (b, w, MOP_F32), MOP_VECTOR (b, axis), TRUE);
}

/* What @layer gives for an input of ones. Padding makes that differ from place to place, but one
 * channel for each group is enough to find it. */
static MopValue *
respond_to_ones (MopBuilder *b, const MopNode *layer, MopValue *x, MopValue *w)
{
  gboolean has_groups = layer->op == MOP_OP_GroupConvolution;

  if (layer->op == MOP_OP_MatMul)
    return mop_as_vector (b, sum_along (b, w, MOP_ATTRS (layer, MatMul)->transpose_b));

  MopValue *target = MOP_CONCAT (b, 0, MOP_VECTOR (b, 1, has_groups ? mop_size_of (w, 0) : 1),
                                 mop_size_range (b, x, 2, mop_rank (w) - has_groups));
  MopValue *ones = mop_full (b, target, MOP_F32, 1);

  return mop_rebuild (b, layer, (MopValue *[]){ ones, sum_along (b, w, 1 + has_groups) });
}

static MopValue *
use_integers (MopBuilder *b, const MopMatch *m)
{
  const MopNode *layer = mop_root (m);
  MopValue *x = mop_bound (m, "x"), *w = mop_bound (m, "w"), *zero = mop_bound (m, "zero");
  MopValue *weights = mop_input (layer, 1), *nought = mop_scalar (b, MOP_F32, 0);

  if (x->dtype != MOP_U8 || w->dtype != MOP_I8 || weights->dtype != MOP_F32 || w->tensor->count == 0
      || mop_value_is_constant (x) || (zero && mop_rank (zero) != 0))
    return mop_decline (m, "they are not unsigned bytes with one zero point, and signed weights");
  /* With one channel in a group, the ones would cost as much as the whole in floats. */
  if (layer->op == MOP_OP_MatMul ? mop_rank (w) != 2 : mop_size_of (w, 1) == 1 || !weights->tensor)
    return mop_decline (m, "the weights are not a matrix, or are a filter of one channel");
  w = mop_reshape (b, w, mop_materialize (b, mop_shape (b, weights)), FALSE);

  MopValue *doubled =
      mop_fake_quantize (b, mop_cast (b, x, MOP_F32), nought, mop_scalar (b, MOP_F32, 255), nought,
                         mop_scalar (b, MOP_F32, 510), 256);
  MopValue *halved = mop_affine (b, mop_cast (b, w, MOP_F32), 0.5, 0);
  MopValue *y = mop_rebuild (b, layer, (MopValue *[]){ doubled, halved });

  return zero ? mop_subtract (b, y, mop_multiply (b, zero, respond_to_ones (b, layer, x, w))) : y;
}

#define CENTRED "Subtract*(Convert*(x), zero)"
#define WEIGHTS "Convert*(w:const)"

MOP_DEFINE_PASS (
    integer_kernels, "integer-kernels",
    "Rewrite an 8-bit product that has no scales so that it runs on int8 kernels",
    .run_before = MOP_PASSES ("gemm-resolver"),
    MOP_RULES ({ "MatMul|Convolution(" CENTRED ", " WEIGHTS ")", use_integers },
               { "MatMul|Convolution(Convert*(x), " WEIGHTS ")", use_integers },
               { "GroupConvolution(" CENTRED ", Reshape*(" WEIGHTS ", _))", use_integers },
               { "GroupConvolution(Convert*(x), Reshape*(" WEIGHTS ", _))", use_integers }));
