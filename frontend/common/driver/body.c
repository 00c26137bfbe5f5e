/* The bodies of branches and loops, and the values that they take from around them. */
#include "frontend/common/driver/body.h"

void
mop_body_init (MopBody *self, const MopCall *outer, MopCall *inner)
{
  *self = (MopBody){ outer->body };
  self->graph = mop_graph_new_body (outer->body->graph);
  self->b = mop_builder_new (self->graph);
  self->stand_ins = g_hash_table_new (NULL, NULL);
  self->imports = g_ptr_array_new ();

  *inner = *outer;
  inner->b = self->b;
  inner->body = self;
  mop_call_set_origin (inner);
}

void
mop_body_clear (MopBody *self)
{
  g_clear_pointer (&self->imports, g_ptr_array_unref);
  g_clear_pointer (&self->stand_ins, g_hash_table_unref);
  g_clear_pointer (&self->b, mop_builder_free);
  g_clear_object (&self->graph);
}

MopValue *
mop_body_add_parameter (MopBody *self, MopDType dtype, MopShape shape)
{
  return mop_parameter (self->b, dtype, shape, (MopStrings){ NULL, 0 }, NULL);
}

gboolean
mop_body_finish (MopBody *self, MopCall *call, const GPtrArray *results)
{
  GError *error = NULL;

  for (guint i = 0; i < results->len; i++)
    mop_result (self->b, results->pdata[i], (MopStrings){ NULL, 0 }, NULL);
  if (!mop_builder_finish (self->b, &error))
    {
      call->model->forks.failed_aside |= !self->holds_trial;
      mop_fail_with (self->outer->b, error);
    }
  return !mop_builder_failed (self->outer->b);
}

/* Recurs once for each body around @self, and their number is limited. */
MopValue *
mop_body_import (MopBody *self, MopValue *value)
{
  MopValue *stand_in;

  if (!self->outer || mop_value_is_poison (value) || value->node->graph == self->graph)
    return value;

  /* Constants are built again, so that they fold inside the body; the IR stores them once. */
  if (value->knowledge != MOP_STORABLE)
    value = mop_body_import (self->outer, value);
  stand_in = g_hash_table_lookup (self->stand_ins, value);
  if (stand_in)
    return stand_in;

  if (value->knowledge == MOP_STORABLE)
    stand_in = mop_const (self->b, value->tensor);
  else
    {
      stand_in = mop_body_add_parameter (self, value->dtype, value->shape);
      g_ptr_array_add (self->imports, value);
    }
  g_hash_table_insert (self->stand_ins, value, stand_in);
  return stand_in;
}

MopValue *
mop_import (MopCall *call, MopValue *value)
{
  return mop_body_import (call->body, value);
}

MopItem
mop_import_item (MopCall *call, MopItem item)
{
  g_autoptr (GPtrArray) values = NULL;
  guint next = 0;

  if (!call->body->outer || item.bundle == &mop_left_out)
    return item;
  if (item.value)
    return (MopItem){ mop_import (call, item.value) };

  values = mop_items_flatten (call, &item, 1);
  mop_items_refill (call, &item, 1, values, &next);
  return item;
}

GPtrArray *
mop_items_flatten (MopCall *call, const MopItem *items, guint n_items)
{
  GPtrArray *values = g_ptr_array_new ();

  for (guint i = 0; i < n_items; i++)
    {
      if (items[i].value)
        g_ptr_array_add (values, mop_import (call, items[i].value));
      for (guint k = 0; items[i].bundle && k < items[i].bundle->n_values; k++)
        g_ptr_array_add (values, mop_import (call, items[i].bundle->values[k]));
    }
  return values;
}

void
mop_items_refill (MopCall *call, MopItem *items, guint n_items, const GPtrArray *values,
                  guint *next)
{
  for (guint i = 0; i < n_items; i++)
    {
      const MopBundle *bundle = items[i].bundle;

      if (items[i].value)
        items[i].value = values->pdata[(*next)++];
      else if (bundle && bundle->n_values > 0)
        {
          items[i] = mop_bundle (call, bundle->kind, (MopValue **)values->pdata + *next,
                                 bundle->n_values, bundle->data);
          *next += bundle->n_values;
        }
    }
}

gint
mop_items_find_unlike (const MopItem *a, const MopItem *b, guint n_items)
{
  for (guint i = 0; i < n_items; i++)
    {
      const MopBundle *x = a[i].bundle, *y = b[i].bundle;

      if (!a[i].value != !b[i].value || !x != !y
          || (x && (x->n_values != y->n_values || !g_str_equal (x->kind, y->kind))))
        return (gint)i;
    }
  return -1;
}

GPtrArray *
mop_list_outputs (MopBuilder *b, MopValue *first, guint n_outputs)
{
  GPtrArray *values = g_ptr_array_sized_new (n_outputs);

  for (guint i = 0; i < n_outputs; i++)
    g_ptr_array_add (values, mop_sibling (b, first, i));
  return values;
}

MopValue *
mop_as_condition (MopBuilder *b, MopValue *x)
{
  return mop_cast (b, mop_as_scalar (b, x), MOP_BOOLEAN);
}
