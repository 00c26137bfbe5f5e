#include "core/ops/infer.h"

static const MopValue *
body_result (MopGraph *body, guint index)
{
  return mop_input (mop_graph_get_results (body).at[index], 0);
}

/* Checks a body's Parameters, from @first on, against the operands after operand @first. */
static gboolean
check_arguments (MopBuilder *b, const MopNode *node, MopGraph *body, guint first)
{
  MopNodes parameters = mop_graph_get_parameters (body);
  MopShapeBuffer merged;

  if (parameters.n + 1 != node->n_inputs)
    return mop_infer_fail (b, node, "a body takes %u values but is given %u", parameters.n,
                           node->n_inputs - 1);
  for (guint i = first; i < parameters.n; i++)
    {
      const MopValue *parameter = &parameters.at[i]->outputs[0],
                     *argument = mop_input (node, i + 1);

      if (parameter->dtype != argument->dtype
          || !mop_shape_merge (parameter->shape, argument->shape, &merged))
        return mop_infer_fail (b, node, "a body takes %s but is given %s",
                               mop_type_text (b, parameter), mop_type_text (b, argument));
    }
  return TRUE;
}

static gboolean
check_condition (MopBuilder *b, const MopNode *node, const MopValue *condition)
{
  MopDim count = mop_shape_count (condition->shape);

  return (condition->dtype == MOP_BOOLEAN && count.min <= 1 && count.max >= 1)
         || mop_infer_fail (b, node, "a condition is one boolean, not %s",
                            mop_type_text (b, condition));
}

static void
output_either (MopBuilder *b, MopNode *node, guint index, const MopValue *one,
               const MopValue *other)
{
  MopShapeBuffer shape;

  if (one->dtype != other->dtype)
    mop_infer_fail (b, node, "output %u may be %s or %s", index, mop_type_text (b, one),
                    mop_type_text (b, other));
  mop_shape_either (one->shape, other->shape, &shape);
  mop_infer_output (b, node, index, one->dtype, mop_shape_of_buffer (&shape));
}

static gint64
if_count (MopValue *const *inputs, guint n_inputs, gconstpointer attrs)
{
  MopGraph *body = ((const MopIfAttrs *)attrs)->then_body;

  return body ? mop_graph_get_results (body).n : 0;
}

static void
if_infer (MopBuilder *b, MopNode *node)
{
  const MopIfAttrs *attrs = MOP_ATTRS (node, If);
  guint n_else = mop_graph_get_results (attrs->else_body).n;

  if (n_else != node->n_outputs)
    mop_infer_fail (b, node, "one branch gives %u results and the other %u", node->n_outputs,
                    n_else);
  else if (check_condition (b, node, mop_input (node, 0))
           && check_arguments (b, node, attrs->then_body, 0)
           && check_arguments (b, node, attrs->else_body, 0))
    for (guint i = 0; i < node->n_outputs; i++)
      output_either (b, node, i, body_result (attrs->then_body, i),
                     body_result (attrs->else_body, i));
}

static gint64
loop_count (MopValue *const *inputs, guint n_inputs, gconstpointer attrs)
{
  MopGraph *body = ((const MopLoopAttrs *)attrs)->body;

  return body ? (gint64)mop_graph_get_results (body).n - 1 : 0;
}

static gboolean
is_always_true (const MopValue *condition)
{
  gint64 truth;

  return mop_value_is_constant (condition) && mop_value_get_int (condition, &truth) && truth;
}

static MopDim
count_iterations (const MopNode *node)
{
  MopDim trips[MOP_SMALL_COUNT];

  if (is_always_true (mop_input (node, 1))
      && is_always_true (body_result (MOP_ATTRS (node, Loop)->body, 0))
      && mop_value_get_elements (mop_input (node, 0), trips) == 1
      && mop_dim_sign (*trips) != MOP_ANY_SIGN)
    return *trips;
  return mop_dim_any ();
}

static void
output_slices (MopBuilder *b, MopNode *node, guint index, const MopValue *slice)
{
  MopShapeBuffer shape;

  if (mop_rank (slice) == 0)
    mop_infer_fail (b, node, "output %u joins scalars, which have no axis to join along", index);
  /* The body's symbols stand for the sizes in one iteration. */
  mop_shape_buffer_init (&shape, slice->shape);
  for (gint i = 0; i < shape.rank; i++)
    if (shape.dims[i].symbol != 0)
      shape.dims[i] = mop_dim_fresh (shape.dims[i]);
  if (shape.rank > 0)
    shape.dims[0] = mop_dim_multiply (shape.dims[0], count_iterations (node));
  mop_infer_output (b, node, index, slice->dtype, mop_shape_of_buffer (&shape));
}

static void
loop_infer (MopBuilder *b, MopNode *node)
{
  const MopLoopAttrs *attrs = MOP_ATTRS (node, Loop);

  if (attrs->n_carried < 0 || attrs->n_carried > MIN (node->n_outputs, node->n_inputs - 2))
    mop_infer_fail (b, node, "it cannot carry %" G_GINT64_FORMAT " values", attrs->n_carried);
  else if (mop_check_integers (b, node, 0) && check_condition (b, node, mop_input (node, 1))
           && check_condition (b, node, body_result (attrs->body, 0))
           && check_arguments (b, node, attrs->body, 1))
    for (guint i = 0; i < node->n_outputs; i++)
      {
        if (i < attrs->n_carried)
          output_either (b, node, i, mop_input (node, i + 2), body_result (attrs->body, i + 1));
        else
          output_slices (b, node, i, body_result (attrs->body, i + 1));
      }
}

static void
assume_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *condition = mop_input (node, 0);
  gint64 truth;

  if (condition->dtype != MOP_BOOLEAN)
    mop_infer_fail (b, node, "the condition is %s, not boolean", mop_type_text (b, condition));
  else if (condition->tensor && condition->tensor->count > 0
           && !(mop_value_get_int (condition, &truth) && truth))
    mop_refuse (b, "it was translated for other input sizes");
  mop_infer_same (b, node);
}

#include "core/ops/define.h"

#include "core/ops/control.def"
