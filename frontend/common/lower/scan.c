#include "frontend/common/lower/scan.h"

struct _MopScan
{
  MopBuilder *outer, *inner;
  MopGraph *body;
  GPtrArray *operands;
  MopValue *step;
  guint n_states;
};

static MopValue *
add_parameter (MopScan *self, MopValue *operand)
{
  g_ptr_array_add (self->operands, operand);
  return mop_parameter (self->inner, operand->dtype, operand->shape, (MopStrings){ 0 }, NULL);
}

static void
add_result (MopScan *self, MopValue *value)
{
  mop_result (self->inner, value, (MopStrings){ 0 }, NULL);
}

MopScan *
mop_scan_new (MopBuilder *b, MopValue *n_steps)
{
  MopScan *self = g_new0 (MopScan, 1);

  self->outer = b;
  self->body = mop_graph_new_body (mop_builder_get_graph (b));
  self->inner = mop_builder_new (self->body);
  self->operands = g_ptr_array_new ();
  self->step = add_parameter (self, mop_cast (b, n_steps, MOP_I64));
  g_ptr_array_add (self->operands, mop_scalar (b, MOP_BOOLEAN, 1));
  return self;
}

void
mop_scan_free (MopScan *self)
{
  g_ptr_array_unref (self->operands);
  mop_builder_free (self->inner);
  g_object_unref (self->body);
  g_free (self);
}

MopBuilder *
mop_scan_builder (MopScan *self)
{
  return self->inner;
}

MopValue *
mop_scan_carry (MopScan *self, MopValue *initial)
{
  self->n_states++;
  return add_parameter (self, initial);
}

/* Weights go inside, where the runtime can prepare them once. */
MopValue *
mop_scan_pass (MopScan *self, MopValue *value)
{
  return value->knowledge == MOP_STORABLE ? mop_const (self->inner, value->tensor)
                                          : add_parameter (self, value);
}

MopValue *
mop_scan_slice (MopScan *self, MopValue *sequence)
{
  return mop_take (self->inner, mop_scan_pass (self, sequence), self->step, 0);
}

MopValue *
mop_scan_finish (MopScan *self, MopValue *const *next, MopValue *output, MopValue **outputs)
{
  GError *error = NULL;

  add_result (self, mop_scalar (self->inner, MOP_BOOLEAN, 1));
  for (guint i = 0; i < self->n_states; i++)
    add_result (self, next[i]);
  add_result (self, mop_add_axes (self->inner, output, MOP_INTS (0)));
  if (!mop_builder_finish (self->inner, &error))
    mop_fail_with (self->outer, error);

  MopValue *last = mop_loop (self->outer, (MopValue **)self->operands->pdata, self->operands->len,
                             self->body, self->n_states);

  *outputs = mop_sibling (self->outer, last, self->n_states);
  return last;
}
