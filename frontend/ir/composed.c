/* The layers that are no ops of Mop's, built from those that are. */
#include "frontend/common/lower/arrays.h"
#include "frontend/ir/ir.h"

static MopValue *
translate_convert_like (MopBuilder *b, MopCall *call)
{
  return mop_cast (b, mop_arg (call, 0), mop_arg (call, 1)->dtype);
}

static guint64
get_mask (MopCall *call, const char *name)
{
  MopInts flags = MOP_IR_GET (call, INTS, name).ints;
  guint64 mask = 0;

  for (guint i = 0; i < MIN (flags.n, 64); i++)
    mask |= (guint64)(flags.at[i] == 1) << i;
  return mask;
}

static MopValue *
translate_strided_slice (MopBuilder *b, MopCall *call)
{
  MopSliceMasks masks = {
    get_mask (call, "begin_mask"),       get_mask (call, "end_mask"),
    get_mask (call, "ellipsis_mask"),    get_mask (call, "new_axis_mask"),
    get_mask (call, "shrink_axis_mask"),
  };

  return mop_strided_slice (b, mop_arg (call, 0), mop_arg (call, 1), mop_arg (call, 2),
                            mop_optional_arg (call, 3), masks);
}

static MopValue *
translate_reverse (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts axes = mop_ints_arg (call, 1);
  gboolean is_mask = mop_ir_attr_is (call, "mode", "mask");
  guint flipped = 0;

  for (guint i = 0; i < axes.n; i++)
    if (!is_mask || axes.at[i])
      flipped |= 1u << mop_need_axis (b, is_mask ? i : axes.at[i], mop_need_rank (b, x));
  for (gint axis = 0; flipped >> axis; axis++)
    if (flipped >> axis & 1)
      x = mop_flip (b, x, axis);
  return x;
}

static MopValue *
translate_slice_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *shape = mop_shape (b, x);
  MopValue *places = mop_slice (b, mop_number_elements (b, shape), mop_arg (call, 2),
                                mop_arg (call, 3), mop_arg (call, 4), mop_optional_arg (call, 5));

  x = mop_scatter_update (b, mop_as_vector (b, x), mop_as_vector (b, places),
                          mop_as_vector (b, mop_arg (call, 1)), mop_index (b, 0));
  return mop_reshape (b, x, shape, FALSE);
}

static MopValue *
translate_grn (MopBuilder *b, MopCall *call)
{
  return mop_normalize_l2 (b, mop_arg (call, 0), MOP_VECTOR (b, 1),
                           MOP_IR_GET (call, FLOAT, "bias").real, MOP_EPS_ADD);
}

/* Each bag of indices starts at its offset. An empty one gives zeros, or one chosen row. */
static MopValue *
translate_offset_bags (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 1), *offsets = mop_arg (call, 2);
  MopValue *places = mop_iota (b, mop_size (b, indices, 0), offsets->dtype);
  MopValue *bags = mop_affine (b, mop_bucketize (b, places, offsets, indices->dtype, FALSE), 1, -1);

  if (mop_ir_attr_is (call, "reduction", "mean"))
    return mop_refuse (b, "the mean of bags that differ in size is not supported");
  return mop_embedding_segments_sum (b, mop_arg (call, 0), indices, bags,
                                     mop_cast (b, mop_size (b, offsets, 0), indices->dtype),
                                     mop_optional_arg (call, 3), mop_optional_arg (call, 4));
}

static MopValue *
translate_packed_bags (MopBuilder *b, MopCall *call)
{
  MopValue *rows = mop_take (b, mop_arg (call, 0), mop_arg (call, 1), 0),
           *weights = mop_optional_arg (call, 2);

  if (weights)
    rows = mop_multiply (
        b, rows, mop_unsqueeze (b, weights, mop_axis_range (b, 2, mop_need_rank (b, rows))));
  return (mop_ir_attr_is (call, "reduction", "mean") ? mop_reduce_mean : mop_reduce_sum) (
      b, rows, MOP_VECTOR (b, 1), FALSE);
}

const MopTranslator mop_ir_composed_layers[] = {
  { "ConvertLike", 1, translate_convert_like },
  { "EmbeddingBagOffsets", 15, translate_offset_bags },
  { "EmbeddingBagOffsetsSum", 3, translate_offset_bags },
  { "EmbeddingBagPacked", 15, translate_packed_bags },
  { "EmbeddingBagPackedSum", 3, translate_packed_bags },
  { "GRN", 1, translate_grn },
  { "Identity", 16, mop_translate_identity },
  { "Reverse", 1, translate_reverse },
  { "SliceScatter", 15, translate_slice_scatter },
  { "StridedSlice", 1, translate_strided_slice,
    .data = MOP_IR_DEFAULTS ("ellipsis_mask", "", "new_axis_mask", "", "shrink_axis_mask", "") },
  { "TensorIterator", 1, mop_ir_translate_loop },
  { NULL },
};
