#include "elements/guards/magnitudes.h"

#include <math.h>

#define EXACT_IN_FLOAT 0x1p24
/* An axis of open size counts as this long, so that a position along it is narrow, and the product
 * of two is not. */
#define OPEN_SIZE 0x1p16
#define RUN 1024

typedef struct
{
  gdouble most;     /* of the integers among a node's outputs */
  gboolean is_data; /* they depend on the contents of an input */
} Bound;

struct _MopMagnitudes
{
  Bound *bounds; /* by node id */
};

static gdouble
most_of (const MopMagnitudes *self, const MopValue *value)
{
  guint bits = mop_dtype_bits (value->dtype);

  if (value->dtype == MOP_BOOLEAN)
    return 1;
  if (!mop_dtype_is_integer (value->dtype))
    return INFINITY;
  return MIN (self->bounds[value->node->id].most, ldexp (1, (int)bits));
}

static gdouble
measure (MopTensor *tensor)
{
  gdouble numbers[RUN], most = 0;

  for (gint64 first = 0; first < tensor->count && most <= EXACT_IN_FLOAT; first += RUN)
    {
      gint64 n = MIN (RUN, tensor->count - first);

      if (!mop_tensor_read_as (tensor, MOP_F64, first, n, numbers, NULL))
        return INFINITY;
      for (gint64 i = 0; i < n; i++)
        most = MAX (most, fabs (numbers[i]));
    }
  return most <= EXACT_IN_FLOAT ? most : (gdouble)INFINITY;
}

static gdouble
length_of (MopDim dim)
{
  return mop_dim_is_fixed (dim) ? (gdouble)dim.min : MAX ((gdouble)dim.min, OPEN_SIZE);
}

static gdouble
longest_axis (const MopValue *x)
{
  gdouble longest = mop_rank (x) < 0 ? OPEN_SIZE : 1;

  for (gint i = 0; i < mop_rank (x); i++)
    longest = MAX (longest, length_of (mop_dim_of (x, i)));
  return longest;
}

/* How many elements a reduction or a running sum combines at most. */
static gdouble
count_terms (const MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  gdouble count = 1;
  MopInts axes;

  if (mop_rank (x) < 0 || !mop_value_get_ints (mop_input (node, 1), &axes))
    return INFINITY;
  for (guint i = 0; i < axes.n; i++)
    count *= length_of (mop_dim_of (x, axes.at[i]));
  return count;
}

static gdouble
most_among (const MopMagnitudes *self, const MopNode *node, guint first)
{
  gdouble most = 0;

  for (guint i = first; i < node->n_inputs; i++)
    most = MAX (most, most_of (self, mop_input (node, i)));
  return most;
}

/* The number that a constant operand holds, or -1. */
static gint64
get_amount (const MopNode *node, guint index)
{
  gint64 number;

  return mop_value_is_constant (mop_input (node, index))
                 && mop_value_get_int (mop_input (node, index), &number)
             ? number
             : -1;
}

static gdouble
bound_arithmetic (const MopNode *node, gdouble x, gdouble y)
{
  switch (node->op)
    {
    case MOP_OP_Add:
    case MOP_OP_Subtract:
      return x + y;
    case MOP_OP_Multiply:
      return x == 0 || y == 0 ? 0 : x * y;
    case MOP_OP_Divide:
      return MIN (x, 0x1p31) / (gdouble)MAX (get_amount (node, 1), 1);
    case MOP_OP_Mod:
    case MOP_OP_FloorMod:
      return y;
    case MOP_OP_Power:
      return pow (x, y);
    case MOP_OP_BitwiseAnd:
      return get_amount (node, 1) >= 0 ? y : 2 * MAX (x, y);
    case MOP_OP_BitwiseOr:
    case MOP_OP_BitwiseXor:
      return 2 * MAX (x, y);
    case MOP_OP_BitwiseRightShift:
      return ceil (ldexp (MIN (x, 0x1p31), -(int)CLAMP (get_amount (node, 1), 0, 31)));
    case MOP_OP_Maximum:
    case MOP_OP_Minimum:
      return MAX (x, y);
    default:
      return INFINITY;
    }
}

static gdouble
bound (const MopMagnitudes *self, const MopNode *node)
{
  const MopValue *x = mop_input (node, 0);

  if (node->n_outputs == 1 && mop_shape_count (node->outputs->shape).max == 0)
    return 0;
  switch (node->op)
    {
    case MOP_OP_Const:
      return mop_dtype_bits (node->outputs->dtype) >= 32 ? measure (node->outputs->tensor)
                                                         : (gdouble)INFINITY;
    case MOP_OP_Sign:
      return 1;
    case MOP_OP_Clamp:
      return MAX (fabs (MOP_ATTRS (node, Clamp)->min), fabs (MOP_ATTRS (node, Clamp)->max));
    case MOP_OP_ShapeOf:
    case MOP_OP_NonZero:
      return longest_axis (x);
    case MOP_OP_Unique:
      return MAX (MAX (longest_axis (x), (gdouble)mop_shape_count (x->shape).min),
                  mop_dtype_is_float (x->dtype) ? 0 : most_of (self, x));
    case MOP_OP_TopK:
      return MAX (longest_axis (x), mop_dtype_is_float (x->dtype) ? 0 : most_of (self, x));
    case MOP_OP_Concat:
    case MOP_OP_Range:
      return most_among (self, node, 0);
    case MOP_OP_Select:
      return most_among (self, node, 1);
    case MOP_OP_Pad:
      return MAX (most_of (self, x), most_among (self, node, 3));
    case MOP_OP_CumSum:
    case MOP_OP_ReduceL1:
    case MOP_OP_ReduceSum:
      return MAX (most_of (self, x), 1) * count_terms (node);
    case MOP_OP_Abs:
    case MOP_OP_Convert:
    case MOP_OP_Negative:
    case MOP_OP_ReduceMax:
    case MOP_OP_ReduceMean:
    case MOP_OP_ReduceMin:
    case MOP_OP_Relu:
      return most_of (self, x);
    default:
      if (mop_node_has (node, MOP_MOVES | MOP_RESHAPES))
        return most_of (self, x);
      return node->n_inputs == 2
                 ? bound_arithmetic (node, most_of (self, x), most_of (self, mop_input (node, 1)))
                 : (gdouble)INFINITY;
    }
}

static Bound
find_bound (const MopMagnitudes *self, const MopNode *node)
{
  Bound found = { .is_data = node->op == MOP_OP_Parameter || mop_node_has (node, MOP_IMPURE) };

  for (guint i = 0; i < node->n_inputs && node->op != MOP_OP_ShapeOf; i++)
    found.is_data |= self->bounds[mop_input (node, i)->node->id].is_data;
  for (guint i = 0; i < node->n_outputs; i++)
    if (mop_dtype_is_integer (node->outputs[i].dtype))
      return (Bound){ bound (self, node), found.is_data };
  return found;
}

gboolean
mop_may_be_wide (const MopMagnitudes *self, const MopValue *value)
{
  return mop_dtype_is_integer (value->dtype) && most_of (self, value) >= EXACT_IN_FLOAT;
}

static gboolean
is_arithmetic_on_sizes (const MopMagnitudes *self, const MopNode *node)
{
  return mop_value_is_constant (node->outputs)
         || (!self->bounds[node->id].is_data
             && mop_shape_count (node->outputs->shape).max <= MOP_SMALL_COUNT);
}

void
mop_respell_wide (MopBuilder *b,
                  gboolean (*needs_it) (const MopMagnitudes *magnitudes, const MopNode *node),
                  MopValue *(*respell) (MopBuilder *b, const MopNode *node))
{
  MopGraph *graph = mop_builder_get_graph (b);
  g_autofree Bound *bounds = g_new (Bound, mop_graph_get_nodes (graph).n);
  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();
  MopMagnitudes self = { bounds };

  MOP_FOREACH_NODE (node, graph)
    {
      bounds[node->id] = find_bound (&self, node);
      if (node->n_inputs > 0 && node->n_outputs == 1 && !is_arithmetic_on_sizes (&self, node)
          && needs_it (&self, node))
        g_ptr_array_add (chosen, node);
    }
  for (guint i = 0; i < chosen->len; i++)
    {
      MopNode *node = chosen->pdata[i];

      mop_builder_continue_from (b, node);
      mop_replace (b, node->outputs, respell (b, node));
    }
}
