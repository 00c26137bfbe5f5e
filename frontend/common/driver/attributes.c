/* A translator's attributes. */
#include "frontend/common/driver/driver.h"

static const char *const kind_names[] = {
  [MOP_RAW_INTS] = "integers", [MOP_RAW_FLOATS] = "numbers",
  [MOP_RAW_STRINGS] = "text",  [MOP_RAW_DTYPE] = "an element type",
  [MOP_RAW_SHAPE] = "a shape", [MOP_RAW_TENSOR] = "a tensor",
  [MOP_RAW_GRAPH] = "a graph", [MOP_RAW_DATA] = "something else",
};

/* Follows references out through the calls of functions, of which there are few. */
static const MopRawAttr *
resolve (const MopScope *scope, const MopRawAttr *attr)
{
  const MopRawAttr *given;

  if (!attr || attr->kind != MOP_RAW_REFERENCE)
    return attr;
  if (!scope->caller)
    return NULL;
  given = resolve (scope->caller->scope,
                   mop_raw_find_attr (scope->caller->node->attrs, attr->reference));
  if (!given)
    given = mop_raw_find_attr (scope->defaults, attr->reference);
  return given && given->kind != MOP_RAW_REFERENCE ? given : NULL;
}

const MopRawAttr *
mop_get_attr (MopCall *call, const char *name)
{
  MopRawAttr *own = mop_raw_find_attr (call->node->attrs, name);
  const MopRawAttr *attr = resolve (call->scope, own);
  GError *error;

  for (MopRawAttr *same = own; same; same = mop_raw_find_attr (same->next, name))
    same->read = TRUE;

  if (attr && attr != own && attr->kind == MOP_RAW_GRAPH && !attr->graph->is_function
      && mop_raw_graph_get_plan (attr->graph)->captures->len > 0)
    mop_refuse (call->b, "the graph '%s' is passed to a function, yet reads outer tensors", name);
  if (!attr || attr->kind != MOP_RAW_FAULT)
    return attr;

  error = g_error_copy (attr->fault);
  g_prefix_error (&error, "attribute '%s': ", name);
  mop_fail_with (call->b, error);
  return NULL;
}

gboolean
mop_has_attr (MopCall *call, const char *name)
{
  return mop_get_attr (call, name) != NULL;
}

static const MopRawAttr *
widen_to_floats (MopRawModel *model, const MopRawAttr *attr)
{
  MopRawAttr *wide = mop_raw_new0 (model, MopRawAttr, 1);
  gdouble *floats = mop_raw_new0 (model, gdouble, attr->ints.n);

  for (guint i = 0; i < attr->ints.n; i++)
    floats[i] = (gdouble)attr->ints.at[i];
  wide->kind = MOP_RAW_FLOATS;
  wide->floats = (MopFloats){ floats, attr->ints.n };
  return wide;
}

static const MopRawAttr *
get_kind (MopCall *call, const char *name, MopRawKind kind)
{
  const MopRawAttr *attr = mop_get_attr (call, name);

  if (!attr || attr->kind == kind)
    return attr;
  /* The three kinds of list share a layout, and an empty one does not say which it is. */
  if (kind <= MOP_RAW_STRINGS && attr->kind <= MOP_RAW_STRINGS && attr->ints.n == 0)
    return attr;
  if (kind == MOP_RAW_FLOATS && attr->kind == MOP_RAW_INTS)
    return widen_to_floats (call->model, attr);
  mop_fail (call->b, "attribute '%s' holds %s, not %s", name, kind_names[attr->kind],
            kind_names[kind]);
  return NULL;
}

static const MopRawAttr *
get_single (MopCall *call, const char *name, MopRawKind kind)
{
  const MopRawAttr *attr = get_kind (call, name, kind);

  if (!attr || attr->ints.n == 1)
    return attr;
  mop_fail (call->b, "attribute '%s' holds %u values, not one", name, attr->ints.n);
  return NULL;
}

gint64
mop_get_int (MopCall *call, const char *name, gint64 fallback)
{
  const MopRawAttr *attr = get_single (call, name, MOP_RAW_INTS);

  return attr ? attr->ints.at[0] : fallback;
}

gboolean
mop_get_bool (MopCall *call, const char *name, gboolean fallback)
{
  return mop_get_int (call, name, fallback) != 0;
}

gdouble
mop_get_float (MopCall *call, const char *name, gdouble fallback)
{
  const MopRawAttr *attr = get_single (call, name, MOP_RAW_FLOATS);

  return attr ? attr->floats.at[0] : fallback;
}

const char *
mop_get_string (MopCall *call, const char *name, const char *fallback)
{
  const MopRawAttr *attr = get_single (call, name, MOP_RAW_STRINGS);

  return attr ? attr->strings.at[0] : fallback;
}

MopInts
mop_get_ints (MopCall *call, const char *name, MopInts fallback)
{
  const MopRawAttr *attr = get_kind (call, name, MOP_RAW_INTS);

  return attr ? attr->ints : fallback;
}

MopFloats
mop_get_floats (MopCall *call, const char *name)
{
  const MopRawAttr *attr = get_kind (call, name, MOP_RAW_FLOATS);

  return attr ? attr->floats : (MopFloats){ NULL, 0 };
}

MopStrings
mop_get_strings (MopCall *call, const char *name)
{
  const MopRawAttr *attr = get_kind (call, name, MOP_RAW_STRINGS);

  return attr ? attr->strings : (MopStrings){ NULL, 0 };
}

MopDType
mop_get_dtype (MopCall *call, const char *name, MopDType fallback)
{
  const MopRawAttr *attr = get_kind (call, name, MOP_RAW_DTYPE);

  return attr ? attr->dtype : fallback;
}

MopValue *
mop_get_constant (MopCall *call, const char *name)
{
  const MopRawAttr *attr = get_kind (call, name, MOP_RAW_TENSOR);

  if (mop_builder_failed (call->b))
    return mop_fail (call->b, "attribute '%s' is unreadable", name);
  return attr ? mop_const (call->b, attr->tensor) : NULL;
}

/* The position of @text among @words, or -1. */
static gint
find_word (const char *words, const char *text)
{
  for (gint position = 0; words && *words; position++)
    {
      gsize length = strcspn (words, " ");
      gboolean is_prefix = length > 0 && words[length - 1] == '*';

      if (strncmp (words, text, length - is_prefix) == 0 && (is_prefix || text[length] == '\0'))
        return position;
      words += length + (words[length] == ' ');
    }
  return -1;
}

guint
mop_get_choice (MopCall *call, const char *name, const char *choices, guint fallback)
{
  const char *text = mop_get_string (call, name, NULL);
  gint position = text ? find_word (choices, text) : (gint)fallback;

  if (!text || position >= 0)
    return position;
  mop_refuse (call->b, "attribute '%s' is '%s', which is none of: %s", name, text, choices);
  return fallback;
}

const MopRawAttr *
mop_need_attr (MopCall *call, const char *name, MopRawKind kind)
{
  const MopRawAttr *attr = get_kind (call, name, kind);

  if (!attr)
    mop_fail (call->b, "attribute '%s' is missing", name);
  return attr;
}

gint64
mop_need_int (MopCall *call, const char *name)
{
  return mop_need_attr (call, name, MOP_RAW_INTS) ? mop_get_int (call, name, 0) : 0;
}

gdouble
mop_need_float (MopCall *call, const char *name)
{
  return mop_need_attr (call, name, MOP_RAW_FLOATS) ? mop_get_float (call, name, 0) : 0;
}

const char *
mop_need_string (MopCall *call, const char *name)
{
  return mop_need_attr (call, name, MOP_RAW_STRINGS) ? mop_get_string (call, name, "") : "";
}

MopInts
mop_need_ints (MopCall *call, const char *name)
{
  const MopRawAttr *attr = mop_need_attr (call, name, MOP_RAW_INTS);

  return attr ? attr->ints : MOP_NO_INTS;
}

void
mop_call_check_attrs (MopCall *call)
{
  for (const MopRawAttr *attr = call->node->attrs; attr; attr = attr->next)
    if (!attr->read && find_word (call->row->harmless, attr->name) < 0
        && find_word (call->model->format->harmless, attr->name) < 0 && resolve (call->scope, attr))
      {
        mop_refuse (call->b, "attribute '%s' is not supported", attr->name);
        return;
      }
}
