/* Sequences and optionals, which exist only during translation.
 *
 * Here a sequence is a bundle of its tensors; stacks.c has those of unknown length. An optional is
 * what it holds, or an empty bundle of its own kind. */
#include "frontend/onnx/ops/sequences.h"

#include "frontend/common/lower/arrays.h"

#define NOTHING "empty optional"
#define MAX_SEQUENCE_LENGTH 65536

static MopValue *
give_sequence (MopCall *call, guint index, const GPtrArray *values)
{
  mop_give_item (
      call, index,
      mop_bundle (call, MOP_ONNX_SEQUENCE, (MopValue **)values->pdata, values->len, NULL));
  return NULL;
}

static GPtrArray *
copy_sequence (MopCall *call)
{
  const MopBundle *sequence = mop_bundle_arg (call, 0, MOP_ONNX_SEQUENCE);
  GPtrArray *values = g_ptr_array_sized_new (sequence->n_values + 1);

  for (guint i = 0; i < sequence->n_values; i++)
    g_ptr_array_add (values, sequence->values[i]);
  return values;
}

/* Operand @index as a place among @n elements, up to @last, which is also the default. */
static gboolean
get_position (MopCall *call, guint index, gint64 n, gint64 last, guint *position)
{
  gint64 given = mop_optional_arg (call, index) ? mop_int_arg (call, index) : last;

  if (given < -n || given > last)
    mop_fail (call->b, "a sequence of %" G_GINT64_FORMAT " has no position %" G_GINT64_FORMAT, n,
              given);
  *position = given < 0 ? given + n : given;
  return !mop_builder_failed (call->b);
}

static MopValue *
translate_construct (MopBuilder *b, MopCall *call)
{
  mop_give_item (call, 0,
                 mop_bundle (call, MOP_ONNX_SEQUENCE, mop_args (call, 0), call->n_args, NULL));
  return NULL;
}

static MopValue *
translate_length (MopBuilder *b, MopCall *call)
{
  if (mop_onnx_takes_stack (call))
    return mop_onnx_stack_length (b, call);
  if (mop_item_is (mop_item_arg (call, 0), MOP_ONNX_COLLECTOR))
    return mop_index (b, 0);

  return mop_index (b, mop_bundle_arg (call, 0, MOP_ONNX_SEQUENCE)->n_values);
}

static MopValue *
collect (MopBuilder *b, MopCall *call)
{
  MopOnnxSample *sample = (MopOnnxSample *)mop_item_arg (call, 0).bundle->data;

  sample->value = mop_arg (call, 1);
  sample->dtype = sample->value->dtype;
  mop_shape_buffer_init (&sample->shape, sample->value->shape);
  return mop_translate_identity (b, call);
}

static MopValue *
translate_insert (MopBuilder *b, MopCall *call)
{
  if (mop_onnx_takes_stack (call))
    return mop_onnx_stack_insert (b, call);
  if (mop_item_is (mop_item_arg (call, 0), MOP_ONNX_COLLECTOR))
    return collect (b, call);

  g_autoptr (GPtrArray) values = copy_sequence (call);
  guint position;

  if (get_position (call, 2, values->len, values->len, &position))
    g_ptr_array_insert (values, (gint)position, mop_arg (call, 1));
  return give_sequence (call, 0, values);
}

static MopValue *
translate_erase (MopBuilder *b, MopCall *call)
{
  if (mop_onnx_takes_stack (call))
    return mop_onnx_stack_erase (b, call);

  g_autoptr (GPtrArray) values = copy_sequence (call);
  guint position;

  if (get_position (call, 1, values->len, (gint64)values->len - 1, &position))
    g_ptr_array_remove_index (values, position);
  return give_sequence (call, 0, values);
}

/* A part of a sequence, among which a computed position picks. */
typedef struct
{
  MopValue *const *values;
  guint first, n;
  MopValue *position;
} Choice;

static MopValue *pick (MopCall *call, Choice choice);

static void
pick_half (MopBuilder *b, MopCall *call, gboolean is_first, MopItem *results, gpointer data)
{
  Choice half = *(const Choice *)data;

  half.first += is_first ? 0 : half.n / 2;
  half.n = is_first ? half.n / 2 : half.n - half.n / 2;
  results[0].value = pick (call, half);
}

/* By branches, as the elements may differ in shape. */
static MopValue *
pick (MopCall *call, Choice choice)
{
  MopValue *position = mop_import (call, choice.position);
  MopItem picked = { NULL };

  if (choice.n == 1)
    return mop_import (call, choice.values[choice.first]);
  mop_branch (call, mop_less (call->b, position, mop_index (call->b, choice.first + choice.n / 2)),
              pick_half, &choice, &picked, 1);
  return picked.value;
}

static MopValue *
translate_at (MopBuilder *b, MopCall *call)
{
  if (mop_onnx_takes_stack (call))
    return mop_onnx_stack_at (b, call);

  const MopBundle *sequence = mop_bundle_arg (call, 0, MOP_ONNX_SEQUENCE);
  MopValue *computed = mop_cast (b, mop_arg (call, 1), MOP_I64);
  guint n = sequence->n_values, position;

  if (!computed->tensor && n > 0)
    return pick (call,
                 (Choice){ sequence->values, 0, n, mop_floor_mod (b, computed, mop_index (b, n)) });
  return get_position (call, 1, n, (gint64)n - 1, &position) ? sequence->values[position] : NULL;
}

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  if (mop_onnx_takes_stack (call))
    return mop_onnx_stack_concat (b, call);

  g_autoptr (GPtrArray) values = copy_sequence (call);
  gboolean stacks = mop_get_bool (call, "new_axis", FALSE);
  gint64 axis = mop_need_int (call, "axis");

  return (stacks ? mop_lower_stack : mop_concat) (b, (MopValue **)values->pdata, values->len, axis);
}

/* Pieces of @length, with a shorter last one. */
static MopValue *
equal_lengths (MopBuilder *b, gint64 size, gint64 length)
{
  gint64 n = length > 0 ? size / length + (size % length != 0) : 0;
  MopInts lengths;

  if (length < 1)
    return mop_fail (b, "the pieces have no length");
  if (n < 1 || n > MAX_SEQUENCE_LENGTH)
    return mop_refuse (b, "a tensor is split into 1 to %d pieces", MAX_SEQUENCE_LENGTH);
  lengths = mop_repeat (b, length, n);
  ((gint64 *)lengths.at)[n - 1] = size - (n - 1) * length;
  return mop_vector (b, lengths);
}

static MopValue *
translate_split (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *lengths = mop_optional_arg (call, 1), *first;
  gboolean drops_axis = !mop_get_bool (call, "keepdims", TRUE) && !lengths;
  gint64 axis = mop_get_int (call, "axis", 0);
  g_autoptr (GPtrArray) values = g_ptr_array_new ();

  if (lengths && mop_rank (lengths) != 0
          ? mop_size_of (lengths, 0) < 0
          : mop_size_of (x, mop_need_axis (b, axis, mop_need_rank (b, x))) < 0
                || (lengths && !lengths->tensor))
    return mop_onnx_split_to_stack (b, call);
  if (!lengths || mop_rank (lengths) == 0)
    lengths = equal_lengths (b, mop_need_size (b, x, axis), lengths ? mop_int_arg (call, 1) : 1);

  first = mop_variadic_split (b, x, mop_index (b, axis), lengths);
  for (guint i = 0; i < first->node->n_outputs; i++)
    g_ptr_array_add (values,
                     mop_drop_axes (b, mop_sibling (b, first, i), (MopInts){ &axis, drops_axis }));
  return give_sequence (call, 0, values);
}

static MopValue *
translate_map (MopBuilder *b, MopCall *call)
{
  guint n = mop_bundle_arg (call, 0, MOP_ONNX_SEQUENCE)->n_values, n_outputs = call->n_outputs;
  MopRawGraph *body = mop_onnx_need_graph (call, "body");
  g_autofree MopItem *arguments = g_new (MopItem, call->n_args);
  g_autoptr (GArray) results = g_array_new (FALSE, TRUE, sizeof (MopItem));

  for (guint i = 0; i < n && !mop_builder_failed (b); i++)
    {
      for (guint k = 0; k < call->n_args; k++)
        {
          const MopBundle *sequence = mop_item_arg (call, k).bundle;

          if (sequence && sequence->n_values != n)
            return mop_fail (b, "its sequences differ in length");
          arguments[k] = (MopItem){ sequence ? sequence->values[i] : mop_arg (call, k) };
        }
      g_array_set_size (results, results->len + n_outputs);
      mop_call_graph (call, body, arguments, call->n_args,
                      &g_array_index (results, MopItem, results->len - n_outputs), n_outputs);
    }

  for (guint k = 0; k < n_outputs; k++)
    {
      g_autoptr (GPtrArray) values = g_ptr_array_new ();

      for (guint i = k; i < results->len; i += n_outputs)
        g_ptr_array_add (values, mop_onnx_need_tensor (b, g_array_index (results, MopItem, i)));
      give_sequence (call, k, values);
    }
  return NULL;
}

/* Optionals */

static gboolean
holds_something (MopItem item)
{
  return item.value || (item.bundle && !g_str_equal (item.bundle->kind, NOTHING));
}

static MopValue *
translate_optional (MopBuilder *b, MopCall *call)
{
  MopItem item = mop_item_arg (call, 0);

  mop_give_item (call, 0,
                 holds_something (item) ? item : mop_bundle (call, NOTHING, NULL, 0, NULL));
  return NULL;
}

static MopValue *
translate_has_element (MopBuilder *b, MopCall *call)
{
  return mop_scalar (b, MOP_BOOLEAN, holds_something (mop_item_arg (call, 0)));
}

static MopValue *
translate_get_element (MopBuilder *b, MopCall *call)
{
  if (!holds_something (mop_item_arg (call, 0)))
    return mop_fail (b, "the optional is empty");
  return mop_translate_identity (b, call);
}

/* clang-format off */
const MopTranslator mop_onnx_sequences[] = {
  { "ConcatFromSequence", 11, translate_concat },
  { "Optional",           15, translate_optional, .harmless = "type" },
  { "OptionalGetElement", 15, translate_get_element },
  { "OptionalHasElement", 15, translate_has_element },
  { "SequenceAt",         11, translate_at },
  { "SequenceConstruct",  11, translate_construct },
  { "SequenceEmpty",      11, translate_construct, .harmless = "dtype" },
  { "SequenceErase",      11, translate_erase },
  { "SequenceInsert",     11, translate_insert },
  { "SequenceLength",     11, translate_length },
  { "SequenceMap",        17, translate_map },
  { "SplitToSequence",    11, translate_split },
  { NULL },
};
/* clang-format on */
