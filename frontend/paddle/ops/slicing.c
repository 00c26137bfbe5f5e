/* Ops that cut tensors apart, join them and pad them. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

static MopValue *
translate_combine (MopBuilder *b, MopCall *call)
{
  mop_paddle_give_list (call, 0, mop_args (call, 0), call->n_args);
  return NULL;
}

static MopValue *
translate_separate (MopBuilder *b, MopCall *call)
{
  const MopBundle *list = mop_paddle_list_arg (call, 0);

  for (guint i = 0; i < list->n_values; i++)
    mop_give (call, i, list->values[i]);
  return NULL;
}

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  const MopBundle *parts = mop_paddle_list_arg (call, 0);

  return mop_concat (b, parts->values, parts->n_values, mop_int_arg (call, 1));
}

static MopValue *
translate_stack (MopBuilder *b, MopCall *call)
{
  const MopBundle *parts = mop_paddle_list_arg (call, 0);

  return mop_lower_stack (b, parts->values, parts->n_values, mop_get_int (call, "axis", 0));
}

/* Joins or adds the same columns of several matrices. */
static MopValue *
translate_partial (MopBuilder *b, MopCall *call)
{
  const MopBundle *parts = mop_paddle_list_arg (call, 0);
  gint64 start = mop_get_int (call, "start_index", 0), length = mop_get_int (call, "length", -1);
  MopValue *y = NULL;

  for (guint i = 0; i < parts->n_values; i++)
    {
      MopValue *part = mop_narrow (b, parts->values[i], 1, start, G_MAXINT64);

      if (length >= 0)
        part = mop_narrow (b, part, 1, 0, length);
      y = !y ? part : call->row->variant ? mop_add (b, y, part) : MOP_CONCAT (b, 1, y, part);
    }
  return y;
}

/* Gives the siblings of @first as a list, without the axes @dropped. */
static MopValue *
give_pieces (MopCall *call, MopValue *first, MopInts dropped)
{
  guint n = first->node->n_outputs;
  MopValue **pieces = mop_raw_new0 (call->model, MopValue *, n);

  for (guint i = 0; i < n; i++)
    pieces[i] = mop_drop_axes (call->b, mop_sibling (call->b, first, i), dropped);
  mop_paddle_give_list (call, 0, pieces, n);
  return NULL;
}

/* The axis is the last operand. */
static MopValue *
translate_split (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axis = mop_index (b, mop_int_arg (call, call->n_args - 1));
  gint64 n = mop_get_int (call, "num", 0);

  return give_pieces (call,
                      n > 0 ? mop_split (b, x, axis, n)
                            : mop_variadic_split (b, x, axis, mop_paddle_vector_arg (call, 1)),
                      MOP_NO_INTS);
}

static MopValue *
translate_unstack (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 axis = mop_get_int (call, "axis", 0), n = mop_get_int (call, "num", 0);

  return give_pieces (call,
                      mop_split (b, x, mop_index (b, axis), n > 0 ? n : mop_need_size (b, x, axis)),
                      MOP_INTS (axis));
}

/* Going backwards from before the first element gives nothing, where the IR would give that
 * element. In Paddle 1 and 2, going backwards to -1 goes through the first element. */
static MopValue *
adjust_backward_ends (MopCall *call, MopValue *sizes, MopValue *starts, MopValue *ends,
                      MopValue *steps)
{
  MopBuilder *b = call->b;
  MopValue *zero = mop_index (b, 0), *backward = mop_less (b, steps, zero), *adjusted = ends;

  if (!mop_is_known_to_be_at_least (starts, -1))
    adjusted = mop_select (b, mop_less (b, starts, mop_negative (b, sizes)), zero, ends);
  if (mop_paddle_is_fluid (call))
    adjusted =
        mop_select (b, mop_equal (b, ends, mop_index (b, -1)), mop_index (b, G_MININT32), adjusted);
  return mop_select (b, backward, adjusted, ends);
}

/* Python's slices of `axes`, by the operands from @first on: starts, ends and maybe steps. An axis
 * among @single takes just its start, whatever the end says, and is dropped. */
static MopValue *
slice (MopBuilder *b, MopCall *call, MopValue *x, guint first, MopInts single)
{
  MopInts axes = mop_need_ints (call, "axes");
  MopValue *starts = mop_paddle_vector_arg (call, first);
  MopValue *ends = mop_paddle_vector_arg (call, first + 1);
  MopValue *steps = mop_paddle_optional_vector (call, first + 2);
  gint rank = mop_need_rank (b, x);
  gint64 place_of[MOP_MAX_RANK], places[MOP_MAX_RANK], sliced[MOP_MAX_RANK];
  guint n = 0, named = 0, dropped = 0;

  for (guint i = 0; i < single.n; i++)
    dropped |= 1U << mop_need_axis (b, single.at[i], rank);
  for (guint i = 0; i < axes.n; i++)
    {
      gint64 axis = mop_need_axis (b, axes.at[i], rank);

      if (named & 1U << axis)
        return mop_fail (b, "an axis is sliced twice");
      named |= 1U << axis;
      place_of[axis] = i;
      if (!(dropped & 1U << axis))
        {
          places[n] = i;
          sliced[n++] = axis;
        }
    }

  if (n > 0)
    {
      MopValue *kept = mop_vector (b, (MopInts){ places, n });
      MopValue *firsts = mop_take (b, starts, kept, 0);

      ends = mop_take (b, ends, kept, 0);
      steps = steps ? mop_take (b, steps, kept, 0) : mop_vector (b, mop_repeat (b, 1, n));
      if (!mop_is_known_to_be_at_least (steps, 1))
        ends = adjust_backward_ends (call, mop_sizes (b, x, (MopInts){ sliced, n }), firsts, ends,
                                     steps);
      x = mop_slice (b, x, firsts, ends, steps, mop_vector (b, (MopInts){ sliced, n }));
    }
  for (gint axis = rank - 1; axis >= 0; axis--)
    if (dropped & named & 1U << axis)
      x = mop_take (b, x, mop_take (b, starts, mop_index (b, place_of[axis]), 0), axis);
    else if (dropped & 1U << axis)
      x = mop_drop_axes (b, x, MOP_INTS (axis));
  return x;
}

static MopValue *
translate_slice (MopBuilder *b, MopCall *call)
{
  MopInts single = mop_get_ints (call, "decrease_axis", MOP_NO_INTS);

  if (mop_item_arg (call, 0).bundle && single.n > 0 && mop_has_attr (call, "axes"))
    return mop_paddle_read_array (call, mop_as_scalar (b, mop_paddle_vector_arg (call, 1)));
  return mop_paddle_as_declared (call, slice (b, call, mop_arg (call, 0), 1, single));
}

/* Adds the axes that None stands for in an index. They are counted before any is dropped. */
static MopValue *
add_none_axes (MopBuilder *b, MopValue *x, MopInts nones, MopInts dropped)
{
  for (guint i = nones.n; i-- > 0 && !mop_builder_failed (b);)
    {
      gint64 axis = MAX (nones.at[i], 0);

      for (guint k = 0; k < dropped.n; k++)
        axis -= dropped.at[k] < nones.at[i];
      x = mop_add_axes (b, x, MOP_INTS (MIN (axis, mop_rank (x))));
    }
  return x;
}

/* The same slice of the elements' positions says where the values go. The variant is the operand
 * of the starts; before them may come one of values. */
static MopValue *
translate_set_value (MopBuilder *b, MopCall *call)
{
  guint first = call->row->variant;
  MopValue *x = mop_arg (call, 0), *shape = mop_shape (b, x);
  MopValue *values = first > 1 ? mop_optional_arg (call, 1) : NULL;
  MopInts dropped = mop_get_ints (call, "decrease_axes", MOP_NO_INTS);
  MopValue *places = slice (b, call, mop_number_elements (b, shape), first, dropped);

  places = add_none_axes (b, places, mop_get_ints (call, "none_axes", MOP_NO_INTS), dropped);
  values = values ? mop_cast (b, values, x->dtype) : mop_paddle_get_values (call, x->dtype);
  values = mop_broadcast (b, values, mop_shape (b, places), MOP_BROADCAST_BIDIRECTIONAL);
  return mop_reshape (b,
                      mop_scatter_update (b, mop_as_vector (b, x), mop_as_vector (b, places),
                                          mop_as_vector (b, values), mop_index (b, 0)),
                      shape, FALSE);
}

static MopValue *
translate_pad (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *amounts = mop_vector (b, mop_need_ints (call, "paddings"));

  amounts = mop_reshape (b, amounts, MOP_VECTOR (b, -1, 2), FALSE);
  return mop_pad (b, x, mop_take (b, amounts, mop_index (b, 0), 1),
                  mop_take (b, amounts, mop_index (b, 1), 1),
                  mop_paddle_scalar_arg (call, 1, x->dtype), MOP_PAD_CONSTANT);
}

/* The variant is the number of spatial axes. Three have their pairs of amounts last axis first. */
static MopValue *
translate_pad_image (MopBuilder *b, MopCall *call)
{
  static const MopPadMode modes[] = { MOP_PAD_CONSTANT, MOP_PAD_REFLECT, MOP_PAD_EDGE,
                                      MOP_PAD_EDGE };
  guint mode = mop_get_choice (call, "mode", "constant reflect replicate edge circular", 0);
  guint n = call->row->variant, first = mop_paddle_is_channels_last (call) ? 1 : 2;
  MopValue *x = mop_arg (call, 0), *sides[2];
  MopValue *value = mop_scalar_like (b, x, mop_get_float (call, "pad_value", 0));
  MopValue *amounts = MOP_CONCAT (b, 0, MOP_VECTOR (b, 0), mop_paddle_vector_arg (call, 1));

  amounts = mop_reshape (b, amounts, MOP_VECTOR (b, 1 + 2 * n), FALSE);
  for (guint side = 0; side < 2; side++)
    {
      gint64 places[MOP_MAX_SPATIAL + 2] = { 0 };

      for (guint i = 0; i < n; i++)
        places[first + i] = 1 + side + 2 * (n == 3 ? 2 - i : i);
      sides[side] = mop_take (b, amounts, mop_vector (b, (MopInts){ places, n + 2 }), 0);
    }
  if (mode == G_N_ELEMENTS (modes))
    return mop_lower_wrapping_pad (b, x, sides[0], sides[1]);
  return mop_pad (b, x, sides[0], sides[1], mode == 0 ? value : NULL, modes[mode]);
}

#define BOUNDS "StartsTensor|StartsTensorList*|@starts EndsTensor|EndsTensorList*|@ends"

/* clang-format off */
const MopTranslator mop_paddle_slicing[] = {
  PIR   ("combine",        translate_combine),
  PIR   ("separate",       translate_separate),

  ALIKE ("concat",         "X* AxisTensor|@axis", translate_concat),
  ALIKE ("pad",            "X @pad_value", translate_pad),
  FLUID ("pad2d",          "X Paddings|@paddings", translate_pad_image, 2),
  ALIKE ("pad3d",          "X Paddings|@paddings pad_value=value", translate_pad_image, 3),
  ALIKE ("partial_concat", "X*", translate_partial),
  ALIKE ("partial_sum",    "X*", translate_partial, TRUE),
  PIR   ("set_value",      translate_set_value, 1),
  BOTH  ("set_value_with_tensor", "set_value", "Input ValueTensor " BOUNDS " StepsTensorList*|@steps",
         translate_set_value, 2, .harmless = "dtype shape values bool_values fp* int*"),
  ALIKE ("slice",          "Input " BOUNDS, translate_slice, .harmless = "infer_flags"),
  ALIKE ("split",          "X SectionsTensorList*|@sections AxisTensor|@axis > Out*", translate_split),
  PIR   ("split_with_num", translate_split),
  ALIKE ("stack",          "X* > Y", translate_stack),
  ALIKE ("strided_slice",  "Input " BOUNDS " StridesTensor|StridesTensorList*|@strides", translate_slice,
         .harmless = "infer_flags"),
  ALIKE ("unbind",         "X > Out*", translate_unstack),
  ALIKE ("unstack",        "X > Y*", translate_unstack),
  { NULL },
};
/* clang-format on */
