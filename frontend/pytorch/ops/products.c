/* Matrix products, linear algebra and attention. */
#include "frontend/pytorch/pytorch.h"

static MopValue *
linear (MopBuilder *b, MopValue *x, MopValue *weight, MopValue *bias)
{
  x = mop_matmul (b, x, weight, FALSE, mop_rank (weight) != 1);
  return bias ? mop_add (b, x, bias) : x;
}

static MopValue *
translate_linear (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "input"), *weight = mop_torch_promoted (call, "weight");

  return linear (b, x, weight, mop_torch_optional_as (call, "bias", mop_torch_dtype (call)));
}

static MopValue *
translate_matmul (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_matmul (b, x, mop_torch_promoted (call, "other"), FALSE, FALSE);
}

static MopValue *
translate_inner (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *y = mop_torch_promoted (call, "other");

  if (mop_rank (y) > 2)
    return mop_refuse (b, "its second operand has more than two axes");
  return mop_rank (x) == 0 || mop_rank (y) == 0 ? mop_multiply (b, x, y) : linear (b, x, y, NULL);
}

static MopValue *
translate_outer (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_add_axes (b, mop_torch_promoted (call, "self"), MOP_INTS (1));

  return mop_multiply (b, x, mop_torch_promoted (call, "vec2"));
}

/* The variant sums the batch of products. With a beta of 0 not even a NaN is added. */
static MopValue *
translate_addmm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "first"),
           *y = mop_matmul (b, x, mop_torch_promoted (call, "second"), FALSE, FALSE);
  gdouble beta = mop_need_float (call, "beta");

  if (call->row->variant)
    y = mop_reduce_sum (b, y, MOP_VECTOR (b, 0), FALSE);
  y = mop_affine (b, y, mop_need_float (call, "alpha"), 0);
  return beta == 0 ? y : mop_add (b, y, mop_affine (b, mop_torch_promoted (call, "self"), beta, 0));
}

static MopValue *
einsum (MopBuilder *b, MopCall *call, MopTorchList terms, const char *equation)
{
  for (guint i = 0; i < terms.n; i++)
    terms.at[i] = mop_cast (b, terms.at[i], mop_torch_dtype (call));
  return mop_lower_einsum (b, terms.at, terms.n, equation);
}

static MopValue *
translate_einsum (MopBuilder *b, MopCall *call)
{
  return einsum (b, call, mop_torch_list (call, "tensors"), mop_need_string (call, "equation"));
}

static MopValue *
translate_bilinear (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_add_axes (b, mop_torch_promoted (call, "input1"), MOP_INTS (-2, -3)),
           *bias = mop_torch_optional_as (call, "bias", mop_torch_dtype (call)), *y;

  y = mop_drop_axes (b, mop_matmul (b, x, mop_torch_promoted (call, "weight"), FALSE, FALSE),
                     MOP_INTS (-2));
  y = mop_drop_axes (
      b,
      mop_matmul (b, y, mop_add_axes (b, mop_torch_promoted (call, "input2"), MOP_INTS (-1)), FALSE,
                  FALSE),
      MOP_INTS (-1));
  return bias ? mop_add (b, y, bias) : y;
}

static MopValue *
translate_tensordot (MopBuilder *b, MopCall *call)
{
  MopValue *operands[] = { mop_torch_promoted (call, "self"), mop_torch_promoted (call, "other") };
  MopInts own = mop_need_ints (call, "dims_self"), other = mop_need_ints (call, "dims_other");
  gint ranks[] = { mop_need_rank (b, operands[0]), mop_need_rank (b, operands[1]) };
  char letters[2][MOP_MAX_RANK + 1] = { "", "" };

  for (gint i = 0; i < MOP_MAX_RANK; i++)
    {
      letters[0][i] = (char)(i < ranks[0] ? 'A' + i : 0);
      letters[1][i] = (char)(i < ranks[1] ? 'a' + i : 0);
    }
  for (guint i = 0; i < MIN (own.n, other.n); i++)
    letters[1][mop_need_axis (b, other.at[i], ranks[1])] =
        letters[0][mop_need_axis (b, own.at[i], ranks[0])];

  /* Left unsaid, the result has the letters that occur once, the capitals first. */
  return einsum (b, call, (MopTorchList){ operands, 2 },
                 mop_raw_printf (call->model, "%s,%s", letters[0], letters[1]));
}

static MopValue *
rotate (MopBuilder *b, MopValue *x, gint64 axis, gint64 by)
{
  return mop_take (b, x, MOP_VECTOR (b, by, (by + 1) % 3, (by + 2) % 3), axis);
}

static MopValue *
translate_cross (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *y = mop_torch_promoted (call, "other"), *first;
  gint64 axis = 0;

  if (mop_has_attr (call, "dim"))
    axis = mop_torch_axis (call, "dim", x);
  while (!mop_has_attr (call, "dim") && axis + 1 < mop_rank (x) && mop_size_of (x, axis) != 3)
    axis++;
  first = mop_multiply (b, rotate (b, x, axis, 1), rotate (b, y, axis, 2));
  return mop_subtract (b, first, mop_multiply (b, rotate (b, x, axis, 2), rotate (b, y, axis, 1)));
}

static MopValue *
translate_det (MopBuilder *b, MopCall *call)
{
  return mop_lower_determinant (b, mop_torch_arg (call, "self"));
}

static MopValue *
translate_inverse (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  if (mop_wants_output (call, 1))
    mop_give (call, 1, mop_full (b, mop_size_range (b, x, 0, -2), MOP_I32, 0));
  return mop_inverse (b, x, FALSE);
}

#define MAX_GROUPS 4096

/* Each run of rows, up to its offset, by its own matrix; the rows after the last give zeros. */
static MopValue *
translate_grouped_mm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *weights = mop_torch_arg (call, "mat2"),
           *ends = mop_torch_optional_as (call, "offs", MOP_I64), *start = mop_index (b, 0);

  if (!ends)
    return mop_matmul (b, x, weights, FALSE, FALSE);

  gint64 n = mop_need_size (b, weights, 0);

  if (mop_rank (x) != 2 || mop_rank (weights) != 3 || n < 1 || n > MAX_GROUPS)
    return mop_refuse (b, "only rows by a stack of at most %d matrices can be converted",
                       MAX_GROUPS);

  g_autofree MopValue **parts = g_new (MopValue *, n);

  for (gint64 i = 0; i < n; i++)
    {
      MopValue *end = mop_take (b, ends, mop_index (b, i), 0),
               *rows = mop_slice_between (b, x, 0, start, end);

      parts[i] = mop_matmul (b, rows, mop_take (b, weights, mop_index (b, i), 0), FALSE, FALSE);
      start = end;
    }

  MopValue *y = mop_pad_axis (b, mop_concat (b, parts, n, 0), mop_index (b, 0),
                              mop_subtract (b, mop_size (b, x, 0), start), NULL);

  return mop_reshape (b, y, mop_replace_sizes (b, x, 1, 2, mop_sizes (b, weights, MOP_INTS (2))),
                      FALSE);
}

/* Attention */

/* @x, which broadcasts against @query, with one axis before its heads. */
static MopValue *
as_four_axes (MopBuilder *b, MopValue *x, MopValue *query)
{
  gint rank = mop_rank (query);

  if (rank <= 4)
    return mop_torch_raise_rank (b, x, 4);
  x = mop_broadcast (
      b, x, MOP_CONCAT (b, 0, mop_size_range (b, query, 0, rank - 3), MOP_VECTOR (b, 1, 1, 1)),
      MOP_BROADCAST_BIDIRECTIONAL);
  return mop_lower_flatten (b, x, 0, rank - 3);
}

static MopValue *
translate_attention (MopBuilder *b, MopCall *call)
{
  MopValue *query = mop_torch_promoted (call, "query"), *key = mop_torch_promoted (call, "key"),
           *value = mop_torch_promoted (call, "value");
  MopValue *mask = mop_torch_optional (call, "attn_mask"),
           *scale = mop_torch_optional_as (call, "scale", mop_torch_dtype (call)), *y;
  MopAttentionSpec spec = { .causal = mop_get_bool (call, "is_causal", FALSE),
                            .may_hide_all = mask != NULL };
  gint rank = mop_need_rank (b, query);

  if (mop_need_float (call, "dropout_p") != 0)
    return mop_torch_refuse_training (b);
  if (scale && mop_get_attr (call, "scale")->kind != MOP_RAW_DATA)
    spec.scale = mop_need_float (call, "scale");
  if (scale && spec.scale == 0)
    {
      query = mop_multiply (b, query, scale);
      spec.scale = 1;
    }
  if (mask)
    *(mask->dtype == MOP_BOOLEAN ? &spec.allowed : &spec.bias) = as_four_axes (b, mask, query);
  key = as_four_axes (b, key, query);
  value = as_four_axes (b, value, query);
  y = mop_lower_attention (b, as_four_axes (b, query, query), key, value, &spec);
  if (rank > 4)
    return mop_reshape (
        b, y, mop_replace_sizes (b, query, rank - 1, rank, mop_sizes (b, y, MOP_INTS (3))), FALSE);
  return rank < 4 ? mop_squeeze (b, y, mop_axis_range (b, 0, 4 - rank)) : y;
}

/* clang-format off */
const MopTranslator mop_torch_products_rows[] = {
  MOP_TORCH_ROW ("_grouped_mm", translate_grouped_mm, 0, "self mat2 offs out_dtype"),
  MOP_TORCH_ROW ("_linalg_det", translate_det, 0, "self|A"),
  MOP_TORCH_ROW ("_scaled_dot_product_flash_attention_for_cpu", translate_attention, 0,
      "query key value dropout_p=0 is_causal=0 attn_mask scale"),
  MOP_TORCH_ROW ("addbmm", translate_addmm, TRUE, "self first|batch1 second|batch2 beta=1 alpha=1"),
  MOP_TORCH_ROW ("addmm", translate_addmm, 0, "self first|mat1 second|mat2 beta=1 alpha=1"),
  MOP_TORCH_ROW ("addmv", translate_addmm, 0, "self first|mat second|vec beta=1 alpha=1"),
  MOP_TORCH_ROW ("baddbmm", translate_addmm, 0, "self first|batch1 second|batch2 beta=1 alpha=1"),
  MOP_TORCH_ROW ("bilinear", translate_bilinear, 0, "input1 input2 weight bias"),
  MOP_TORCH_ROW ("bmm", translate_matmul, 0, "self other|mat2"),
  MOP_TORCH_ROW ("cross", translate_cross, 0, "self other dim"),
  MOP_TORCH_ROW ("det", translate_det, 0, "self"),
  MOP_TORCH_ROW ("dot", translate_matmul, 0, "self other|tensor"),
  MOP_TORCH_ROW ("einsum", translate_einsum, 0, "equation tensors path"),
  MOP_TORCH_ROW ("ger", translate_outer, 0, "self vec2"),
  MOP_TORCH_ROW ("inner", translate_inner, 0, "self other"),
  MOP_TORCH_ROW ("inverse", translate_inverse, 0, "self"),
  MOP_TORCH_ROW ("linalg_cross", translate_cross, 0, "self other dim=-1"),
  MOP_TORCH_ROW ("linalg_det", translate_det, 0, "self|A"),
  MOP_TORCH_ROW ("linalg_inv", translate_inverse, 0, "self|A"),
  MOP_TORCH_ROW ("linalg_inv_ex", translate_inverse, 0, "self|A check_errors=0"),
  MOP_TORCH_ROW ("linalg_matmul", translate_matmul, 0, "self other"),
  MOP_TORCH_ROW ("linear", translate_linear, 0, "input weight bias"),
  MOP_TORCH_ROW ("matmul", translate_matmul, 0, "self other"),
  MOP_TORCH_ROW ("mm", translate_matmul, 0, "self other|mat2"),
  MOP_TORCH_ROW ("mv", translate_matmul, 0, "self other|vec"),
  MOP_TORCH_ROW ("outer", translate_outer, 0, "self vec2"),
  MOP_TORCH_ROW ("scaled_dot_product_attention", translate_attention, 0,
      "query key value attn_mask dropout_p=0 is_causal=0 scale enable_gqa=0"),
  MOP_TORCH_ROW ("tensordot", translate_tensordot, 0, "self other dims_self dims_other"),
  MOP_TORCH_ROW ("vdot", translate_matmul, 0, "self other"),
  MOP_TORCH_ROW_IN ("transformers", "grouped_mm_fallback", translate_grouped_mm, 0,
      "self|input mat2|weight offs"),
  { NULL },
};
/* clang-format on */
