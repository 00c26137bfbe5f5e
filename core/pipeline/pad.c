#include "core/pipeline/private.h"

/* The stages of a model, in order, each with the element that leads to it from the one before. */
static const struct
{
  const char *type, *element;
} stages[] = {
  { "model/file", NULL },
  { "graph/front", "parse" },
  { "graph/middle", "middle" },
  { "graph/back", "back" },
};

#define ANY ((1u << G_N_ELEMENTS (stages)) - 1)
#define ANY_GRAPH (ANY & ~1u)

struct _MopPad
{
  GObject parent;
  char *name;
  MopPadDirection direction;
  MopPadTypes types; /* 0 on a source pad that passes on what its element receives */
  MopElement *element;
  MopPad *peer;
};

G_DEFINE_FINAL_TYPE (MopPad, mop_pad, G_TYPE_OBJECT)

static void
mop_pad_finalize (GObject *object)
{
  g_free (MOP_PAD (object)->name);
  G_OBJECT_CLASS (mop_pad_parent_class)->finalize (object);
}

static void
mop_pad_class_init (MopPadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mop_pad_finalize;
}

static void
mop_pad_init (MopPad *self)
{
}

static MopPadTypes
parse_type (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (stages); i++)
    if (g_str_equal (name, stages[i].type))
      return 1u << i;
  return g_str_equal (name, "any") ? ANY : g_str_equal (name, "graph") ? ANY_GRAPH : 0;
}

MopPadTypes
mop_pad_types_parse (const char *text)
{
  g_auto (GStrv) names = g_strsplit (text, "|", -1);
  MopPadTypes types = 0;

  for (char **name = names; *name; name++)
    {
      MopPadTypes type = parse_type (*name);

      if (!type)
        return 0;
      types |= type;
    }
  return types;
}

static char *
types_to_string (MopPadTypes types)
{
  if (types == ANY || types == ANY_GRAPH)
    return g_strdup (types == ANY ? "any" : "graph");

  GString *text = g_string_new (NULL);
  for (guint i = 0; i < G_N_ELEMENTS (stages); i++)
    if (types & (1u << i))
      g_string_append_printf (text, "%s%s", text->len ? "|" : "", stages[i].type);
  return g_string_free (text, FALSE);
}

MopPad *
mop_pad_new (MopElement *element, const char *name, MopPadDirection direction, const char *types)
{
  MopPad *self = g_object_new (MOP_TYPE_PAD, NULL);

  self->name = g_strdup (name);
  self->direction = direction;
  self->element = element;
  self->types = types ? mop_pad_types_parse (types) : 0;
  g_warn_if_fail (!types || self->types);
  return self;
}

void
mop_pad_set_types_from (MopPad *self, const char *property)
{
  GParamSpec *pspec = g_object_class_find_property (G_OBJECT_GET_CLASS (self->element), property);
  gint choice;

  g_object_get (self->element, property, &choice, NULL);
  self->types = parse_type (G_PARAM_SPEC_ENUM (pspec)->enum_class->values[choice].value_nick);
}

void
mop_pad_release (MopPad *self)
{
  if (self->peer)
    self->peer->peer = NULL;
  self->peer = NULL;
  self->element = NULL;
  g_object_unref (self);
}

const char *
mop_pad_get_name (MopPad *self)
{
  return self->name;
}

MopPadDirection
mop_pad_get_direction (MopPad *self)
{
  return self->direction;
}

MopElement *
mop_pad_get_element (MopPad *self)
{
  return self->element;
}

MopPad *
mop_pad_get_peer (MopPad *self)
{
  return self->peer;
}

static MopPad *
upstream_of (MopPad *pad)
{
  if (pad->direction == MOP_PAD_SINK)
    return pad->peer;
  return pad->element ? mop_element_get_sink_pad (pad->element) : NULL;
}

static MopPadTypes
query_types (MopPad *self)
{
  MopPadTypes types = ANY;

  for (MopPad *pad = self; pad; pad = upstream_of (pad))
    if (pad->types)
      {
        types &= pad->types;
        if (pad->direction == MOP_PAD_SRC)
          break;
      }
  return types;
}

char *
mop_pad_query_types (MopPad *self)
{
  return types_to_string (query_types (self));
}

/* "; put 'middle ! back' between them", if going through later stages would do. */
static char *
describe_bridge (MopPadTypes from, MopPadTypes to)
{
  gint first = g_bit_nth_msf (from, -1), last = g_bit_nth_lsf (to, first);
  GString *text = g_string_new (NULL);

  for (gint i = first + 1; i <= last; i++)
    g_string_append_printf (text, "%s%s%s", i == first + 1 ? "; put '" : " ! ", stages[i].element,
                            i == last ? "' between them" : "");
  return g_string_free (text, FALSE);
}

gboolean
mop_pad_check_link (MopPad *src, MopPad *sink, GError **error)
{
  MopPadTypes offered = query_types (src);

  if (offered & sink->types)
    return TRUE;

  g_autofree char *from = types_to_string (offered), *to = types_to_string (sink->types);
  g_autofree char *bridge = describe_bridge (offered, sink->types);
  return mop_misuse (error, "cannot link %s, which gives %s, to %s, which takes %s%s",
                     mop_element_get_name (src->element), from,
                     mop_element_get_name (sink->element), to, bridge);
}

static const char *
why_not_free (MopPad *src, MopPad *sink)
{
  if (src->peer)
    return "its output is taken; branch with a tee";
  if (sink->peer)
    return "that has an input already";
  for (MopPad *pad = src; pad; pad = upstream_of (pad))
    if (pad == sink)
      return "the link would close a loop";
  return NULL;
}

gboolean
mop_pad_link (MopPad *self, MopPad *sink, GError **error)
{
  g_return_val_if_fail (MOP_IS_PAD (self) && self->direction == MOP_PAD_SRC, FALSE);
  g_return_val_if_fail (MOP_IS_PAD (sink) && sink->direction == MOP_PAD_SINK, FALSE);
  g_return_val_if_fail (self->element && sink->element, FALSE);

  const char *reason = why_not_free (self, sink);

  if (reason)
    return mop_misuse (error, "cannot link %s to %s: %s", mop_element_get_name (self->element),
                       mop_element_get_name (sink->element), reason);
  if (!mop_pad_check_link (self, sink, error))
    return FALSE;
  self->peer = sink;
  sink->peer = self;
  return TRUE;
}
