/* Ops that write elements by index or by mask. */
#include "frontend/pytorch/pytorch.h"

static MopScatterReduction
read_reduction (MopCall *call)
{
  static const MopScatterReduction reductions[] = { MOP_SCATTER_SUM,  MOP_SCATTER_SUM,
                                                    MOP_SCATTER_PROD, MOP_SCATTER_PROD,
                                                    MOP_SCATTER_MEAN, MOP_SCATTER_MAX,
                                                    MOP_SCATTER_MIN };

  return mop_has_attr (call, "reduce") ? reductions[mop_get_choice (
             call, "reduce", "add sum multiply prod mean amax amin", 0)]
                                       : (MopScatterReduction)call->row->variant;
}

static MopValue *
scatter (MopBuilder *b, MopCall *call, MopValue *x, MopValue *indices, MopValue *updates)
{
  return mop_lower_scatter (b, x, indices, updates, mop_index (b, mop_torch_axis (call, "dim", x)),
                            (MopScatterElementsUpdateAttrs){
                                read_reduction (call), mop_get_bool (call, "include_self", TRUE) });
}

/* The source may be larger than the indices. */
static MopValue *
translate_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *indices = mop_torch_arg (call, "index"),
           *source = mop_torch_promoted (call, "src");

  source = mop_rank (source) == 0 ? mop_torch_fill_like (b, source, indices)
                                  : mop_crop_to_indices (b, source, indices, -1);
  return scatter (b, call, x, indices, source);
}

/* Whole slices along an axis. */
static MopValue *
translate_index_update (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *indices = mop_as_vector (b, mop_torch_arg (call, "index")),
           *source = mop_torch_promoted (call, "source");
  gint64 axis = mop_torch_axis (call, "dim", x);

  if (mop_rank (source) == 0)
    source = mop_torch_fill_like (b, source, mop_take (b, x, indices, axis));
  if (read_reduction (call) == MOP_SCATTER_NONE)
    return mop_scatter_update (b, x, indices, source, mop_index (b, axis));
  if (mop_has_attr (call, "alpha"))
    source = mop_affine (b, source, mop_need_float (call, "alpha"), 0);
  return scatter (b, call, x,
                  mop_torch_fill_like (b, mop_along_axis (b, indices, axis, mop_rank (x)), source),
                  source);
}

MopValue *
mop_torch_put (MopBuilder *b, MopValue *x, MopValue *places, MopValue *values,
               MopScatterReduction reduction)
{
  MopValue *flat = mop_as_vector (b, x),
           *tuples = mop_add_axes (b, mop_as_vector (b, places), MOP_INTS (1));

  return mop_torch_reshape_like (
      b,
      mop_scatter_nd_update (b, flat, tuples, mop_as_vector (b, mop_cast (b, values, x->dtype)),
                             reduction),
      x);
}

static MopValue *
translate_put (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *places = mop_torch_arg (call, "index");

  return mop_torch_put (b, x, places, mop_torch_arg (call, "source"),
                        mop_get_bool (call, "accumulate", FALSE) ? MOP_SCATTER_SUM
                                                                 : MOP_SCATTER_NONE);
}

/* The places of the mask take the elements of the source in turn. */
static MopValue *
translate_masked_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x =
      mop_broadcast (b, mop_torch_arg (call, "self"), mop_shape (b, mop_torch_arg (call, "mask")),
                     MOP_BROADCAST_BIDIRECTIONAL);
  MopValue *mask = mop_as_vector (b, mop_torch_fill_like (b, mop_torch_arg (call, "mask"), x));
  MopValue *places = mop_as_vector (b, mop_non_zero (b, mask, MOP_I64));

  return mop_torch_put (b, x, places,
                        mop_slice_between (b, mop_as_vector (b, mop_torch_arg (call, "source")), 0,
                                           mop_index (b, 0), mop_size (b, places, 0)),
                        MOP_SCATTER_NONE);
}

static MopValue *
translate_copy (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_torch_spread (b, mop_torch_promoted (call, "src"), x);
}

static MopValue *
translate_fill_diagonal (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *is_on = mop_equal (b, mop_lower_diagonals (b, x), mop_index (b, 0));

  if (mop_rank (x) != 2 || mop_get_bool (call, "wrap", FALSE))
    return mop_refuse (b, "only the one diagonal of a matrix can be filled");
  return mop_select (b, is_on, mop_torch_promoted (call, "fill_value"), x);
}

/* Counting */

/* A negative bin counts nothing. */
static MopValue *
count_bins (MopBuilder *b, MopCall *call, MopValue *bins, MopValue *n_bins)
{
  MopValue *weights = mop_torch_optional_as (call, "weights", mop_torch_dtype (call));

  return mop_lower_segments (
      b, weights ? weights : mop_full (b, mop_shape (b, bins), mop_torch_dtype (call), 1), bins,
      n_bins, MOP_SCATTER_SUM, 0);
}

static MopValue *
translate_bincount (MopBuilder *b, MopCall *call)
{
  MopValue *bins = mop_torch_arg_as (call, "self", MOP_I64);
  MopValue *needs =
      MOP_CONCAT (b, 0, mop_affine (b, bins, 1, 1), mop_torch_vector (call, "minlength"));

  return count_bins (b, call, bins, mop_reduce_max (b, needs, MOP_VECTOR (b, 0), FALSE));
}

/* Equal limits stand for those of the data. */
static MopValue *
translate_histc (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_as_vector (b, mop_torch_arg_as (call, "self", MOP_F32)),
           *n_bins = mop_torch_arg (call, "bins");
  MopValue *low = mop_torch_arg_as (call, "min", MOP_F32),
           *high = mop_torch_arg_as (call, "max", MOP_F32), *bins, *is_inside;

  if (mop_need_float (call, "min") == mop_need_float (call, "max"))
    {
      low = mop_reduce_min (b, x, MOP_VECTOR (b, 0), FALSE);
      high = mop_reduce_max (b, x, MOP_VECTOR (b, 0), FALSE);

      MopValue *margin = mop_cast (b, mop_equal (b, low, high), MOP_F32);

      low = mop_subtract (b, low, margin);
      high = mop_add (b, high, margin);
    }
  is_inside = mop_logical_and (b, mop_greater_equal (b, x, low), mop_less_equal (b, x, high));
  bins = mop_divide (b, mop_multiply (b, mop_subtract (b, x, low), mop_cast (b, n_bins, MOP_F32)),
                     mop_subtract (b, high, low));
  bins = mop_minimum (b, mop_cast (b, mop_floor (b, bins), MOP_I64), mop_affine (b, n_bins, 1, -1));
  return count_bins (b, call, mop_select (b, is_inside, bins, mop_index (b, -1)), n_bins);
}

/* clang-format off */
const MopTranslator mop_torch_scattering_rows[] = {
  MOP_TORCH_ROW ("bincount", translate_bincount, 0, "self weights minlength=0"),
  MOP_TORCH_ROW ("copy", translate_copy, 0, "self src", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("fill", translate_copy, 0, "self src|value"),
  MOP_TORCH_ROW ("fill_diagonal", translate_fill_diagonal, 0, "self fill_value wrap=0"),
  MOP_TORCH_ROW ("histc", translate_histc, 0, "self bins=100 min=0 max=0"),
  MOP_TORCH_ROW ("index_add", translate_index_update, MOP_SCATTER_SUM,
      "self dim index source alpha=1"),
  MOP_TORCH_ROW ("index_copy", translate_index_update, MOP_SCATTER_NONE,
      "self dim index source", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("index_fill", translate_index_update, MOP_SCATTER_NONE,
      "self dim index source|value"),
  MOP_TORCH_ROW ("index_reduce", translate_index_update, 0,
      "self dim index source reduce include_self=1"),
  MOP_TORCH_ROW ("masked_scatter", translate_masked_scatter, 0, "self mask source"),
  MOP_TORCH_ROW ("put", translate_put, 0, "self index source accumulate=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("scatter", translate_scatter, MOP_SCATTER_NONE, "self dim index src|value reduce"),
  MOP_TORCH_ROW ("scatter_add", translate_scatter, MOP_SCATTER_SUM, "self dim index src"),
  MOP_TORCH_ROW ("scatter_reduce", translate_scatter, 0,
      "self dim index src reduce include_self=1"),
  { NULL },
};
/* clang-format on */
