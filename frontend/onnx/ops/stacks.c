/* Sequences whose length is known only when the model runs. */
#include "frontend/common/lower/arrays.h"
#include "frontend/common/lower/movement.h"
#include "frontend/onnx/ops/sequences.h"

typedef struct
{
  MopValue *whole;
  MopValue *ends; /* NULL for a stack */
  gint64 axis;
} Stack;

gboolean
mop_onnx_takes_stack (MopCall *call)
{
  MopItem item = mop_item_arg (call, 0);

  return mop_item_is (item, MOP_ONNX_STACK) || mop_item_is (item, MOP_ONNX_CHAIN);
}

static Stack
from_bundle (const MopBundle *bundle)
{
  return bundle->data
             ? (Stack){ bundle->values[0], bundle->values[1], *(const gint64 *)bundle->data }
             : (Stack){ bundle->values[0] };
}

static Stack
stack_arg (MopCall *call)
{
  return from_bundle (mop_item_arg (call, 0).bundle);
}

static MopItem
as_item (MopCall *call, Stack stack)
{
  if (!stack.ends)
    return mop_bundle (call, MOP_ONNX_STACK, &stack.whole, 1, NULL);
  return mop_bundle (call, MOP_ONNX_CHAIN, (MopValue *[]){ stack.whole, stack.ends }, 2,
                     mop_raw_memdup (call->model, &stack.axis, sizeof stack.axis));
}

static MopValue *
give (MopCall *call, Stack stack)
{
  mop_give_item (call, 0, as_item (call, stack));
  return NULL;
}

/* Either limit may be NULL. */
static MopValue *
between (MopBuilder *b, Stack stack, MopValue *start, MopValue *stop)
{
  return mop_slice_between (b, stack.whole, stack.axis, start, stop);
}

static MopValue *
count (MopBuilder *b, Stack stack)
{
  return mop_size (b, stack.ends ? stack.ends : stack.whole, 0);
}

/* Operand 1, counted from the start. */
static MopValue *
position_arg (MopBuilder *b, MopCall *call, Stack stack)
{
  MopValue *given = mop_optional_arg (call, 1);
  MopValue *place = given ? mop_cast (b, mop_as_scalar (b, given), MOP_I64) : mop_index (b, -1);
  MopValue *from_end = mop_add (b, place, count (b, stack));

  return mop_select (b, mop_less (b, place, mop_index (b, 0)), from_end, place);
}

MopValue *
mop_onnx_stack_length (MopBuilder *b, MopCall *call)
{
  return count (b, stack_arg (call));
}

MopValue *
mop_onnx_stack_at (MopBuilder *b, MopCall *call)
{
  Stack stack = stack_arg (call);
  MopValue *place = position_arg (b, call, stack), *start;

  if (!stack.ends)
    return mop_take (b, stack.whole, place, 0);
  start = mop_take (b, MOP_CONCAT (b, 0, MOP_VECTOR (b, 0), stack.ends), place, 0);
  return between (b, stack, start, mop_take (b, stack.ends, place, 0));
}

static Stack
insert (MopBuilder *b, Stack stack, MopValue *x, MopValue *place)
{
  MopValue *head;

  if (!stack.ends)
    x = mop_add_axes (b, x, MOP_INTS (0));
  stack.whole = mop_fit_unset_sizes (b, stack.whole, x, stack.axis);
  head = place ? between (b, stack, NULL, place) : stack.whole;
  stack.whole = place ? MOP_CONCAT (b, stack.axis, head, x, between (b, stack, place, NULL))
                      : MOP_CONCAT (b, stack.axis, head, x);
  if (stack.ends)
    stack.ends = MOP_CONCAT (b, 0, stack.ends, mop_sizes (b, stack.whole, MOP_INTS (stack.axis)));
  return stack;
}

MopValue *
mop_onnx_stack_insert (MopBuilder *b, MopCall *call)
{
  Stack stack = stack_arg (call);
  MopValue *place = mop_optional_arg (call, 2);

  if (place && stack.ends)
    return mop_refuse (b, "a " MOP_ONNX_CHAIN " can only grow at its end");
  return give (call, insert (b, stack, mop_arg (call, 1), place));
}

MopValue *
mop_onnx_stack_erase (MopBuilder *b, MopCall *call)
{
  Stack stack = stack_arg (call);
  MopValue *place = position_arg (b, call, stack), *head;

  if (stack.ends)
    return mop_refuse (b, "a " MOP_ONNX_CHAIN " can only grow at its end");
  head = between (b, stack, NULL, place);
  stack.whole = MOP_CONCAT (b, 0, head, between (b, stack, mop_affine (b, place, 1, 1), NULL));
  return give (call, stack);
}

/* Makes one axis of @axis and the next. */
static MopValue *
merge_axes (MopBuilder *b, MopValue *x, gint64 axis)
{
  MopValue *length =
      mop_reduce_prod (b, mop_size_range (b, x, axis, axis + 2), MOP_VECTOR (b, 0), TRUE);

  return mop_reshape (b, x, mop_replace_sizes (b, x, axis, axis + 2, length), FALSE);
}

/* For any other use than joining along its own axis, a chain's tensors must have one shape. */
MopValue *
mop_onnx_stack_concat (MopBuilder *b, MopCall *call)
{
  Stack stack = stack_arg (call);
  gboolean stacks = mop_get_bool (call, "new_axis", FALSE);
  gint rank = mop_need_rank (b, stack.whole) + (stack.ends != NULL);
  gint64 axis = mop_need_axis (b, mop_need_int (call, "axis"), rank - !stacks);
  MopValue *x = stack.whole;

  if (stack.ends && !stacks && axis == stack.axis)
    return x;
  if (stack.ends)
    {
      MopValue *sizes = mop_shape (b, stack.ends);

      sizes = MOP_CONCAT (b, 0, sizes, mop_take (b, stack.ends, MOP_VECTOR (b, 0), 0));
      x = mop_reshape (b, x, mop_replace_sizes (b, x, stack.axis, stack.axis + 1, sizes), FALSE);
    }
  x = mop_move_axis (b, x, rank, stack.axis, axis);
  return stacks ? x : merge_axes (b, x, axis);
}

MopValue *
mop_onnx_split_to_stack (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *lengths = mop_optional_arg (call, 1), *size, *ends;
  gboolean keeps_axis = mop_get_bool (call, "keepdims", TRUE);
  gint rank = mop_need_rank (b, x);
  gint64 axis = mop_need_axis (b, mop_get_int (call, "axis", 0), rank);

  if (!lengths)
    {
      x = keeps_axis ? mop_add_axes (b, x, MOP_INTS (axis + 1)) : x;
      return give (call, (Stack){ mop_move_axis (b, x, rank + keeps_axis, axis, 0) });
    }
  lengths = mop_cast (b, lengths, MOP_I64);
  if (mop_need_rank (b, lengths) > 0)
    return give (call,
                 (Stack){ x, mop_cum_sum (b, lengths, mop_index (b, 0), FALSE, FALSE), axis });
  size = mop_size (b, x, axis);
  ends = mop_add (b, mop_range (b, mop_index (b, 0), size, lengths, MOP_I64), lengths);
  return give (call, (Stack){ x, mop_minimum (b, ends, size), axis });
}

MopItem
mop_onnx_to_stack (MopCall *call, const MopBundle *sequence, const gint64 *axis,
                   const MopOnnxSample *sample)
{
  MopBuilder *b = call->b;
  gint64 sizes[MOP_MAX_RANK + 1] = { 0 };
  Stack stack = { NULL };
  const MopValue *first = sequence->n_values > 0 ? sequence->values[0] : NULL;
  MopShape shape = first ? first->shape : mop_shape_of_buffer (&sample->shape);
  gint rank = MAX (shape.rank, 0);

  if (first && !axis)
    return as_item (call, (Stack){ mop_lower_stack (b, sequence->values, sequence->n_values, 0) });
  for (gint i = 0; i < rank; i++)
    sizes[i + !axis] = mop_dim_is_static (shape.dims[i]) ? shape.dims[i].min : 0;
  if (axis)
    stack = (Stack){ NULL, mop_vector (b, MOP_NO_INTS), mop_need_axis (b, *axis, rank) };
  sizes[stack.axis] = 0;
  stack.whole = mop_full (b, mop_vector (b, (MopInts){ sizes, rank + !axis }),
                          first ? first->dtype : sample->dtype, 0);
  for (guint i = 0; i < sequence->n_values; i++)
    stack = insert (b, stack, sequence->values[i], NULL);
  return as_item (call, stack);
}

MopItem
mop_onnx_extend (MopCall *call, const MopBundle *sequence, const gint64 *axis, MopValue *more)
{
  MopBuilder *b = call->b;

  if (sequence->n_values == 0)
    return as_item (call, (Stack){ more });

  Stack stack = from_bundle (mop_onnx_to_stack (call, sequence, axis, NULL).bundle);

  if (stack.ends)
    {
      MopValue *counts = mop_affine (b, mop_iota (b, mop_size (b, more, 0), MOP_I64), 1, 1);
      MopValue *ends = mop_add (b, mop_multiply (b, counts, mop_size (b, more, 1 + stack.axis)),
                                mop_size (b, stack.whole, stack.axis));

      stack.ends = MOP_CONCAT (b, 0, stack.ends, ends);
      more = merge_axes (b, mop_move_axis (b, more, mop_need_rank (b, more), 0, stack.axis),
                         stack.axis);
    }
  more = mop_fit_unset_sizes (b, more, stack.whole, stack.axis);
  stack.whole = MOP_CONCAT (b, stack.axis, stack.whole, more);
  return as_item (call, stack);
}
