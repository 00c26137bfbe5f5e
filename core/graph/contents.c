/* Reading what a value holds. */
#include "core/graph/private.h"

/* Contents past this many elements are data, which no getter reads. */
#define MOST_LISTED ((gint64)(MOP_MAX_COMPUTED_SIZE / sizeof (gint64)))

/* Whether the first @count elements may be read now. */
static gboolean
may_read (const MopValue *value, gint64 count)
{
  return count <= MOP_SMALL_COUNT || mop_graph_has_budget (value->node->graph);
}

static void
pay (const MopValue *value, guint64 steps)
{
  if (value->tensor->count > MOP_SMALL_COUNT)
    mop_graph_spend (value->node->graph, steps);
}

gboolean
mop_value_read (const MopValue *value, MopDType dtype, gint64 first, gint64 count, gpointer out)
{
  if (!value || !value->tensor || !may_read (value, first + count))
    return FALSE;

  guint64 steps = mop_tensor_count_steps ();
  gboolean ok = mop_tensor_read_as (value->tensor, dtype, first, count, out, NULL);

  pay (value, mop_tensor_count_steps () - steps);
  return ok;
}

static gboolean
is_listable (const MopValue *value)
{
  return value && value->tensor && value->tensor->count <= MOST_LISTED;
}

static gconstpointer
get_list (const MopValue *value, MopDType dtype, guint *n)
{
  *n = 0;
  if (!is_listable (value) || !may_read (value, value->tensor->count))
    return NULL;

  guint64 steps = mop_tensor_count_steps ();
  MopTensor *tensor = value->tensor;

  if (tensor->dtype != dtype)
    tensor = mop_graph_keep (value->node->graph, mop_tensor_cast (tensor, dtype));

  gconstpointer data = tensor ? mop_tensor_get_data (tensor, NULL) : NULL;

  *n = data ? (guint)tensor->count : 0;
  /* The caller will go through the list too. */
  pay (value, mop_tensor_count_steps () - steps + *n);
  return data;
}

gboolean
mop_value_get_ints (const MopValue *value, MopInts *ints)
{
  ints->at = get_list (value, MOP_I64, &ints->n);
  return ints->at != NULL;
}

gboolean
mop_value_get_floats (const MopValue *value, MopFloats *floats)
{
  floats->at = get_list (value, MOP_F64, &floats->n);
  return floats->at != NULL;
}

/* Starts with a short run, since most tensors are ruled out by their second element. */
static gboolean
get_uniform (const MopValue *value, MopDType dtype, gpointer number)
{
  guint64 run[2048], first = 0;

  if (!is_listable (value) || value->tensor->count == 0)
    return FALSE;
  for (gint64 done = 0, n; done < value->tensor->count; done += n)
    {
      n = MIN (value->tensor->count - done,
               done > 0 ? (gint64)G_N_ELEMENTS (run) : MOP_SMALL_COUNT);
      if (!mop_value_read (value, dtype, done, n, run))
        return FALSE;
      first = done == 0 ? run[0] : first;
      for (gint64 i = 0; i < n; i++)
        if (run[i] != first)
          return FALSE;
    }
  memcpy (number, &first, sizeof first);
  return TRUE;
}

gboolean
mop_value_get_int (const MopValue *value, gint64 *number)
{
  return get_uniform (value, MOP_I64, number);
}

gboolean
mop_value_get_float (const MopValue *value, gdouble *number)
{
  return get_uniform (value, MOP_F64, number);
}

gint
mop_value_count_elements (const MopValue *value)
{
  gint64 count = 1;

  if (!value || mop_dtype_is_float (value->dtype) || mop_rank (value) == MOP_UNKNOWN_RANK)
    return -1;
  for (gint i = 0; i < mop_rank (value); i++)
    {
      gint64 size = mop_size_of (value, i);

      if (size < 0 || size > MOP_SMALL_COUNT || (count *= size) > MOP_SMALL_COUNT)
        return -1;
    }
  return (gint)count;
}

gint
mop_value_get_elements (const MopValue *value, MopDim *elements)
{
  gint count = mop_value_count_elements (value);
  gint64 numbers[MOP_SMALL_COUNT];

  if (count <= 0)
    return count;
  if (value->elements)
    memcpy (elements, value->elements, count * sizeof (MopDim));
  else if (value->tensor && mop_tensor_read_as (value->tensor, MOP_I64, 0, count, numbers, NULL))
    for (gint i = 0; i < count; i++)
      elements[i] = mop_dim (numbers[i]);
  else
    for (gint i = 0; i < count; i++)
      elements[i] = value->dtype == MOP_BOOLEAN ? mop_dim_range (0, 1)
                                                : mop_dim_range (-MOP_UNBOUNDED, MOP_UNBOUNDED);
  return count;
}
