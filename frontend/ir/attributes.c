/* The attributes of a layer, read as the op table describes them. */
#include "frontend/ir/ir.h"

/* What the runtime assumes of an attribute that any layer leaves out. */
static const char *const common_defaults[] = { "auto_pad",
                                               "explicit",
                                               "rounding_type",
                                               "floor",
                                               "pads_begin",
                                               "",
                                               "pads_end",
                                               "",
                                               "output_padding",
                                               "",
                                               "batch_dims",
                                               "0",
                                               "transpose_a",
                                               "false",
                                               "transpose_b",
                                               "false",
                                               "keep_dims",
                                               "false",
                                               "exclusive",
                                               "false",
                                               "reverse",
                                               "false",
                                               "linear_before_reset",
                                               "false",
                                               "clip",
                                               "0",
                                               "decompression",
                                               "false",
                                               "antialias",
                                               "false",
                                               "m_pythondiv",
                                               "true",
                                               "cube_coeff",
                                               "-0.75",
                                               NULL };

gboolean
mop_ir_parse_dtype (const char *text, MopDType *dtype)
{
  static const char *const older[][2] = {
    { "fp64", "f64" }, { "fp32", "f32" }, { "fp16", "f16" }, { "bool", "boolean" }, { "bin", "u1" },
  };

  if (!text || mop_dtype_from_name (text, dtype))
    return text != NULL;

  g_autofree char *lower = g_ascii_strdown (text, -1);
  for (guint i = 0; i < G_N_ELEMENTS (older); i++)
    if (g_str_equal (lower, older[i][0]))
      return mop_dtype_from_name (older[i][1], dtype);
  return mop_dtype_from_name (lower, dtype);
}

static gboolean
parse_int (const char *text, gint64 *number)
{
  return g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, number, NULL);
}

static gboolean
parse_real (const char *text, gdouble *number)
{
  char *end;

  *number = g_ascii_strtod (text, &end);
  return end > text && !*end;
}

static gboolean
parse_boolean (const char *text, gboolean *boolean)
{
  *boolean = g_ascii_strcasecmp (text, "true") == 0 || g_str_equal (text, "1");
  return *boolean || g_ascii_strcasecmp (text, "false") == 0 || g_str_equal (text, "0");
}

static gboolean
parse_choice (const char *text, const char *const *choices, guint *choice)
{
  if (g_ascii_strcasecmp (text, "notset") == 0)
    text = "explicit";
  for (*choice = 0; choices[*choice]; ++*choice)
    if (g_ascii_strcasecmp (text, choices[*choice]) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
parse_list (MopRawModel *model, const char *text, MopAttrKind kind, MopAttr *attr)
{
  g_auto (GStrv) items = g_strsplit (text, ",", -1);
  guint n = g_strv_length (items);
  gpointer at = mop_raw_new0 (model, gint64, n);
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < n; i++)
    if (kind == MOP_ATTR_INTS)
      ok = parse_int (g_strstrip (items[i]), (gint64 *)at + i);
    else if (kind == MOP_ATTR_FLOATS)
      ok = parse_real (g_strstrip (items[i]), (gdouble *)at + i);
    else
      ((const char **)at)[i] = mop_raw_strdup (model, g_strstrip (items[i]));
  /* The three kinds of list are laid out alike. */
  attr->ints = (MopInts){ at, n };
  return ok;
}

static gboolean
parse_shape (MopRawModel *model, const char *text, MopShape *shape)
{
  MopShapeBuffer *buffer = mop_raw_new0 (model, MopShapeBuffer, 1);
  gboolean ok = mop_shape_parse (text, buffer, NULL);

  *shape = mop_shape_of_buffer (buffer);
  return ok;
}

static gboolean
parse (MopRawModel *model, const MopAttrSpec *spec, const char *text, MopAttr *attr)
{
  switch (spec->kind)
    {
    case MOP_ATTR_INT:
    case MOP_ATTR_AXIS:
      return parse_int (text, &attr->integer);
    case MOP_ATTR_FLOAT:
      return parse_real (text, &attr->real);
    case MOP_ATTR_BOOL:
      return parse_boolean (text, &attr->boolean);
    case MOP_ATTR_DTYPE:
      return mop_ir_parse_dtype (text, &attr->dtype);
    case MOP_ATTR_CHOICE:
      return parse_choice (text, spec->choices, &attr->choice);
    case MOP_ATTR_STRING:
      attr->string = text;
      return TRUE;
    case MOP_ATTR_INTS:
    case MOP_ATTR_FLOATS:
    case MOP_ATTR_STRINGS:
      return parse_list (model, text, spec->kind, attr);
    case MOP_ATTR_SHAPE:
      return parse_shape (model, text, &attr->shape);
    default:
      return FALSE;
    }
}

static const char *
look_up (const char *const *pairs, const char *name)
{
  for (; pairs && *pairs; pairs += 2)
    if (g_str_equal (*pairs, name))
      return pairs[1];
  return NULL;
}

MopAttr
mop_ir_get_attr (MopCall *call, const MopAttrSpec *spec)
{
  const char *text = mop_tag_get (MOP_IR_LAYER (call)->data, spec->name);
  MopAttr attr = { .ints = { 0 } };

  if (!text)
    text = look_up (call->row->data, spec->name);
  if (!text)
    text = spec->kind == MOP_ATTR_FLOATS ? "" : look_up (common_defaults, spec->name);

  if (!text)
    mop_fail (call->b, "it lacks the attribute '%s'", spec->name);
  else if (parse (call->model, spec, text, &attr))
    return attr;
  else
    mop_refuse (call->b, "the value '%s' of '%s' is not supported", text, spec->name);
  return (MopAttr){ .ints = { 0 } };
}

gboolean
mop_ir_attr_is (MopCall *call, const char *name, const char *value)
{
  const char *text = mop_tag_get (MOP_IR_LAYER (call)->data, name);

  return text && g_ascii_strcasecmp (text, value) == 0;
}
