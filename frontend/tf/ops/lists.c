#include "frontend/tf/ops/lists.h"

/* In the ops of a TensorArray, which have this variant, the list is the last operand. */
#define ARRAY TRUE

MopItem
mop_tf_list_with (MopCall *call, const MopBundle *list, const char *kind, MopValue *value)
{
  return mop_bundle (call, kind, &value, value != NULL, list->data);
}

MopItem
mop_tf_list_fill (MopCall *call, const MopBundle *blank, MopShape element)
{
  MopBuilder *b = call->b;
  gint64 sizes[MOP_MAX_RANK];
  MopValue *shape;

  for (gint i = 0; i < element.rank; i++)
    sizes[i] = mop_dim_is_static (element.dims[i]) ? element.dims[i].min : 0;
  shape = MOP_CONCAT (b, 0, mop_as_vector (b, mop_import (call, blank->values[0])),
                      mop_vector (b, (MopInts){ sizes, element.rank }));
  return mop_tf_list_with (call, blank, MOP_TF_LIST,
                           mop_full (b, shape, ((const MopTfList *)blank->data)->dtype, 0));
}

MopItem
mop_tf_list_settle (MopCall *call, MopItem item)
{
  const MopTfList *info = mop_item_is (item, MOP_TF_BLANK_LIST) ? item.bundle->data : NULL;

  return info && info->element.rank >= 0 ? mop_tf_list_fill (call, item.bundle, info->element)
                                         : item;
}

static MopValue *
pad_ends (MopBuilder *b, MopValue *x, MopValue *ends)
{
  return mop_pad (b, x, mop_vector (b, mop_repeat (b, 0, mop_need_rank (b, x))), ends, NULL,
                  MOP_PAD_CONSTANT);
}

MopValue *
mop_tf_lengthen (MopBuilder *b, MopValue *rows, MopValue *length)
{
  MopDim has = mop_dim_of (rows, 0), wanted[MOP_SMALL_COUNT];
  gint rank = mop_need_rank (b, rows);
  MopValue *missing;

  if (mop_value_get_elements (length, wanted) == 1
      && (mop_dim_equal (*wanted, has) || wanted->max <= has.min))
    {
      if (!mop_dim_same (*wanted, has))
        mop_rely_on (
            b, mop_less_equal (b, mop_as_indices (b, length), mop_sizes (b, rows, MOP_INTS (0))));
      return rows;
    }
  missing = mop_subtract (b, mop_as_indices (b, length), mop_sizes (b, rows, MOP_INTS (0)));
  missing = mop_maximum (b, missing, mop_index (b, 0));
  return pad_ends (
      b, rows, MOP_CONCAT (b, 0, missing, mop_vector (b, mop_repeat (b, 0, MAX (rank - 1, 0)))));
}

/* Operands and outputs */

static const MopBundle *
list_arg (MopCall *call)
{
  guint index = call->row->variant == ARRAY ? call->n_args - 1 : 0;
  MopItem item = mop_item_arg (call, index);
  static const MopTfList unknown = { MOP_F32, { NULL, MOP_UNKNOWN_RANK } };

  if (item.bundle && item.bundle->data)
    return item.bundle;
  return mop_bundle (call, MOP_TF_LIST,
                     (MopValue *[]){ mop_fail (call->b, "operand %u is not a list", index) }, 1,
                     &unknown)
      .bundle;
}

static MopValue *
get_rows (MopCall *call, const MopBundle *list)
{
  MopItem item = mop_tf_list_settle (call, (MopItem){ NULL, list });

  if (mop_item_is (item, MOP_TF_LIST))
    return item.bundle->values[0];
  return mop_refuse (call->b, "it cannot read a %s", list->kind);
}

static MopValue *
give (MopCall *call, const MopBundle *list, const char *kind, MopValue *value)
{
  mop_give_item (call, 0, mop_tf_list_with (call, list, kind, value));
  return NULL;
}

/* Making lists */

/* A scalar stands for an unknown rank, and -1 for an unknown size. */
static MopShape
shape_arg (MopCall *call, guint index)
{
  MopValue *sizes = mop_arg (call, index);
  gint64 rank = mop_rank (sizes) == 1 ? mop_size_of (sizes, 0) : -1;
  MopDim known[MOP_SMALL_COUNT];

  if (rank < 0 || rank >= MOP_MAX_RANK || mop_value_get_elements (sizes, known) != rank)
    return MOP_ANY_SHAPE;
  for (gint i = 0; i < rank; i++)
    known[i] =
        mop_dim_is_static (known[i]) && known[i].min >= 0 ? mop_dim (known[i].min) : mop_dim_any ();
  return (MopShape){ mop_raw_memdup (call->model, known, rank * sizeof (MopDim)), (gint)rank };
}

static const MopBundle *
make_blank (MopCall *call, const char *type_attr, MopShape element, MopValue *length)
{
  MopTfList *info = mop_raw_new0 (call->model, MopTfList, 1);

  info->dtype = mop_get_dtype (call, type_attr, MOP_F32);
  info->element = element;
  info->grows = mop_get_bool (call, "dynamic_size", FALSE);
  info->is_joined =
      mop_has_attr (call, "_joined") && !mop_dim_is_static (mop_shape_dim (element, 0));
  length = mop_cast (call->b, length, MOP_I64);
  return mop_bundle (call, MOP_TF_BLANK_LIST, &length, 1, info).bundle;
}

static MopValue *
translate_array (MopBuilder *b, MopCall *call)
{
  const MopRawAttr *shape = mop_get_attr (call, "element_shape");
  MopShape element = shape && shape->kind == MOP_RAW_SHAPE ? shape->shape : MOP_ANY_SHAPE;

  mop_give_item (call, 0, mop_bundle (call, "handle of a TensorArray", NULL, 0, NULL));
  mop_give_item (call, 1,
                 (MopItem){ NULL, make_blank (call, "dtype", element, mop_arg (call, 0)) });
  return NULL;
}

/* The second operand of EmptyTensorList is only a limit. */
static MopValue *
translate_reserve (MopBuilder *b, MopCall *call)
{
  MopValue *length =
      g_str_has_prefix (call->row->op, "Empty") ? mop_index (b, 0) : mop_arg (call, 1);

  mop_give_item (
      call, 0, (MopItem){ NULL, make_blank (call, "element_dtype", shape_arg (call, 0), length) });
  return NULL;
}

static MopValue *
translate_from_tensor (MopBuilder *b, MopCall *call)
{
  const MopBundle *blank =
      make_blank (call, "element_dtype", shape_arg (call, 1), mop_index (b, 0));

  return give (call, blank, MOP_TF_LIST, mop_arg (call, 0));
}

/* Writing */

/* The rows of @list, ready to take @others. */
static MopValue *
get_rows_for (MopCall *call, const MopBundle *list, MopValue *others)
{
  MopBuilder *b = call->b;
  MopValue *length, *element;

  if (!g_str_equal (list->kind, MOP_TF_BLANK_LIST))
    return mop_fit_unset_sizes (b, get_rows (call, list), others, 0);
  length = mop_as_vector (b, list->values[0]);
  element = mop_size_range (b, others, 1, mop_need_rank (b, others));
  return mop_full (b, MOP_CONCAT (b, 0, length, element), others->dtype, 0);
}

static MopValue *
scatter (MopCall *call, const MopBundle *list, MopValue *indices, MopValue *others, gboolean grows)
{
  MopBuilder *b = call->b;
  MopValue *rows = get_rows_for (call, list, others);

  indices = mop_as_indices (b, indices);
  if (grows || ((const MopTfList *)list->data)->grows)
    rows = mop_tf_lengthen (
        b, rows, mop_affine (b, mop_reduce_max (b, indices, MOP_VECTOR (b, 0), FALSE), 1, 1));
  return give (call, list, MOP_TF_LIST,
               mop_scatter_update (b, rows, indices, others, mop_index (b, 0)));
}

/* Writes the element at @index, or after the last one if that is NULL. A loop hands over the last
 * two kinds of list only where it knows that the element comes after the last. */
static MopValue *
write_element (MopCall *call, MopValue *index, MopValue *element)
{
  MopBuilder *b = call->b;
  const MopBundle *list = list_arg (call);
  gboolean grows = mop_get_bool (call, "resize_if_index_out_of_bounds", FALSE);
  MopValue *row = mop_add_axes (b, element, MOP_INTS (0));

  if (g_str_equal (list->kind, MOP_TF_COLLECTOR))
    return give (call, list, MOP_TF_COLLECTOR, element);
  if (g_str_equal (list->kind, MOP_TF_JOINED_LIST))
    return give (call, list, MOP_TF_JOINED_LIST,
                 MOP_CONCAT (b, 0, mop_fit_unset_sizes (b, list->values[0], element, 0), element));
  if (index)
    return scatter (call, list, index, row, grows);
  return give (call, list, MOP_TF_LIST, MOP_CONCAT (b, 0, get_rows_for (call, list, row), row));
}

static MopValue *
translate_write (MopBuilder *b, MopCall *call)
{
  MopValue *index = mop_arg (call, 1);

  return write_element (call, index, mop_arg (call, 2));
}

static MopValue *
translate_push (MopBuilder *b, MopCall *call)
{
  return write_element (call, NULL, mop_arg (call, 1));
}

/* Whether @indices are 0, 1, ... up to @length. */
static gboolean
is_every_index (const MopValue *indices, MopDim length)
{
  gint64 start, step;
  MopInts known;

  if (!mop_dim_equal (mop_dim_of (indices, 0), length))
    return FALSE;
  if (mop_value_is (indices, MOP_OP_Range))
    return mop_value_get_int (mop_input (indices->node, 0), &start) && start == 0
           && mop_value_get_int (mop_input (indices->node, 2), &step) && step == 1;
  if (!mop_value_get_ints (indices, &known))
    return FALSE;
  for (guint i = 0; i < known.n; i++)
    if (known.at[i] != i)
      return FALSE;
  return TRUE;
}

static MopValue *
write_rows (MopCall *call, const MopBundle *list, MopValue *indices, MopValue *rows, gboolean grows)
{
  if (g_str_equal (list->kind, MOP_TF_BLANK_LIST) && is_every_index (indices, mop_dim_of (rows, 0)))
    return give (call, list, MOP_TF_LIST, mop_tf_lengthen (call->b, rows, list->values[0]));
  return scatter (call, list, indices, rows, grows);
}

static MopValue *
translate_scatter_into (MopBuilder *b, MopCall *call)
{
  gboolean is_array = call->row->variant == ARRAY;
  MopValue *indices = mop_arg (call, is_array ? 1 : 2), *rows = mop_arg (call, is_array ? 2 : 1);

  return write_rows (call, list_arg (call), indices, rows, !is_array);
}

static MopValue *
translate_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *rows = mop_arg (call, 0), *indices = mop_arg (call, 1), *length = mop_index (b, 0);

  if (call->n_args > 3)
    length = mop_maximum (b, length, mop_cast (b, mop_arg (call, 3), MOP_I64));
  return write_rows (call, make_blank (call, "element_dtype", shape_arg (call, 2), length), indices,
                     rows, TRUE);
}

static MopValue *
translate_resize (MopBuilder *b, MopCall *call)
{
  const MopBundle *list = list_arg (call);
  MopValue *length = mop_cast (b, mop_arg (call, 1), MOP_I64), *rows;

  if (g_str_equal (list->kind, MOP_TF_BLANK_LIST))
    return give (call, list, MOP_TF_BLANK_LIST, length);
  rows = mop_tf_lengthen (b, get_rows (call, list), length);
  return give (call, list, MOP_TF_LIST,
               mop_lower_slice_by_size (b, rows, MOP_VECTOR (b, 0), mop_as_vector (b, length)));
}

/* Reading */

/* The op's last operand gives the zeros of a blank list the sizes that the list left open. */
static MopValue *
read_rows (MopCall *call)
{
  MopBuilder *b = call->b;
  const MopBundle *list = list_arg (call);
  MopValue *rows = get_rows (call, list), *sizes;

  if (call->row->variant == ARRAY || !g_str_equal (list->kind, MOP_TF_BLANK_LIST))
    return rows;
  sizes = mop_cast (b, mop_arg (call, call->n_args - 1), MOP_I64);
  if (mop_rank (sizes) != 1)
    return rows;
  sizes = mop_maximum (b, mop_shape (b, rows), MOP_CONCAT (b, 0, MOP_VECTOR (b, 0), sizes));
  return mop_full (b, sizes, rows->dtype, 0);
}

static MopValue *
translate_stack (MopBuilder *b, MopCall *call)
{
  return read_rows (call);
}

static MopValue *
translate_read (MopBuilder *b, MopCall *call)
{
  MopValue *rows = read_rows (call), *indices = mop_arg (call, 1);

  return mop_rank (indices) == 1 && is_every_index (indices, mop_dim_of (rows, 0))
             ? rows
             : mop_take (b, rows, indices, 0);
}

static MopValue *
translate_pop (MopBuilder *b, MopCall *call)
{
  const MopBundle *list = list_arg (call);
  MopValue *rows = get_rows (call, list);

  mop_give (call, 1, mop_take (b, rows, mop_index (b, -1), 0));
  return give (call, list, MOP_TF_LIST, mop_narrow (b, rows, 0, 0, -1));
}

static MopValue *
translate_length (MopBuilder *b, MopCall *call)
{
  const MopBundle *list = list_arg (call);
  gboolean is_blank = g_str_equal (list->kind, MOP_TF_BLANK_LIST);

  return mop_cast (b, is_blank ? list->values[0] : mop_size (b, get_rows (call, list), 0), MOP_I32);
}

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  const MopBundle *list = list_arg (call);
  MopValue *rows, *count, *length, *rest;

  if (g_str_equal (list->kind, MOP_TF_JOINED_LIST))
    return list->values[0];
  rows = get_rows (call, list);
  count = mop_sizes (b, rows, MOP_INTS (0));
  length = mop_sizes (b, rows, MOP_INTS (1));
  rest = mop_size_range (b, rows, 2, mop_need_rank (b, rows));
  mop_give (call, 1, mop_broadcast (b, length, count, MOP_BROADCAST_NUMPY));
  return mop_reshape (b, rows, MOP_CONCAT (b, 0, mop_multiply (b, count, length), rest), FALSE);
}

/* What these say, the list's contents say too. */
#define HINTS .harmless = "dtype element_dtype element_shape* shape_type num_elements"
#define PROMISES .harmless = "clear_after_read identical_element_shapes tensor_array_name"

/* clang-format off */
const MopTranslator mop_tf_lists[] = {
  { "EmptyTensorList",                   0, translate_reserve, HINTS },
  { "TensorArrayConcatV3",               0, translate_concat, ARRAY, HINTS },
  { "TensorArrayGatherV3",               0, translate_read, ARRAY, HINTS },
  { "TensorArrayReadV3",                 0, translate_read, ARRAY, HINTS },
  { "TensorArrayScatterV3",              0, translate_scatter_into, ARRAY },
  { "TensorArraySizeV3",                 0, translate_length, ARRAY },
  { "TensorArrayV3",                     0, translate_array, PROMISES },
  { "TensorArrayWriteV3",                0, translate_write, ARRAY },
  { "TensorListConcat",                  0, translate_concat, HINTS },
  { "TensorListConcatV2",                0, translate_concat, HINTS },
  { "TensorListFromTensor",              0, translate_from_tensor, HINTS },
  { "TensorListGather",                  0, translate_read, HINTS },
  { "TensorListGetItem",                 0, translate_read, HINTS },
  { "TensorListLength",                  0, translate_length },
  { "TensorListPopBack",                 0, translate_pop, HINTS },
  { "TensorListPushBack",                0, translate_push, HINTS },
  { "TensorListReserve",                 0, translate_reserve, HINTS },
  { "TensorListResize",                  0, translate_resize },
  { "TensorListScatter",                 0, translate_scatter, HINTS },
  { "TensorListScatterIntoExistingList", 0, translate_scatter_into, HINTS },
  { "TensorListScatterV2",               0, translate_scatter, HINTS },
  { "TensorListSetItem",                 0, translate_write, HINTS },
  { "TensorListStack",                   0, translate_stack, HINTS },
  { NULL },
};
/* clang-format on */
