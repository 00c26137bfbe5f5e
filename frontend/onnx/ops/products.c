/* Linear algebra. */
#include "frontend/onnx/onnx.h"

#define MAX_DETERMINANT_ORDER 64

MopValue *
mop_onnx_translate_gemm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1), *c = mop_optional_arg (call, 2);
  gboolean transpose_a = mop_get_bool (call, "transA", FALSE),
           transpose_b = mop_get_bool (call, "transB", FALSE);
  gdouble alpha = mop_get_float (call, "alpha", 1), beta = mop_get_float (call, "beta", 1);

  if (call->version < 29 || mop_rank (x) == 2)
    return mop_gemm (b, x, y, c, transpose_a, transpose_b, alpha, beta);
  x = mop_affine (b, mop_matmul (b, x, y, transpose_a, transpose_b), alpha, 0);
  return c && beta != 0 ? mop_add (b, x, mop_affine (b, c, beta, 0)) : x;
}

/* Each row of [rows, in] by the matrices that its row of indices picks. */
static MopValue *
translate_grouped_matmul (MopBuilder *b, MopCall *call)
{
  MopValue *rows = mop_add_axes (b, mop_arg (call, 0), MOP_INTS (1, 2));
  MopValue *groups = mop_arg (call, 2), *bias = mop_optional_arg (call, 3);
  MopValue *y = mop_matmul (b, rows, mop_take (b, mop_arg (call, 1), groups, 0), FALSE,
                            mop_get_bool (call, "transB", FALSE));

  y = mop_drop_axes (b, y, MOP_INTS (2));
  return bias ? mop_add (b, y, mop_take (b, bias, groups, 0)) : y;
}

static MopValue *
translate_einsum (MopBuilder *b, MopCall *call)
{
  const char *written = mop_need_string (call, "equation");
  char *equation = mop_raw_alloc (call->model, strlen (written) + 1);

  for (char *end = equation; *written; written++)
    if (*written != ' ')
      *end++ = *written;
  return mop_einsum (b, mop_args (call, 0), call->n_args, equation);
}

/* One step of Gaussian elimination on [..., n, n], with the largest element of the first column
 * as pivot. Multiplies @determinant by that pivot, signed, and returns [..., n - 1, n - 1]. */
static MopValue *
eliminate (MopBuilder *b, MopValue *x, gint64 n, MopValue **determinant)
{
  MopValue *column = mop_abs (b, mop_narrow (b, x, -1, 0, 1));
  MopValue *best =
      mop_top_k (b, column, mop_index (b, 1), -2, MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, FALSE);
  MopValue *rows = mop_add_axes (b, mop_cast (b, mop_axis_range (b, 0, n), MOP_I32), MOP_INTS (1));
  MopValue *is_pivot = mop_equal (b, rows, mop_sibling (b, best, 1));
  MopValue *zero = mop_scalar_like (b, x, 0), *one = mop_scalar_like (b, x, 1);
  MopValue *only_pivot = mop_select (b, is_pivot, x, zero);
  MopValue *row = mop_reduce_sum (b, only_pivot, MOP_VECTOR (b, -2), TRUE);
  MopValue *pivot = mop_narrow (b, row, -1, 0, 1), *stays = mop_narrow (b, is_pivot, -2, 0, 1);
  MopValue *swapped = mop_select (b, is_pivot, mop_narrow (b, x, -2, 0, 1), x);
  MopValue *below = mop_narrow (b, swapped, -2, 1, n);
  MopValue *divisor = mop_select (b, mop_equal (b, pivot, zero), one, pivot);
  MopValue *factors = mop_divide (b, mop_narrow (b, below, -1, 0, 1), divisor);

  *determinant =
      mop_multiply (b, *determinant, mop_select (b, stays, pivot, mop_negative (b, pivot)));
  return mop_narrow (b, mop_subtract (b, below, mop_multiply (b, factors, row)), -1, 1, n);
}

static MopValue *
translate_det (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *determinant = mop_scalar_like (b, x, 1);
  gint64 n = mop_need_size (b, x, -1);

  if (n != mop_need_size (b, x, -2))
    return mop_fail (b, "%s holds no square matrices", mop_type_text (b, x));
  if (n > MAX_DETERMINANT_ORDER)
    return mop_refuse (b, "a determinant has at most %d rows", MAX_DETERMINANT_ORDER);
  for (; n > 1; n--)
    x = eliminate (b, x, n, &determinant);
  return mop_drop_axes (b, mop_multiply (b, determinant, x), MOP_INTS (-2, -1));
}

const MopTranslator mop_onnx_products[] = {
  { "Det", 11, translate_det },
  { "Einsum", 12, translate_einsum },
  { "Gemm", 1, mop_onnx_translate_gemm, .harmless = "broadcast" },
  { "GroupedMatMul", 29, translate_grouped_matmul },
  { "MatMul", 1, MOP_SAME_AS (MatMul) },
  { NULL },
};
