/* Two faults of OpenVINO with the computed operands of a Pad. */
#include "elements/guards/guard.h"

/* It pads with zeros, without a word, when the value to pad with is computed, and takes a constant
 * for the nearest float. */
static gboolean
is_taken_as_it_is (const MopValue *value)
{
  gint64 number;

  return mop_value_is_constant (value)
         && (!mop_dtype_is_integer (value->dtype) || !mop_value_get_int (value, &number)
             || (gdouble)(gfloat)number == (gdouble)number);
}

static MopValue *
select_value (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *value = mop_bound (m, "value");
  MopValue *before = mop_bound (m, "before"), *after = mop_bound (m, "after"), *ones, *is_inside;

  if (is_taken_as_it_is (value) || MOP_ATTRS (mop_root (m), Pad)->pad_mode != MOP_PAD_CONSTANT)
    return NULL;
  ones = mop_full (b, mop_shape (b, x), MOP_U8, 1);
  is_inside = mop_cast (b, mop_pad (b, ones, before, after, NULL, MOP_PAD_CONSTANT), MOP_BOOLEAN);
  return mop_select (b, is_inside, mop_pad (b, x, before, after, NULL, MOP_PAD_CONSTANT), value);
}

static gboolean
may_crop_by_sizes (const MopValue *amounts)
{
  for (gint i = amounts->elements ? mop_value_count_elements (amounts) : 0; i-- > 0;)
    if (amounts->elements[i].min < 0 && !mop_dim_is_static (amounts->elements[i]))
      return TRUE;
  return FALSE;
}

/* It infers that amounts which follow from dynamic sizes never crop, and gives a stale or empty
 * result if they do. A Slice crops instead. */
static MopValue *
crop_apart (MopBuilder *b, const MopMatch *m)
{
  const MopNode *pad = mop_root (m);
  MopValue *before = mop_input (pad, 1), *after = mop_input (pad, 2), *x = mop_input (pad, 0);
  MopPadMode mode = MOP_ATTRS (pad, Pad)->pad_mode;

  if (mop_rank (x) < 1 || (!may_crop_by_sizes (before) && !may_crop_by_sizes (after)))
    return NULL;

  MopValue *zero = mop_index (b, 0), *ones = mop_vector (b, mop_repeat (b, 1, mop_rank (x)));

  before = mop_cast (b, before, MOP_I64);
  after = mop_cast (b, after, MOP_I64);
  x = mop_pad (b, x, mop_maximum (b, before, zero), mop_maximum (b, after, zero),
               mop_input (pad, 3), mode);
  return mop_slice (b, x, mop_maximum (b, mop_negative (b, before), zero),
                    mop_add (b, mop_shape (b, x), mop_minimum (b, after, zero)), ones, NULL);
}

MOP_DEFINE_GUARD (
    pads, "guard-pads",
    "Rewrite padding with a computed value as a Select, and computed cropping as a Slice",
    MOP_FAULT ("A Pad ignores a computed value, and gives a stale result when computed amounts "
               "crop."),
    MOP_RULES ({ "Pad(x, before, after, value)", select_value }, { "Pad", crop_apart }));
