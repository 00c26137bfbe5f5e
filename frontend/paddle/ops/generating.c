/* Ops that make tensors from sizes and numbers. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

/* Protobuf files repeat the number as text, as their float would round it. */
static MopValue *
get_value (MopBuilder *b, MopCall *call, MopDType dtype)
{
  const char *text = mop_get_string (call, "str_value", "");
  gdouble number = mop_get_float (call, "value", 0);
  gint64 whole;

  if (!mop_dtype_is_float (dtype)
      && g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &whole, NULL))
    return mop_cast (b, mop_index (b, whole), dtype);
  return mop_scalar (b, dtype, *text ? g_ascii_strtod (text, NULL) : number);
}

static MopValue *
fill (MopBuilder *b, MopValue *value, MopValue *shape)
{
  return mop_broadcast (b, value, shape, MOP_BROADCAST_NUMPY);
}

/* The value and the shape are operands, or else attributes. */
static MopValue *
translate_full (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", MOP_F32);
  MopValue *value = get_value (b, call, dtype), *shape = mop_paddle_optional_vector (call, 1);

  return fill (b, mop_optional_arg (call, 0) ? mop_paddle_scalar_arg (call, 0, dtype) : value,
               shape ? shape : mop_vector (b, mop_get_ints (call, "shape", MOP_NO_INTS)));
}

static MopValue *
translate_empty (MopBuilder *b, MopCall *call)
{
  return mop_full (b, mop_paddle_vector_arg (call, 0),
                   mop_paddle_get_dtype (call, "dtype", MOP_F32), 0);
}

static MopValue *
translate_full_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", x->dtype);

  return fill (b,
               call->n_args > 1 ? mop_paddle_scalar_arg (call, 1, dtype) : mop_scalar (b, dtype, 0),
               mop_shape (b, x));
}

static MopValue *
translate_full_batch (MopBuilder *b, MopCall *call)
{
  MopValue *value = get_value (b, call, mop_paddle_get_dtype (call, "dtype", MOP_F32));
  MopInts sizes = mop_need_ints (call, "shape");
  MopValue *shape = mop_vector (b, sizes);
  MopValue *batch =
      mop_sizes (b, mop_arg (call, 0), MOP_INTS (mop_get_int (call, "input_dim_idx", 0)));
  gint64 axis = mop_need_axis (b, mop_get_int (call, "output_dim_idx", 0), sizes.n);

  return fill (b, value,
               MOP_CONCAT (b, 0, mop_narrow (b, shape, 0, 0, axis), batch,
                           mop_narrow (b, shape, 0, axis + 1, G_MAXINT64)));
}

static MopValue *
translate_int_array (MopBuilder *b, MopCall *call)
{
  return mop_cast (b, mop_vector (b, mop_need_ints (call, "value")),
                   mop_paddle_get_dtype (call, "dtype", MOP_I64));
}

static MopValue *
translate_assign_value (MopBuilder *b, MopCall *call)
{
  return mop_paddle_get_values (call, mop_paddle_get_dtype (call, "dtype", MOP_F32));
}

static MopValue *
translate_arange (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", mop_arg (call, 0)->dtype);

  return mop_range (b, mop_paddle_scalar_arg (call, 0, dtype),
                    mop_paddle_scalar_arg (call, 1, dtype), mop_paddle_scalar_arg (call, 2, dtype),
                    dtype);
}

static MopValue *
translate_linspace (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", MOP_F32);
  MopDType real = mop_dtype_is_float (dtype) ? dtype : MOP_F32;
  MopValue *start = mop_cast (b, mop_paddle_scalar_arg (call, 0, dtype), real);
  MopValue *stop = mop_cast (b, mop_paddle_scalar_arg (call, 1, dtype), real);
  MopValue *count = mop_paddle_scalar_arg (call, 2, MOP_I64);
  MopValue *n_steps = mop_maximum (b, mop_affine (b, count, 1, -1), mop_index (b, 1));
  MopValue *reach = mop_multiply (b, mop_iota (b, count, real), mop_subtract (b, stop, start));

  return mop_cast (b, mop_add (b, start, mop_divide (b, reach, mop_cast (b, n_steps, real))),
                   dtype);
}

static MopValue *
translate_eye (MopBuilder *b, MopCall *call)
{
  MopValue *rows = mop_paddle_scalar_arg (call, 0, MOP_I64);
  MopValue *columns = mop_paddle_scalar_arg (call, 1, MOP_I64);

  columns = mop_select (b, mop_less (b, columns, mop_index (b, 0)), rows, columns);
  return mop_eye (b, rows, columns, mop_index (b, 0), NULL,
                  mop_paddle_get_dtype (call, "dtype", MOP_F32));
}

static MopValue *
translate_one_hot (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", MOP_F32);

  return mop_lower_one_hot (b, mop_arg (call, 0), mop_paddle_scalar_arg (call, 1, MOP_I64),
                            mop_scalar (b, dtype, 1), mop_scalar (b, dtype, 0), -1);
}

static MopValue *
translate_meshgrid (MopBuilder *b, MopCall *call)
{
  const MopBundle *lines = mop_paddle_list_arg (call, 0);
  guint n = lines->n_values;
  MopValue *grids[MOP_MAX_RANK];

  if (n > MOP_MAX_RANK)
    return mop_fail (b, "a grid has at most %d axes", MOP_MAX_RANK);
  for (guint i = 0; i < n; i++)
    grids[i] = mop_along_axis (b, mop_as_vector (b, lines->values[i]), i, (gint)n);
  mop_broadcast_together (b, grids, n);
  mop_paddle_give_list (call, 0, grids, n);
  return NULL;
}

/* clang-format off */
const MopTranslator mop_paddle_generating[] = {
  BOTH  ("arange", "range",            "Start End Step", translate_arange),
  ALIKE ("assign_value",               "", translate_assign_value),
  ALIKE ("empty",                      "ShapeTensor|ShapeTensorList*|@shape", translate_empty),
  BOTH  ("empty_like", "fill_zeros_like", "X", translate_full_like),
  ALIKE ("eye",                        "@num_rows @num_columns", translate_eye),
  PIR   ("full",                       translate_full),
  BOTH  ("full_batch_size_like", "fill_constant_batch_size_like", "Input", translate_full_batch),
  PIR   ("full_int_array",             translate_int_array),
  BOTH  ("full_like", "fill_any_like", "X @value", translate_full_like),
  BOTH  ("full_with_tensor", "fill_constant", "ValueTensor ShapeTensor|ShapeTensorList*|@shape", translate_full),
  ALIKE ("linspace",                   "Start Stop Num", translate_linspace),
  ALIKE ("meshgrid",                   "X* > Out*", translate_meshgrid),
  BOTH  ("one_hot", "one_hot_v2",      "X depth_tensor|@depth", translate_one_hot, .harmless = "allow_out_of_range"),
  { NULL },
};
/* clang-format on */
