#include "core/rewrite/movement.h"

static MopValue *
same_shape (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_input (mop_root (m), 0);

  return mop_shape_same (x->shape, mop_root (m)->outputs[0].shape) ? x : NULL;
}

/* A target that spells out the operand's sizes only pins them, unless the model could be reshaped
 * so that one grows at the cost of another. */
static MopValue *
idle_reshape (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopShape shape = mop_root (m)->outputs[0].shape;

  return mop_shape_equal (x->shape, shape) && mop_reshape_is_idle (x->shape, shape) ? x : NULL;
}

static gboolean
is_all (const MopValue *value, gdouble number)
{
  gdouble found;

  return mop_value_is_constant (value) && mop_value_get_float (value, &found) && found == number;
}

/* @x, if broadcasting it against the root's other operands adds nothing. */
static MopValue *
unless_broadcast (const MopMatch *m, MopValue *x)
{
  return mop_shape_same (x->shape, mop_root (m)->outputs[0].shape)
             ? x
             : mop_decline (m, "the operand is broadcast");
}

static MopValue *
neutral_zero (MopBuilder *b, const MopMatch *m)
{
  return is_all (mop_bound (m, "k"), 0) ? unless_broadcast (m, mop_bound (m, "x")) : NULL;
}

static MopValue *
neutral_one (MopBuilder *b, const MopMatch *m)
{
  return is_all (mop_bound (m, "k"), 1) ? unless_broadcast (m, mop_bound (m, "x")) : NULL;
}

static MopValue *
settled_select (MopBuilder *b, const MopMatch *m)
{
  const MopValue *condition = mop_bound (m, "condition");

  if (!is_all (condition, 0) && !is_all (condition, 1))
    return NULL;
  return unless_broadcast (m, mop_bound (m, is_all (condition, 1) ? "then" : "otherwise"));
}

static MopValue *
just_x (MopBuilder *b, const MopMatch *m)
{
  return mop_bound (m, "x");
}

static MopValue *
idle_convert (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");

  return x->dtype == mop_root (m)->outputs[0].dtype ? x : NULL;
}

/* Whether every number of type @from is one of type @to. */
static gboolean
is_lossless (MopDType from, MopDType to)
{
  if (from == MOP_BOOLEAN)
    return mop_dtype_bits (to) >= 16 || mop_dtype_is_integer (to);
  if (mop_dtype_is_float (from) || mop_dtype_is_float (to))
    return (to == MOP_F32 || to == MOP_F64) && mop_dtype_bits (from) < mop_dtype_bits (to);
  return to != MOP_BOOLEAN && mop_dtype_bits (from) < mop_dtype_bits (to)
         && (mop_dtype_is_signed (to) || !mop_dtype_is_signed (from));
}

static MopValue *
convert_through (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopDType via = mop_bound (m, "via")->dtype, to = mop_root (m)->outputs[0].dtype;

  /* An integer saturates from a float but wraps from another integer. */
  if (mop_value_is_constant (x) || !is_lossless (x->dtype, via)
      || (to != x->dtype && x->dtype != MOP_BOOLEAN))
    return mop_decline (m, "the op in between may change the numbers");
  return mop_cast (b, x, to);
}

static MopValue *
idle_pad (MopBuilder *b, const MopMatch *m)
{
  return is_all (mop_bound (m, "before"), 0) && is_all (mop_bound (m, "after"), 0)
             ? mop_bound (m, "x")
             : NULL;
}

static MopValue *
whole_slice (MopBuilder *b, const MopMatch *m)
{
  return is_all (mop_bound (m, "steps"), 1) ? same_shape (b, m) : NULL;
}

static MopValue *
lone_piece (MopBuilder *b, const MopMatch *m)
{
  return mop_root (m)->n_outputs == 1 ? mop_input (mop_root (m), 0) : NULL;
}

static MopValue *
drop_empty_parts (MopBuilder *b, const MopMatch *m)
{
  const MopNode *concat = mop_root (m);
  gint64 axis = MOP_ATTRS (concat, Concat)->axis;
  g_autofree MopValue **parts = g_new (MopValue *, concat->n_inputs);
  guint n_parts = 0;

  for (guint i = 0; i < concat->n_inputs; i++)
    if (!mop_dim_same (mop_dim_of (mop_input (concat, i), axis), mop_dim (0)))
      parts[n_parts++] = mop_input (concat, i);
  if (n_parts == 1)
    return parts[0];
  return n_parts > 0 && n_parts < concat->n_inputs ? mop_concat (b, parts, n_parts, axis) : NULL;
}

static gboolean
is_inner_concat (const MopValue *part, gint64 axis)
{
  return mop_value_is (part, MOP_OP_Concat) && part->n_uses == 1
         && MOP_ATTRS (part->node, Concat)->axis == axis;
}

/* The cap keeps a long chain of Concats from being copied again at each link. */
static MopValue *
flatten_concats (MopBuilder *b, const MopMatch *m)
{
  const MopNode *concat = mop_root (m);
  gint64 axis = MOP_ATTRS (concat, Concat)->axis;
  MopValue *parts[MOP_SMALL_COUNT];
  guint n_parts = 0;

  for (guint i = 0; i < concat->n_inputs; i++)
    {
      MopValue *part = mop_input (concat, i);
      gboolean nested = is_inner_concat (part, axis);

      for (guint j = 0; j < (nested ? part->node->n_inputs : 1); j++)
        if (n_parts == G_N_ELEMENTS (parts))
          return NULL;
        else
          parts[n_parts++] = nested ? mop_input (part->node, j) : part;
    }
  return n_parts > concat->n_inputs ? mop_concat (b, parts, n_parts, axis) : NULL;
}

static MopValue *
merge_reshapes (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopShape shape = mop_root (m)->outputs[0].shape;

  if (mop_bound (m, "inner")->n_uses > 1 && !mop_shape_same (x->shape, shape))
    return NULL;

  MopValue *merged = mop_reshape_symbolically (b, x, shape);

  if (!merged && mop_root (m)->op == MOP_OP_Reshape && !mop_reshape_may_copy (mop_root (m)))
    return mop_rebuild_with_input (b, mop_root (m), 0, x);
  return merged;
}

MOP_DEFINE_PASS (
    remove_no_ops, "remove-no-ops",
    "Remove ops that change nothing, and merge consecutive Reshapes",
    MOP_RULES ({ "Reshape|Squeeze|Unsqueeze|Broadcast|Tile(_, _)", same_shape },
               { "Reshape(x, _)", idle_reshape },
               { "Reshape|Squeeze|Unsqueeze(inner:Reshape|Squeeze|Unsqueeze*(x, _), _)",
                 merge_reshapes },
               { "Add|Subtract(x, k:known)", neutral_zero },
               { "Multiply|Divide|Power(x, k:known)", neutral_one },
               { "LogicalAnd(x, k:known)", neutral_one }, { "LogicalOr(x, k:known)", neutral_zero },
               { "Select(condition:known, then, otherwise)", settled_select },
               { "LogicalNot(LogicalNot*(x))", just_x }, { "Negative(Negative*(x))", just_x },
               { "Convert(x)", idle_convert }, { "Convert(via:Convert*(x))", convert_through },
               { "Pad(x, before:known, after:known, ...)", idle_pad },
               { "Slice(_, _, _, steps:known, ...)", whole_slice },
               { "Split|VariadicSplit", lone_piece }, { "Concat", drop_empty_parts },
               { "Concat", flatten_concats }));
