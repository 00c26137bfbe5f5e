/* Tensor arrays, which are what Python lists become in loops.
 *
 * One is a bundle of its tensors while their number is known. A packed one is two values: the
 * tensors joined along their first axis, and the offsets at which each starts and the last ends.
 * Its data says whether they are scalars, which are given an axis.
 */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

#define ARRAY "tensor array"
#define PACKED "packed tensor array"

typedef struct
{
  MopValue *rows, *offsets;
  gboolean holds_scalars;
} Packed;

gboolean
mop_paddle_is_empty_array (MopItem item)
{
  return mop_item_is (item, ARRAY) && item.bundle->n_values == 0;
}

static MopItem
wrap (MopCall *call, Packed array)
{
  return mop_bundle (call, PACKED, (MopValue *[]){ array.rows, array.offsets }, 2,
                     GINT_TO_POINTER (array.holds_scalars));
}

static Packed
unwrap (const MopBundle *bundle)
{
  return (Packed){ bundle->values[0], bundle->values[1], GPOINTER_TO_INT (bundle->data) };
}

/* An array for tensors like @x. Sizes that are not known are settled by the first write. */
static Packed
start_packed (MopBuilder *b, const MopValue *x, gboolean holds_scalars)
{
  gint64 sizes[MOP_MAX_RANK] = { 0 };
  gint rank = MAX (mop_need_rank (b, x), 1);

  for (gint i = 1; i < rank; i++)
    sizes[i] = MAX (mop_size_of (x, i), 0);
  return (Packed){ mop_full (b, mop_vector (b, (MopInts){ sizes, rank }), x->dtype, 0),
                   MOP_VECTOR (b, 0), holds_scalars };
}

static Packed
append (MopBuilder *b, Packed array, MopValue *x)
{
  MopValue *rows = array.rows;

  if (array.holds_scalars)
    x = mop_as_vector (b, x);
  if (!mop_shape_is_fixed (mop_shape_slice (x->shape, 1, mop_need_rank (b, x))))
    rows = mop_reshape (b, rows,
                        MOP_CONCAT (b, 0, mop_sizes (b, rows, MOP_INTS (0)),
                                    mop_size_range (b, x, 1, mop_rank (x))),
                        FALSE);
  array.rows = MOP_CONCAT (b, 0, rows, x);
  array.offsets = MOP_CONCAT (b, 0, array.offsets, mop_sizes (b, array.rows, MOP_INTS (0)));
  return array;
}

MopItem
mop_paddle_pack_array (MopCall *call, MopItem array, MopItem like)
{
  MopBuilder *b = call->b;
  Packed packed;

  if (mop_paddle_is_empty_array (array) && mop_item_is (like, PACKED))
    return wrap (call,
                 start_packed (b, like.bundle->values[0], unwrap (like.bundle).holds_scalars));
  if (!mop_item_is (array, ARRAY) || array.bundle->n_values == 0)
    return array;
  packed = start_packed (b, array.bundle->values[0], mop_rank (array.bundle->values[0]) == 0);
  for (guint i = 0; i < array.bundle->n_values; i++)
    packed = append (b, packed, array.bundle->values[i]);
  return wrap (call, packed);
}

/* Operand 0, packed. If it is empty, it is for tensors like @x, which may be NULL. */
static Packed
get_packed (MopCall *call, const MopValue *x)
{
  MopItem array = mop_paddle_pack_array (call, mop_item_arg (call, 0), (MopItem){ NULL });

  if (mop_item_is (array, PACKED))
    return unwrap (array.bundle);
  if (!x || !mop_paddle_is_empty_array (array))
    x = mop_refuse (call->b, "operand 0 is not a tensor array, or is always empty");
  return start_packed (call->b, x, mop_rank (x) == 0);
}

static MopValue *
count_packed (MopBuilder *b, Packed array)
{
  return mop_affine (b, mop_shape (b, array.offsets), 1, -1);
}

/* Whether operand 0 is a list, and @index is known and at most @spare places past its last. */
static gboolean
find_place (MopCall *call, MopValue *index, guint spare, gint64 *place)
{
  MopItem array = mop_item_arg (call, 0);

  if (!mop_item_is (array, ARRAY) || !mop_value_is_constant (index)
      || !mop_value_get_int (index, place))
    return FALSE;
  if (*place < 0)
    *place += array.bundle->n_values;
  if (*place >= 0 && *place < array.bundle->n_values + spare)
    return TRUE;
  mop_refuse (call->b, "the index lies outside the tensor array");
  return FALSE;
}

static MopValue *
translate_create (MopBuilder *b, MopCall *call)
{
  mop_give_item (call, 0, mop_bundle (call, ARRAY, NULL, 0, NULL));
  return NULL;
}

static MopValue *
translate_length (MopBuilder *b, MopCall *call)
{
  MopItem array = mop_item_arg (call, 0);

  return mop_item_is (array, ARRAY) ? MOP_VECTOR (b, array.bundle->n_values)
                                    : count_packed (b, get_packed (call, NULL));
}

/* Replaces a tensor, or adds one after the last. */
static Packed
write_packed (MopBuilder *b, Packed array, MopValue *x, MopValue *index)
{
  MopValue *next = mop_affine (b, index, 1, 1), *n = count_packed (b, array);
  MopValue *start = mop_take (b, array.offsets, index, 0);
  MopValue *end = mop_take (b, array.offsets, mop_minimum (b, next, n), 0);
  Packed head =
      append (b,
              (Packed){ mop_slice_between (b, array.rows, 0, NULL, start),
                        mop_slice_between (b, array.offsets, 0, NULL, next), array.holds_scalars },
              x);
  MopValue *shift = mop_subtract (b, mop_sizes (b, head.rows, MOP_INTS (0)), end);
  MopValue *later = mop_slice_between (b, array.offsets, 0, mop_affine (b, index, 1, 2), NULL);

  head.rows = MOP_CONCAT (b, 0, head.rows, mop_slice_between (b, array.rows, 0, end, NULL));
  head.offsets = MOP_CONCAT (b, 0, head.offsets, mop_add (b, later, shift));
  return head;
}

/* Whether the index is the array's own length, as it is for list.append(). */
static gboolean
appends (const MopRawNode *node)
{
  const MopRawNode *length =
      node->n_inputs > 2 && node->inputs[2] ? node->inputs[2]->producer : NULL;

  return length && g_str_has_suffix (length->op, "array_length") && length->n_inputs == 1
         && length->inputs[0] == node->inputs[0];
}

static MopValue *
translate_write (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 1), *index = mop_paddle_vector_arg (call, 2);
  gint64 place;

  if (find_place (call, index, 1, &place))
    {
      const MopBundle *list = mop_item_arg (call, 0).bundle;
      guint n = MAX (list->n_values, place + 1);
      g_autofree MopValue **values = g_new (MopValue *, n);

      for (guint i = 0; i < n; i++)
        values[i] = i == place ? x : list->values[i];
      mop_give_item (call, 0, mop_bundle (call, ARRAY, values, n, NULL));
    }
  else
    mop_give_item (call, 0,
                   wrap (call, appends (call->node)
                                   ? append (b, get_packed (call, x), x)
                                   : write_packed (b, get_packed (call, x), x, index)));
  return NULL;
}

MopValue *
mop_paddle_read_array (MopCall *call, MopValue *index)
{
  MopBuilder *b = call->b;
  Packed array;
  MopValue *rows;
  gint64 place;

  if (find_place (call, index, 0, &place))
    return mop_item_arg (call, 0).bundle->values[place];
  array = get_packed (call, NULL);
  index = mop_floor_mod (b, mop_as_indices (b, index), count_packed (b, array));
  rows = mop_slice_between (b, array.rows, 0, mop_take (b, array.offsets, index, 0),
                            mop_take (b, array.offsets, mop_affine (b, index, 1, 1), 0));
  return array.holds_scalars ? mop_as_scalar (b, rows) : rows;
}

static MopValue *
translate_read (MopBuilder *b, MopCall *call)
{
  return mop_paddle_read_array (call, mop_paddle_vector_arg (call, 1));
}

static MopValue *
translate_join (MopBuilder *b, MopCall *call)
{
  MopItem item = mop_item_arg (call, 0);
  gboolean stacks = mop_get_bool (call, "use_stack", FALSE);
  gint64 axis = mop_get_int (call, "axis", 0);
  Packed array;
  MopValue *stack;
  gint rank;

  if (mop_item_is (item, ARRAY) && item.bundle->n_values > 0)
    return (stacks ? mop_lower_stack : mop_concat) (b, item.bundle->values, item.bundle->n_values,
                                                    axis);
  array = get_packed (call, NULL);
  rank = mop_need_rank (b, array.rows);
  axis = mop_need_axis (b, axis, rank + stacks);
  if (array.holds_scalars || (axis == 0 && !stacks))
    return array.rows;
  stack = mop_reshape (b, array.rows,
                       MOP_CONCAT (b, 0, count_packed (b, array),
                                   mop_take (b, array.offsets, MOP_VECTOR (b, 1), 0),
                                   mop_size_range (b, array.rows, 1, rank)),
                       FALSE);
  stack = mop_move_axis (b, stack, rank + 1, 0, axis);
  return stacks ? stack : mop_lower_flatten (b, stack, axis, axis + 2);
}

/* clang-format off */
const MopTranslator mop_paddle_arrays[] = {
  PIR  ("create_array",                              translate_create, .harmless = "dtype"),
  BOTH ("array_length",    "lod_array_length",       "X", translate_length),
  BOTH ("array_read",      "read_from_array",        "X I", translate_read),
  BOTH ("array_to_tensor", "tensor_array_to_tensor", "X", translate_join),
  BOTH ("array_write",     "write_to_array",         "@@ X I", translate_write),
  PIR  ("slice_array_dense",                         translate_read),
  { NULL },
};
/* clang-format on */
