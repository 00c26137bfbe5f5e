#include "serializer/text/spelling.h"

#include "serializer/text/syntax.h"

#include <math.h>

static gboolean
is_plain_word (const char *string)
{
  MopDType dtype;

  for (const char *c = string; *c != '\0'; c++)
    if (!mop_text_continues_word (*c))
      return FALSE;
  return mop_text_starts_word (*string) && !g_str_equal (string, "_")
         && !mop_dtype_from_name (string, &dtype);
}

void
mop_text_append_string (GString *out, const char *string)
{
  static const char special[] = "\n\r\t\"\\", letters[] = "nrt\"\\";

  if (is_plain_word (string))
    {
      g_string_append (out, string);
      return;
    }

  gboolean is_utf8 = g_utf8_validate (string, -1, NULL);

  g_string_append_c (out, '"');
  for (const char *c = string; *c != '\0'; c++)
    if (strchr (special, *c) != NULL)
      g_string_append_printf (out, "\\%c", letters[strchr (special, *c) - special]);
    else if (g_ascii_iscntrl (*c) || ((guchar)*c >= 0x80 && !is_utf8))
      g_string_append_printf (out, "\\x%02x", (guchar)*c);
    else if ((guchar)*c == 0xc2 && (guchar)c[1] < 0xa0) /* those of two bytes steer terminals too */
      g_string_append_printf (out, "\\xc2\\x%02x", (guchar) * ++c);
    else
      g_string_append_c (out, *c);
  g_string_append_c (out, '"');
}

/* With @single, the digits need only give the same single-precision number. */
static void
append_digits (GString *out, gdouble number, gboolean single)
{
  static const char *const formats[] = { "%.7g", "%.8g", "%.9g", "%.15g", "%.16g", "%.17g" };
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = single ? 0 : 3; i < G_N_ELEMENTS (formats); i++)
    {
      gdouble read = g_ascii_strtod (g_ascii_formatd (text, sizeof text, formats[i], number), NULL);

      if (single ? (gfloat)read == (gfloat)number : read == number)
        break;
    }
  g_string_append (out, text);
}

/* With few digits, but enough to read back as the same number. */
static void
append_real (GString *out, gdouble number)
{
  append_digits (out, number, FALSE);
}

/* A float is spelt as its bits where its number would read back as other bits, as most NaNs do. */
static gboolean
append_floats (GString *out, MopTensor *run, GError **error)
{
  gsize size = mop_dtype_size (run->dtype);
  g_autofree gdouble *numbers = g_new (gdouble, run->count);
  g_autofree char *bits = g_malloc_n (run->count, size), *again = g_malloc_n (run->count, size);

  if (!mop_tensor_read (run, 0, run->count, bits, error)
      || !mop_tensor_read_as (run, MOP_F64, 0, run->count, numbers, error))
    return FALSE;
  for (gint64 i = 0; i < run->count; i++)
    numbers[i] = isnan (numbers[i]) ? NAN : numbers[i];

  g_autoptr (MopTensor) wide = mop_tensor_new (MOP_F64, run->shape, numbers);

  if (!mop_tensor_read_as (wide, run->dtype, 0, run->count, again, error))
    return FALSE;
  for (gint64 i = 0; i < run->count; i++)
    {
      guint64 pattern = 0;

      memcpy (&pattern, bits + i * size, size);
      g_string_append (out, i > 0 ? ", " : "");
      if (memcmp (bits + i * size, again + i * size, size) == 0)
        append_digits (out, numbers[i], run->dtype != MOP_F64);
      else
        g_string_append_printf (out, "0x%" G_GINT64_MODIFIER "x", pattern);
    }
  return TRUE;
}

static gboolean
append_integers (GString *out, MopTensor *run, GError **error)
{
  g_autofree gint64 *numbers = g_new (gint64, run->count);

  if (!mop_tensor_read_as (run, MOP_I64, 0, run->count, numbers, error))
    return FALSE;
  for (gint64 i = 0; i < run->count; i++)
    {
      g_string_append (out, i > 0 ? ", " : "");
      if (run->dtype == MOP_BOOLEAN)
        g_string_append (out, numbers[i] ? "true" : "false");
      else if (run->dtype == MOP_U64)
        g_string_append_printf (out, "%" G_GUINT64_FORMAT, (guint64)numbers[i]);
      else
        g_string_append_printf (out, "%" G_GINT64_FORMAT, numbers[i]);
    }
  return TRUE;
}

gboolean
mop_text_append_elements (GString *out, MopTensor *tensor, gint64 first, gint64 count,
                          GError **error)
{
  gpointer data;
  g_autoptr (MopTensor) run = mop_tensor_new_blank (tensor->dtype, MOP_INTS (count), &data);

  if (!mop_tensor_read (tensor, first, count, data, error))
    return FALSE;
  return (mop_dtype_is_float (run->dtype) ? append_floats : append_integers) (out, run, error);
}

static void
append_list (GString *out, MopAttrKind kind, const MopAttr *attr)
{
  g_string_append_c (out, '[');
  for (guint i = 0; i < attr->ints.n; i++) /* the three kinds of list have one layout */
    {
      g_string_append (out, i > 0 ? ", " : "");
      if (kind == MOP_ATTR_INTS)
        g_string_append_printf (out, "%" G_GINT64_FORMAT, attr->ints.at[i]);
      else if (kind == MOP_ATTR_FLOATS)
        append_real (out, attr->floats.at[i]);
      else
        mop_text_append_string (out, attr->strings.at[i]);
    }
  g_string_append_c (out, ']');
}

void
mop_text_append_attr (GString *out, const MopAttrSpec *spec, const MopAttr *attr)
{
  switch (spec->kind)
    {
    case MOP_ATTR_INT:
    case MOP_ATTR_AXIS:
      g_string_append_printf (out, "%" G_GINT64_FORMAT, attr->integer);
      break;
    case MOP_ATTR_FLOAT:
      append_real (out, attr->real);
      break;
    case MOP_ATTR_BOOL:
      g_string_append (out, attr->boolean ? "true" : "false");
      break;
    case MOP_ATTR_DTYPE:
      g_string_append (out, mop_dtype_name (attr->dtype));
      break;
    case MOP_ATTR_CHOICE:
      mop_text_append_string (out, spec->choices[attr->choice]);
      break;
    case MOP_ATTR_STRING:
      mop_text_append_string (out, attr->string);
      break;
    case MOP_ATTR_INTS:
    case MOP_ATTR_FLOATS:
    case MOP_ATTR_STRINGS:
      append_list (out, spec->kind, attr);
      break;
    default:
      g_return_if_reached ();
    }
}
