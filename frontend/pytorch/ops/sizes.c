/* Ops that read sizes and single numbers, and those that depend on how a tensor lies in memory. */
#include "frontend/pytorch/pytorch.h"

static MopValue *
translate_size (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_size (b, x, mop_torch_axis (call, "dim", x));
}

static MopValue *
translate_numel (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_rank (x) == 0 ? mop_index (b, 1)
                           : mop_reduce_prod (b, mop_shape (b, x), MOP_VECTOR (b, 0), FALSE);
}

static MopValue *
translate_shape_as_tensor (MopBuilder *b, MopCall *call)
{
  return mop_shape (b, mop_torch_arg (call, "self"));
}

static MopValue *
translate_item (MopBuilder *b, MopCall *call)
{
  return mop_as_scalar (b, mop_torch_arg (call, "self"));
}

static MopInts
need_memory_order (MopBuilder *b, MopCall *call, const MopValue *x)
{
  MopInts order = mop_torch_node (call)->memory_order;

  if (order.at && (gint)order.n == mop_rank (x))
    return order;
  mop_refuse (b, "it depends on how its operand lies in memory, which is not known or has gaps");
  return MOP_NO_INTS;
}

static MopValue *
translate_stride (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *stride = mop_index (b, 1);
  MopInts order = need_memory_order (b, call, x);
  gint64 axis = mop_torch_axis (call, "dim", x);

  for (guint i = order.n; i-- > 0 && order.at[i] != axis;)
    stride = mop_multiply (b, stride, mop_size (b, x, order.at[i]));
  return stride;
}

/* Where the elements of a strided view lie in the memory under its operand. */
static MopValue *
find_places (MopBuilder *b, MopCall *call)
{
  MopValue *places = mop_torch_optional_as (call, "storage_offset", MOP_I64);
  MopTorchList sizes = mop_torch_list (call, "size"), strides = mop_torch_list (call, "stride");

  if (sizes.n != strides.n || sizes.n > MOP_MAX_RANK)
    return mop_fail (b, "it has %u sizes and %u strides", sizes.n, strides.n);
  for (guint i = 0; i < sizes.n; i++)
    {
      MopValue *steps = mop_multiply (b, mop_iota (b, sizes.at[i], MOP_I64), strides.at[i]);

      steps = mop_along_axis (b, steps, i, (gint)sizes.n);
      places = places ? mop_add (b, places, steps) : steps;
    }
  return places;
}

static MopValue *
translate_as_strided (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  x = mop_as_vector (b, mop_permute (b, x, need_memory_order (b, call, x)));
  return mop_take (b, x, find_places (b, call), 0);
}

static MopValue *
translate_as_strided_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *places = find_places (b, call);
  MopInts order = need_memory_order (b, call, x);

  x = mop_torch_put (b, mop_permute (b, x, order), places, mop_torch_arg (call, "src"),
                     MOP_SCATTER_NONE);
  return mop_torch_move_axes (b, x, mop_torch_run (b, 0, (gint)order.n), order);
}

/* It may only keep the number of elements, or lose the last ones. */
static MopValue *
translate_resize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_as_vector (b, mop_torch_arg (call, "self")),
           *sizes = mop_torch_vector (call, "size");

  x = mop_slice_between (b, x, 0, mop_index (b, 0),
                         mop_reduce_prod (b, sizes, MOP_VECTOR (b, 0), TRUE));
  return mop_reshape (b, x, sizes, FALSE);
}

/* clang-format off */
const MopTranslator mop_torch_sizes_rows[] = {
  MOP_TORCH_ROW ("_local_scalar_dense", translate_item, 0, "self"),
  MOP_TORCH_ROW ("_shape_as_tensor", translate_shape_as_tensor, 0, "self"),
  MOP_TORCH_ROW ("as_strided", translate_as_strided, 0,
      "self size stride storage_offset", MOP_TORCH_STRIDES),
  MOP_TORCH_ROW ("as_strided_scatter", translate_as_strided_scatter, 0,
      "self src size stride storage_offset"),
  MOP_TORCH_ROW ("is_nonzero", translate_item, 0, "self"),
  MOP_TORCH_ROW ("item", translate_item, 0, "self"),
  MOP_TORCH_ROW ("numel", translate_numel, 0, "self"),
  MOP_TORCH_ROW ("resize", translate_resize, 0, "self size", MOP_TORCH_STRIDES),
  MOP_TORCH_ROW ("size", translate_size, 0, "self dim"),
  MOP_TORCH_ROW ("sym_numel", translate_numel, 0, "self"),
  MOP_TORCH_ROW ("sym_size", translate_size, 0, "self dim"),
  MOP_TORCH_ROW ("sym_stride", translate_stride, 0, "self dim"),
  { NULL },
};
/* clang-format on */
