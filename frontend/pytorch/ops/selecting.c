/* Ops that rank, search or pick elements by their values. */
#include "frontend/pytorch/pytorch.h"

static MopValue *
rank_along (MopBuilder *b, MopValue *x, MopValue *count, gint64 axis, gboolean descending)
{
  return mop_lower_top (b, x, count, axis, descending ? MOP_TOP_MAX : MOP_TOP_MIN);
}

static MopValue *
translate_topk (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_give_siblings (call, rank_along (b, x, mop_torch_arg (call, "k"),
                                              mop_torch_axis (call, "dim", x),
                                              mop_get_bool (call, "largest", FALSE)));
}

static MopValue *
translate_sort (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  gint64 axis = mop_torch_axis (call, "dim", x);

  x = rank_along (b, x, mop_size (b, x, axis), axis, mop_get_bool (call, "descending", FALSE));
  return call->row->variant ? mop_sibling (b, x, 1) : mop_give_siblings (call, x);
}

/* With no k it is the lower median. */
static MopValue *
translate_kthvalue (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_has_attr (call, "dim") ? mop_torch_arg (call, "self")
                                           : mop_as_vector (b, mop_torch_arg (call, "self")),
           *k = mop_torch_optional (call, "k");
  gint64 axis = mop_has_attr (call, "dim") ? mop_torch_axis (call, "dim", x) : 0;
  MopValue *last = mop_get_bool (call, "keepdim", FALSE) ? MOP_VECTOR (b, -1) : mop_index (b, -1);

  x = rank_along (
      b, x, k ? k : mop_divide (b, mop_affine (b, mop_size (b, x, axis), 1, 1), mop_index (b, 2)),
      axis, FALSE);
  mop_give (call, 1, mop_take (b, mop_sibling (b, x, 1), last, axis));
  return mop_take (b, x, last, axis);
}

static MopValue *
translate_nonzero (MopBuilder *b, MopCall *call)
{
  return mop_lower_where (b, mop_torch_arg (call, "self"));
}

MopValue *
mop_torch_give_places (MopCall *call, MopValue *x)
{
  MopBuilder *b = call->b;
  MopValue *places = mop_non_zero (b, mop_torch_raise_rank (b, x, 1), MOP_I64);

  for (guint i = 0; i < call->n_outputs; i++)
    mop_give (call, i, mop_take (b, places, mop_index (b, i), 0));
  return NULL;
}

static MopValue *
translate_nonzero_numpy (MopBuilder *b, MopCall *call)
{
  return mop_torch_give_places (call, mop_torch_arg (call, "self"));
}

static MopValue *
translate_masked_select (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_lower_masked_select (b, x, mop_torch_arg (call, "mask"));
}

static MopValue *
translate_unique (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *axis = mop_torch_optional (call, "dim"),
           *y = mop_unique (b, x, axis, TRUE, MOP_I64, MOP_I64);
  MopValue *inverse = mop_sibling (b, y, 2), *none = mop_vector (b, MOP_NO_INTS);

  mop_give (call, 1,
            axis                                           ? inverse
            : mop_get_bool (call, "return_inverse", FALSE) ? mop_torch_reshape_like (b, inverse, x)
                                                           : none);
  mop_give (call, 2,
            axis || mop_get_bool (call, "return_counts", FALSE) ? mop_sibling (b, y, 3) : none);
  return y;
}

MopValue *
mop_torch_count_below (MopBuilder *b, MopValue *sorted, MopValue *x, gboolean or_equal)
{
  if (mop_need_rank (b, sorted) == 1)
    return mop_bucketize (b, x, sorted, MOP_I64, !or_equal);
  sorted = mop_add_axes (b, sorted, MOP_INTS (-2));
  x = (or_equal ? mop_less_equal : mop_less) (b, sorted, mop_add_axes (b, x, MOP_INTS (-1)));
  x = mop_cast (b, x, MOP_I64);
  return mop_reduce_sum (b, x, MOP_VECTOR (b, -1), FALSE);
}

static MopValue *
translate_searchsorted (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_torch_common_dtype (call, "self", "sorted");
  MopValue *sorted = mop_torch_arg_as (call, "sorted", dtype);

  return mop_torch_count_below (b, sorted, mop_torch_arg_as (call, "self", dtype),
                                mop_get_choice (call, "side", "left right", 0)
                                    || mop_get_bool (call, "right", FALSE));
}

static MopValue *
translate_isin (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_torch_common_dtype (call, "elements", "test_elements");
  MopValue *x = mop_add_axes (b, mop_torch_arg_as (call, "elements", dtype), MOP_INTS (-1));

  x = mop_equal (b, x, mop_as_vector (b, mop_torch_arg_as (call, "test_elements", dtype)));
  x = mop_reduce_logical_or (b, x, MOP_VECTOR (b, -1), FALSE);
  return mop_get_bool (call, "invert", FALSE) ? mop_logical_not (b, x) : x;
}

/* clang-format off */
const MopTranslator mop_torch_selecting_rows[] = {
  MOP_TORCH_ROW ("_unique2", translate_unique, 0, "self sorted=1 return_inverse=0 return_counts=0"),
  MOP_TORCH_ROW ("argsort", translate_sort, TRUE, "self stable dim=-1 descending=0"),
  MOP_TORCH_ROW ("argwhere", translate_nonzero, 0, "self"),
  MOP_TORCH_ROW ("bucketize", translate_searchsorted, 0,
      "self sorted|boundaries out_int32=0 right=0"),
  MOP_TORCH_ROW ("isin", translate_isin, 0,
      "elements|element test_elements|test_element assume_unique=0 invert=0"),
  MOP_TORCH_ROW ("kthvalue", translate_kthvalue, 0, "self k dim=-1 keepdim=0"),
  MOP_TORCH_ROW ("masked_select", translate_masked_select, 0, "self mask"),
  MOP_TORCH_ROW ("median", translate_kthvalue, 0, "self dim keepdim=0"),
  MOP_TORCH_ROW ("nonzero", translate_nonzero, 0, "self"),
  MOP_TORCH_ROW ("nonzero_numpy", translate_nonzero_numpy, 0, "self"),
  MOP_TORCH_ROW ("searchsorted", translate_searchsorted, 0,
      "sorted|sorted_sequence self out_int32=0 right=0 side"),
  MOP_TORCH_ROW ("sort", translate_sort, FALSE, "self stable dim=-1 descending=0"),
  MOP_TORCH_ROW ("topk", translate_topk, 0, "self k dim=-1 largest=1 sorted=1"),
  MOP_TORCH_ROW ("unique_dim", translate_unique, 0,
      "self dim sorted=1 return_inverse=0 return_counts=0"),
  { NULL },
};
/* clang-format on */
