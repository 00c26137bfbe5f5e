/* Ops that combine the elements along axes. */
#include "frontend/pytorch/pytorch.h"

#include <math.h>

/* No axes stand for all. */
static MopValue *
read_axes (MopBuilder *b, MopCall *call, MopValue *x)
{
  MopInts axes = mop_get_ints (call, "dim", MOP_NO_INTS);

  return axes.n > 0 && mop_rank (x) != 0 ? mop_vector (b, axes) : mop_axes_from (b, x, 0);
}

static MopValue *
reduce (MopBuilder *b, MopOp op, MopValue *x, MopValue *axes, gboolean keep)
{
  return mop_rank (x) == 0 ? x : mop_lower_reduction (b, op, x, axes, keep);
}

static MopValue *
reduce_as_asked (MopBuilder *b, MopCall *call, MopOp op, MopValue *x)
{
  return reduce (b, op, x, read_axes (b, call, x), mop_get_bool (call, "keepdim", FALSE));
}

static MopValue *
translate_reduce (MopBuilder *b, MopCall *call)
{
  return reduce_as_asked (b, call, call->row->variant, mop_torch_promoted (call, "self"));
}

/* For these an empty list of axes stands for none. */
static MopValue *
translate_logical (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg_as (call, "self", MOP_BOOLEAN);

  return mop_has_attr (call, "dim") && mop_need_ints (call, "dim").n == 0
             ? x
             : reduce_as_asked (b, call, call->row->variant, x);
}

static MopValue *
translate_equal (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_torch_common_dtype (call, "self", "other");
  MopValue *x = mop_torch_arg_as (call, "self", dtype);

  return reduce_as_asked (b, call, MOP_OP_ReduceMin,
                          mop_equal (b, x, mop_torch_arg_as (call, "other", dtype)));
}

static MopValue *
translate_count_nonzero (MopBuilder *b, MopCall *call)
{
  return reduce_as_asked (b, call, MOP_OP_ReduceSum,
                          mop_cast (b, mop_torch_arg_as (call, "self", MOP_BOOLEAN), MOP_I64));
}

/* The variant asks for the mean. */
static MopValue *
translate_nansum (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"),
           *is_nan = mop_is_nan (b, mop_cast (b, x, MOP_F32));
  MopValue *sum = reduce_as_asked (b, call, MOP_OP_ReduceSum,
                                   mop_select (b, is_nan, mop_scalar_like (b, x, 0), x));

  if (!call->row->variant)
    return sum;
  return mop_divide (b, sum,
                     reduce_as_asked (b, call, MOP_OP_ReduceSum,
                                      mop_cast (b, mop_logical_not (b, is_nan), x->dtype)));
}

static MopValue *
locate (MopBuilder *b, MopCall *call, MopValue *x, gboolean largest)
{
  MopArgSpec spec = { largest ? MOP_TOP_MAX : MOP_TOP_MIN };
  gint rank = mop_need_rank (b, x);

  if (!mop_has_attr (call, "dim") || rank == 0)
    return mop_torch_raise_rank (b, mop_lower_arg_extreme (b, mop_as_vector (b, x), &spec),
                                 mop_get_bool (call, "keepdim", FALSE) ? rank : 0);
  spec.axis = mop_torch_axis (call, "dim", x);
  spec.keep_axis = mop_get_bool (call, "keepdim", FALSE);
  return mop_lower_arg_extreme (b, x, &spec);
}

static MopValue *
translate_arg_extreme (MopBuilder *b, MopCall *call)
{
  return locate (b, call, mop_torch_arg (call, "self"), call->row->variant == MOP_OP_ReduceMax);
}

static MopValue *
translate_extreme (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"),
           *other = mop_torch_optional_as (call, "other", mop_torch_dtype (call));
  gboolean largest = call->row->variant == MOP_OP_ReduceMax;

  if (other && x->dtype == MOP_BOOLEAN)
    return (largest ? mop_logical_or : mop_logical_and) (b, x, other);
  if (other)
    return (largest ? mop_maximum : mop_minimum) (b, x, other);
  if (mop_wants_output (call, 1))
    mop_give (call, 1, locate (b, call, x, largest));
  return reduce_as_asked (b, call, call->row->variant, x);
}

static MopValue *
translate_aminmax (MopBuilder *b, MopCall *call)
{
  mop_give (call, 1, reduce_as_asked (b, call, MOP_OP_ReduceMax, mop_torch_arg (call, "self")));
  return reduce_as_asked (b, call, MOP_OP_ReduceMin, mop_torch_arg (call, "self"));
}

static MopValue *
translate_logsumexp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *axes = read_axes (b, call, x);

  return mop_rank (x) == 0
             ? x
             : mop_lower_log_sum_exp (b, x, axes, mop_get_bool (call, "keepdim", FALSE));
}

/* The variant asks for the standard deviation. */
static MopValue *
translate_variance (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *axes = read_axes (b, call, x);
  MopValue *gap = mop_subtract (b, x, reduce (b, MOP_OP_ReduceMean, x, axes, TRUE));
  MopValue *y = reduce_as_asked (b, call, MOP_OP_ReduceMean, mop_multiply (b, gap, gap));
  gdouble correction = mop_get_float (call, "correction", mop_get_bool (call, "unbiased", TRUE));

  if (correction != 0)
    {
      MopValue *count = mop_cast (
          b, mop_reduce_prod (b, mop_take (b, mop_shape (b, x), axes, 0), MOP_VECTOR (b, 0), FALSE),
          MOP_F32);

      y = mop_multiply (
          b, y,
          mop_cast (b, mop_divide (b, count, mop_relu (b, mop_affine (b, count, 1, -correction))),
                    y->dtype));
    }
  if (mop_wants_output (call, 1))
    mop_give (call, 1, reduce_as_asked (b, call, MOP_OP_ReduceMean, x));
  return call->row->variant ? mop_sqrt (b, y) : y;
}

/* Norms and distances */

/* The variant says that an order with two axes is that of a matrix norm. */
static MopValue *
translate_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *axes = read_axes (b, call, x);
  const MopRawAttr *order = mop_get_attr (call, "p");
  gboolean is_named = order && order->kind == MOP_RAW_STRINGS;

  if (is_named)
    mop_get_choice (call, "p", "fro", 0);
  else if (call->row->variant && order && mop_size_of (axes, 0) == 2)
    return mop_refuse (b, "of the norms of a matrix only Frobenius's can be converted");
  return mop_lower_norm (b, x, axes, is_named ? 2 : mop_get_float (call, "p", 2),
                         mop_get_bool (call, "keepdim", FALSE));
}

static MopValue *
translate_cosine_similarity (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "x1"), *y = mop_torch_promoted (call, "x2"),
           *least = mop_torch_promoted (call, "eps");
  MopValue *both = mop_add (b, x, y), *axes = MOP_VECTOR (b, mop_need_int (call, "dim"));

  x = mop_torch_fill_like (b, x, both);
  y = mop_torch_fill_like (b, y, both);
  x = mop_divide (b, x, mop_maximum (b, mop_lower_norm (b, x, axes, 2, TRUE), least));
  y = mop_divide (b, y, mop_maximum (b, mop_lower_norm (b, y, axes, 2, TRUE), least));
  return mop_reduce_sum (b, mop_multiply (b, x, y), axes, FALSE);
}

static MopValue *
translate_pairwise_distance (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "x1"),
           *gap = mop_affine (b, mop_subtract (b, x, mop_torch_promoted (call, "x2")), 1,
                              mop_need_float (call, "eps"));

  return mop_lower_norm (b, gap, MOP_VECTOR (b, -1), mop_need_float (call, "p"),
                         mop_get_bool (call, "keepdim", FALSE));
}

/* Between each row of @x and each of @y. */
static MopValue *
distances (MopBuilder *b, MopValue *x, MopValue *y, gdouble p)
{
  x = mop_add_axes (b, x, MOP_INTS (-2));
  x = mop_subtract (b, x, mop_add_axes (b, y, MOP_INTS (-3)));
  return mop_lower_norm (b, x, MOP_VECTOR (b, -1), p, FALSE);
}

static MopValue *
translate_cdist (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "x1");

  return distances (b, x, mop_torch_promoted (call, "x2"), mop_need_float (call, "p"));
}

static MopValue *
translate_pdist (MopBuilder *b, MopCall *call)
{
  MopValue *all = distances (b, mop_torch_arg (call, "self"), mop_torch_arg (call, "self"),
                             mop_need_float (call, "p"));

  return mop_gather_nd (
      b, all, mop_lower_where (b, mop_greater (b, mop_lower_diagonals (b, all), mop_index (b, 0))),
      0);
}

/* The norm is over every axis but one. */
static MopValue *
translate_weight_norm (MopBuilder *b, MopCall *call)
{
  MopValue *v = mop_torch_arg (call, "v"), *g = mop_torch_arg (call, "g");
  gint rank = mop_need_rank (b, v);
  gint64 kept = mop_need_int (call, "dim"), others[MOP_MAX_RANK];
  guint n = 0;

  for (gint i = 0; i < rank; i++)
    if (kept == -1 || i != mop_need_axis (b, kept, rank))
      others[n++] = i;

  MopValue *size = n > 0 ? mop_lower_norm (b, v, mop_vector (b, (MopInts){ others, n }), 2, TRUE)
                         : mop_abs (b, v);

  mop_give (call, 1, size);
  return mop_multiply (b, v, mop_divide (b, g, size));
}

/* Running totals */

static MopValue *
translate_cumsum (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_rank (x) == 0 ? x
                           : mop_lower_cum_sum (
                               b, x, mop_index (b, mop_torch_axis (call, "dim", x)), FALSE, FALSE);
}

static MopValue *
translate_cumprod (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_rank (x) == 0
             ? x
             : mop_lower_running (
                 call, x, &(MopRunningSpec){ mop_multiply, 1, mop_torch_axis (call, "dim", x) });
}

static MopValue *
translate_logcumsumexp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_rank (x) == 0
             ? x
             : mop_lower_running (call, x,
                                  &(MopRunningSpec){ mop_lower_log_add_exp, -INFINITY,
                                                     mop_torch_axis (call, "dim", x) });
}

/* The index is that of the latest element that equals the extreme. */
static MopValue *
translate_cumextreme (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *best, *places;
  gint64 axis = mop_torch_axis (call, "dim", x);
  MopRunningSpec highest = { mop_maximum, -INFINITY, axis },
                 lowest = { mop_minimum, INFINITY, axis };

  best = mop_lower_running (call, x, call->row->variant == MOP_OP_Maximum ? &highest : &lowest);
  if (!mop_wants_output (call, 1))
    return best;
  places = mop_along_axis (b, mop_iota (b, mop_size (b, x, axis), MOP_I64), axis, mop_rank (x));
  highest.neutral = 0;
  mop_give (call, 1,
            mop_lower_running (
                call, mop_select (b, mop_equal (b, x, best), places, mop_index (b, 0)), &highest));
  return best;
}

/* clang-format off */
const MopTranslator mop_torch_reducing_rows[] = {
  MOP_TORCH_ROW ("_cdist_forward", translate_cdist, 0, "x1 x2 p=2 compute_mode"),
  MOP_TORCH_ROW ("_is_all_true", translate_logical, MOP_OP_ReduceMin, "self"),
  MOP_TORCH_ROW ("_is_any_true", translate_logical, MOP_OP_ReduceMax, "self"),
  MOP_TORCH_ROW ("_pdist_forward", translate_pdist, 0, "self p=2"),
  MOP_TORCH_ROW ("_weight_norm", translate_weight_norm, 0, "v g dim=0"),
  MOP_TORCH_ROW ("_weight_norm_interface", translate_weight_norm, 0, "v g dim=0"),
  MOP_TORCH_ROW ("all", translate_logical, MOP_OP_ReduceMin, "self dim keepdim=0"),
  MOP_TORCH_ROW ("amax", translate_reduce, MOP_OP_ReduceMax, "self dim keepdim=0"),
  MOP_TORCH_ROW ("amin", translate_reduce, MOP_OP_ReduceMin, "self dim keepdim=0"),
  MOP_TORCH_ROW ("aminmax", translate_aminmax, 0, "self dim keepdim=0"),
  MOP_TORCH_ROW ("any", translate_logical, MOP_OP_ReduceMax, "self dim keepdim=0"),
  MOP_TORCH_ROW ("argmax", translate_arg_extreme, MOP_OP_ReduceMax, "self dim keepdim=0"),
  MOP_TORCH_ROW ("argmin", translate_arg_extreme, MOP_OP_ReduceMin, "self dim keepdim=0"),
  MOP_TORCH_ROW ("cdist", translate_cdist, 0, "x1 x2 p=2 compute_mode"),
  MOP_TORCH_ROW ("cosine_similarity", translate_cosine_similarity, 0, "x1 x2 dim=1 eps=1e-8"),
  MOP_TORCH_ROW ("count_nonzero", translate_count_nonzero, 0, "self dim"),
  MOP_TORCH_ROW ("cummax", translate_cumextreme, MOP_OP_Maximum, "self dim"),
  MOP_TORCH_ROW ("cummin", translate_cumextreme, MOP_OP_Minimum, "self dim"),
  MOP_TORCH_ROW ("cumprod", translate_cumprod, 0, "self dim dtype"),
  MOP_TORCH_ROW ("cumsum", translate_cumsum, 0, "self dim dtype"),
  MOP_TORCH_ROW ("equal", translate_equal, 0, "self other"),
  MOP_TORCH_ROW ("frobenius_norm", translate_norm, 0, "self dim keepdim=0"),
  MOP_TORCH_ROW ("linalg_norm", translate_norm, TRUE, "self p|ord dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("linalg_vector_norm", translate_norm, 0, "self p|ord=2 dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("logcumsumexp", translate_logcumsumexp, 0, "self dim"),
  MOP_TORCH_ROW ("logsumexp", translate_logsumexp, 0, "self dim keepdim=0"),
  MOP_TORCH_ROW ("max", translate_extreme, MOP_OP_ReduceMax, "self other dim keepdim=0"),
  MOP_TORCH_ROW ("mean", translate_reduce, MOP_OP_ReduceMean, "self dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("min", translate_extreme, MOP_OP_ReduceMin, "self other dim keepdim=0"),
  MOP_TORCH_ROW ("nanmean", translate_nansum, TRUE, "self dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("nansum", translate_nansum, FALSE, "self dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("norm", translate_norm, 0, "self p=2 dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("pairwise_distance", translate_pairwise_distance, 0,
      "x1 x2 p=2 eps=1e-6 keepdim=0"),
  MOP_TORCH_ROW ("pdist", translate_pdist, 0, "self p=2"),
  MOP_TORCH_ROW ("prod", translate_reduce, MOP_OP_ReduceProd, "self dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("special_logsumexp", translate_logsumexp, 0, "self dim keepdim=0"),
  MOP_TORCH_ROW ("std", translate_variance, TRUE, "self dim unbiased=1 correction keepdim=0"),
  MOP_TORCH_ROW ("std_mean", translate_variance, TRUE, "self dim unbiased=1 correction keepdim=0"),
  MOP_TORCH_ROW ("sum", translate_reduce, MOP_OP_ReduceSum, "self dim keepdim=0 dtype"),
  MOP_TORCH_ROW ("var", translate_variance, FALSE, "self dim unbiased=1 correction keepdim=0"),
  MOP_TORCH_ROW ("var_mean", translate_variance, FALSE, "self dim unbiased=1 correction keepdim=0"),
  { NULL },
};
/* clang-format on */
