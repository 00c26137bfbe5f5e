/* Attributes, which MXNet spells as Python prints them. */
#include "frontend/common/words.h"
#include "frontend/mxnet/reader.h"

static const struct
{
  gint64 number;
  const char *name;
  MopDType dtype;
} dtypes[] = {
  { 0, "float32", MOP_F32 }, { 1, "float64", MOP_F64 },  { 2, "float16", MOP_F16 },
  { 3, "uint8", MOP_U8 },    { 4, "int32", MOP_I32 },    { 5, "int8", MOP_I8 },
  { 6, "int64", MOP_I64 },   { 7, "bool", MOP_BOOLEAN }, { 12, "bfloat16", MOP_BF16 },
};

gboolean
mop_mxnet_dtype_from_number (gint64 number, MopDType *dtype)
{
  for (guint i = 0; i < G_N_ELEMENTS (dtypes); i++)
    if (dtypes[i].number == number)
      {
        *dtype = dtypes[i].dtype;
        return TRUE;
      }
  return FALSE;
}

/* Python 2 ends its long integers with an L. */
static const char *
tidy (char *word)
{
  gsize length = strlen (word);

  if (length > 1 && word[length - 1] == 'L' && g_ascii_isdigit (word[length - 2]))
    word[length - 1] = '\0';
  return g_str_equal (word, "None") ? "-9223372036854775808" : word;
}

void
mop_mxnet_add_attribute (MopRawModel *model, MopRawAttr **list, const char *name, const char *text)
{
  g_auto (GStrv) pieces = NULL;
  g_autoptr (GPtrArray) words = NULL;

  if (g_str_equal (text, "None"))
    return;
  pieces = g_strsplit_set (text, *text == '(' || *text == '[' ? "()[], " : "", -1);
  words = g_ptr_array_new ();
  for (char **piece = pieces; *piece; piece++)
    if (**piece)
      g_ptr_array_add (words, (gpointer)tidy (*piece));
  mop_raw_add_words (model, list, name, (MopStrings){ (const char **)words->pdata, words->len });
}

MopDType
mop_mxnet_get_dtype (MopCall *call, MopDType fallback)
{
  const char *name = mop_get_string (call, "dtype", NULL);

  for (guint i = 0; name && i < G_N_ELEMENTS (dtypes); i++)
    if (g_str_equal (dtypes[i].name, name))
      return dtypes[i].dtype;
  if (name)
    mop_refuse (call->b, "the type '%s' is not supported", name);
  return fallback;
}

gint64
mop_mxnet_get_axis (MopCall *call, const MopValue *x, gint64 fallback)
{
  return mop_need_axis (call->b, mop_get_int (call, "axis", fallback), mop_need_rank (call->b, x));
}

MopInts
mop_mxnet_need_sizes (MopCall *call, const char *name, guint n)
{
  MopInts sizes = mop_need_ints (call, name);
  gboolean valid = n > 0 ? sizes.n == n : sizes.n > 0 && sizes.n <= MOP_MAX_SPATIAL;

  for (guint i = 0; valid && i < sizes.n; i++)
    valid = sizes.at[i] > 0 && sizes.at[i] <= G_MAXINT32;
  if (valid)
    return sizes;
  mop_fail (call->b, "attribute '%s' has the wrong length, or a size out of range", name);
  return mop_repeat (call->b, 1, MAX (n, 1));
}
