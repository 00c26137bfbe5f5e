#include <math.h>

#include "core/graph/idioms.h"
#include "core/ops/infer.h"

typedef struct
{
  MopMapFunc f32, f64, i64;
  gboolean integers; /* whether `i64` means anything */
  MopDim (*on_dims) (MopDim x, MopDim y);
} Kernels;

/* Inference */

static void
predicate_infer (MopBuilder *b, MopNode *node)
{
  mop_infer_broadcast (b, node);
  node->outputs[0].dtype = MOP_BOOLEAN;
}

static void
select_infer (MopBuilder *b, MopNode *node)
{
  MopShapeBuffer shape;

  if (mop_input (node, 0)->dtype != MOP_BOOLEAN)
    mop_infer_fail (b, node, "the condition is %s, not boolean",
                    mop_type_text (b, mop_input (node, 0)));
  else if (mop_check_same_dtype (b, node, 2, 1) && mop_infer_broadcast_shape (b, node, 0, &shape))
    mop_infer_output (b, node, 0, mop_input (node, 1)->dtype, mop_shape_of_buffer (&shape));
}

static void
convert_infer (MopBuilder *b, MopNode *node)
{
  mop_infer_same (b, node);
  node->outputs[0].dtype = MOP_ATTRS (node, Convert)->destination_type;
}

static void
prelu_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0), *slope = mop_input (node, 1);
  MopShapeBuffer shape;

  if (mop_rank (slope) == 1 && mop_size_of (slope, 0) != 1
      && (mop_rank (x) > 2 || mop_rank (x) < 0))
    mop_infer_fail (b, node, "the slope %s must have the rank of %s", mop_type_text (b, slope),
                    mop_type_text (b, x));
  else if (mop_check_same_dtype (b, node, 1, 0) && mop_infer_broadcast_shape (b, node, 0, &shape)
           && mop_shape_count (slope->shape).max > 1
           && !mop_shape_merge (x->shape, mop_shape_of_buffer (&shape), &shape))
    mop_infer_fail (b, node, "the slope %s is larger than %s", mop_type_text (b, slope),
                    mop_type_text (b, x));
  mop_infer_same (b, node);
}

/* Folding */

static MopTensor *
apply_kernels (const MopNode *node, const Kernels *kernels)
{
  MopDType dtype = mop_input (node, node->n_inputs - 1)->dtype;
  MopDType wide = dtype == MOP_F64 ? MOP_F64 : mop_dtype_is_float (dtype) ? MOP_F32 : MOP_I64;
  MopMapFunc kernel = wide == MOP_F64   ? kernels->f64
                      : wide == MOP_F32 ? kernels->f32
                                        : kernels->i64;
  MopTensor *operands[MOP_MAX_MAP_OPERANDS];
  gint64 sizes[MOP_MAX_RANK];

  if (dtype == MOP_U64 || (wide == MOP_I64 && !kernels->integers))
    return NULL;
  for (guint i = 0; i < node->n_inputs; i++)
    operands[i] = mop_tensor_cast (mop_input (node, i)->tensor, wide);

  g_autoptr (MopTensor) result =
      mop_tensor_map (kernel, operands, node->n_inputs, mop_output_sizes (node, 0, sizes));

  for (guint i = 0; i < node->n_inputs; i++)
    g_clear_pointer (&operands[i], mop_tensor_unref);
  return mop_tensor_cast (result, node->outputs[0].dtype);
}

static MopTensor *
map_fold (const MopNode *node, guint output)
{
  return apply_kernels (node, mop_node_info (node)->data);
}

static MopTensor *
convert_fold (const MopNode *node, guint output)
{
  return mop_tensor_cast (mop_input (node, 0)->tensor, node->outputs[0].dtype);
}

static gint64
quotient (gint64 x, gint64 y)
{
  return y == 0 ? 0 : y == -1 ? -x : x / y;
}

static gint64
power (gint64 base, gint64 exponent)
{
  gint64 result = 1;

  if (exponent < 0)
    return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  for (; exponent > 0; exponent >>= 1, base *= base)
    if (exponent & 1)
      result *= base;
  return result;
}

/* Every batch norm takes a reciprocal root, for which pow() is ten times as slow. */
static gdouble
real_power (gdouble base, gdouble exponent)
{
  return exponent == -0.5 && base > 0 ? 1 / sqrt (base) : pow (base, exponent);
}

static gdouble
soft_plus (gdouble x)
{
  return fmax (x, 0) + log1p (exp (-fabs (x)));
}

#define WITH_SIGN_OF(y, remainder)                                                                 \
  ((remainder) != 0 && ((remainder) < 0) != ((y) < 0) ? (remainder) + (y) : (remainder))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KERNEL(function, Type, arity, expression)                                                  \
  static void function (gsize n, gconstpointer const *in, gpointer out)                            \
  {                                                                                                \
    const Type *xs = in[0], *ys = in[MIN (1, (arity)-1)], *zs = in[(arity)-1];                     \
    _Pragma ("omp simd") for (gsize i = 0; i < n; i++)                                             \
    {                                                                                              \
      G_GNUC_UNUSED Type x = xs[i], y = ys[i], z = zs[i];                                          \
      ((Type *)out)[i] = (Type)(expression);                                                       \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define MOP_KERNELS(name, arity, real, integer)                                                    \
  KERNEL (name##_f32, gfloat, arity, real)                                                         \
  KERNEL (name##_f64, gdouble, arity, real)                                                        \
  KERNEL (name##_i64, gint64, arity, integer)

#define KERNELS(name, ...) (&(const Kernels){ name##_f32, name##_f64, name##_i64, __VA_ARGS__ })

MOP_KERNELS (round_to_even, 1, rint (x), x)
MOP_KERNELS (round_away, 1, round (x), x)

static MopTensor *
round_fold (const MopNode *node, guint output)
{
  return apply_kernels (node, MOP_ATTRS (node, Round)->mode == MOP_ROUND_HALF_TO_EVEN
                                  ? KERNELS (round_to_even, .integers = TRUE)
                                  : KERNELS (round_away, .integers = TRUE));
}

/* Partly known integers */

enum
{
  LESS = 0x100,
  EQUAL,
  MOD,
  FLOOR_MOD,
};

/* Of numbers that are not negative now, for which both kinds of remainder agree. */
static MopDim
remainder_of (MopDim x, MopDim y, guint64 function)
{
  if (x.min < 0 || y.min <= 0)
    return mop_dim_range (-MOP_UNBOUNDED, MOP_UNBOUNDED);
  if (mop_dim_is_static (x) && mop_dim_is_static (y))
    return mop_dim_derive (mop_dim (x.min % y.min), function, x, y);
  return mop_dim_derive (mop_dim_range (0, MIN (x.max, y.max - 1)), function, x, y);
}

static MopDim
dim_mod (MopDim x, MopDim y)
{
  return mop_dim_with_sign (remainder_of (x, y, MOD), MIN (mop_dim_sign (x), MOP_NOT_NEGATIVE));
}

static MopDim
dim_floor_mod (MopDim x, MopDim y)
{
  return mop_dim_with_sign (remainder_of (x, y, FLOOR_MOD),
                            MIN (mop_dim_sign (y), MOP_NOT_NEGATIVE));
}

/* Whether the sign of @x puts it at or above @number plus @gap, however the model is reshaped. */
static gboolean
stays_above (MopDim x, MopDim number, gint64 gap)
{
  MopSign sign = mop_dim_sign (x);

  return sign != MOP_ANY_SIGN && mop_dim_is_fixed (number)
         && number.max <= (sign == MOP_POSITIVE) - gap;
}

static MopDim
dim_less (MopDim x, MopDim y)
{
  if (mop_dim_same (x, y) || stays_above (x, y, 0))
    return mop_dim (0);
  if (stays_above (y, x, 1))
    return mop_dim (1);
  return mop_dim_derive (mop_dim_range (x.max < y.min, x.min < y.max), LESS, x, y);
}

static MopDim
dim_equal (MopDim x, MopDim y)
{
  if (mop_dim_same (x, y) || stays_above (x, y, 1) || stays_above (y, x, 1))
    return mop_dim (mop_dim_same (x, y));
  return mop_dim_derive (mop_dim_range (mop_dim_equal (x, y), x.min <= y.max && y.min <= x.max),
                         EQUAL, x, y);
}

static MopDim
dim_not_equal (MopDim x, MopDim y)
{
  return mop_dim_subtract (mop_dim (1), dim_equal (x, y));
}

static MopDim
dim_greater (MopDim x, MopDim y)
{
  return dim_less (y, x);
}

static MopDim
dim_greater_equal (MopDim x, MopDim y)
{
  return mop_dim_subtract (mop_dim (1), dim_less (x, y));
}

static MopDim
dim_less_equal (MopDim x, MopDim y)
{
  return dim_greater_equal (y, x);
}

/* Narrower types would wrap where dimensions do not. */
static gboolean
holds_sizes (const MopValue *value)
{
  return value->dtype == MOP_I64 || value->dtype == MOP_I32;
}

/* The elements of an operand, repeated up to @count. */
static gboolean
track_operand (const MopNode *node, guint index, MopDim *elements, gint count)
{
  gint n = mop_track_operand (node, index, elements);

  for (gint i = 1; i < count && n == 1; i++)
    elements[i] = elements[0];
  return n == 1 || n == count;
}

static gboolean
binary_track (const MopNode *node, guint output, MopDim *elements, gint count)
{
  const Kernels *kernels = mop_node_info (node)->data;
  MopDim others[MOP_SMALL_COUNT];

  if (!kernels->on_dims || !holds_sizes (mop_input (node, 0))
      || !track_operand (node, 0, elements, count) || !track_operand (node, 1, others, count))
    return FALSE;
  for (gint i = 0; i < count; i++)
    elements[i] = kernels->on_dims (elements[i], others[i]);
  return TRUE;
}

static gboolean
select_track (const MopNode *node, guint output, MopDim *elements, gint count)
{
  MopDim conditions[MOP_SMALL_COUNT], others[MOP_SMALL_COUNT];

  if (!track_operand (node, 0, conditions, count) || !track_operand (node, 1, elements, count)
      || !track_operand (node, 2, others, count))
    return FALSE;
  for (gint i = 0; i < count; i++)
    {
      MopDim chosen = conditions[i].min != 0 ? elements[i] : others[i];

      if (mop_dim_is_fixed (conditions[i]) || mop_dim_same (elements[i], others[i]))
        elements[i] = chosen;
      else if (mop_dim_is_static (conditions[i]))
        elements[i] = mop_dim_with_sign (
            mop_dim_fresh (chosen), MIN (mop_dim_sign (elements[i]), mop_dim_sign (others[i])));
      else
        elements[i] = mop_dim_either (elements[i], others[i]);
    }
  return TRUE;
}

static gboolean
convert_track (const MopNode *node, guint output, MopDim *elements, gint count)
{
  const MopValue *x = mop_input (node, 0);

  if (!holds_sizes (&node->outputs[0]) || !x->elements || !track_operand (node, 0, elements, count))
    return FALSE;
  /* Sizes fit in 32 bits, as the runtime assumes too; a constant that does not would wrap. */
  for (gint i = 0; i < count; i++)
    if (node->outputs[0].dtype == MOP_I32
        && (elements[i].min > G_MAXINT32 || elements[i].max < G_MININT32))
      return FALSE;
  return TRUE;
}

/* Above 0 it is t exp (p (t) - x^2), with t = 2 / (2 + x). The polynomial is a least-squares fit up
 * to 10.5, past which the result is no f32, and is right to 1e-6. */
static MopValue *
erfc_lower (MopBuilder *b, const MopNode *node)
{
  static const gdouble terms[] = { 0.0479724881, -0.416748476, 1.21187521,
                                   -1.50773555,  0.682088835,  -0.171753155,
                                   0.424864479,  0.994713684,  -1.26527865 };
  MopValue *x = mop_input (node, 0), *size = mop_abs (b, x);
  MopValue *t = mop_divide (b, mop_scalar_like (b, x, 2), mop_affine (b, size, 1, 2));
  MopValue *sum = mop_scalar_like (b, x, terms[0]), *tail;

  for (guint i = 1; i < G_N_ELEMENTS (terms); i++)
    sum = mop_affine (b, mop_multiply (b, sum, t), 1, terms[i]);
  tail = mop_multiply (b, t, mop_exp (b, mop_subtract (b, sum, mop_multiply (b, x, x))));
  return mop_select (b, mop_greater (b, x, mop_scalar_like (b, x, 0)), tail,
                     mop_affine (b, mop_erf (b, x), -1, 1));
}

#include "core/ops/define.h"

#include "core/ops/elementwise.def"
