/* `parse`, and one element for each format. Their classes are made from the formats' descriptions.
 */
#include "core/pipeline/define.h"
#include "frontend/common/driver/detect.h"

typedef struct
{
  MopParser parent;
  char *input, *input_shape, *output, *freeze, *layout, *framework;
  gint64 batch;
  gboolean untranslated;
  GHashTable *options; /* as a request takes them */
} MopFormatParser;

typedef struct
{
  MopParserClass parent_class;
  const MopFormat *format; /* NULL for `parse` */
} MopFormatParserClass;

#define CLASS_OF(self) ((const MopFormatParserClass *)G_OBJECT_GET_CLASS (self))

GType mop_format_parser_get_type (void);
G_DEFINE_ABSTRACT_TYPE (MopFormatParser, mop_format_parser, MOP_TYPE_PARSER)

static void
post_warning (const char *message, gpointer element)
{
  mop_element_post_text (element, MOP_MESSAGE_WARNING, message);
}

static MopRequest
make_request (MopFormatParser *self)
{
  return (MopRequest){
    .input = self->input,
    .input_shape = self->input_shape,
    .output = self->output,
    .freeze = self->freeze,
    .batch = (guint)self->batch,
    .layout = self->layout,
    .untranslated = self->untranslated,
    .options = self->options,
    .warn = post_warning,
    .user_data = self,
    .cancellable = mop_element_get_cancellable (MOP_ELEMENT (self)),
  };
}

static const MopFormat *
find_framework (const char *name, GError **error)
{
  const MopFormat *format = mop_format_find (name);
  g_autoptr (GString) names = NULL;

  if (format)
    return format;
  names = g_string_new (NULL);
  for (const MopFormat *const *known = mop_format_list (); *known; known++)
    g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", (*known)->name);
  g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "the framework '%s' is none of %s", name,
               names->str);
  return NULL;
}

static gboolean
mop_format_parser_start (MopElement *element, GError **error)
{
  MopFormatParser *self = (MopFormatParser *)element;
  MopRequest request = make_request (self);

  return mop_request_check (&request, error)
         && (!self->framework || find_framework (self->framework, error));
}

static gboolean
check_options (MopFormatParser *self, const MopFormat *format, GError **error)
{
  GHashTableIter iter;
  const char *name;

  g_hash_table_iter_init (&iter, self->options);
  while (g_hash_table_iter_next (&iter, (gpointer *)&name, NULL))
    if (!mop_format_find_option (format, name))
      return mop_misuse (error, "'%s' does not apply to %s models", name, format->title);
  return TRUE;
}

static MopGraph *
mop_format_parser_parse (MopParser *parser, MopModelFile *file, GError **error)
{
  MopFormatParser *self = (MopFormatParser *)parser;
  const MopFormat *format = CLASS_OF (self)->format;
  MopRequest request = make_request (self);

  if (!format)
    format =
        self->framework ? find_framework (self->framework, error) : mop_format_detect (file, error);
  if (!format || !check_options (self, format, error))
    return NULL;
  return mop_format_convert (format, file, &request, error);
}

static void
mop_format_parser_init (MopFormatParser *self)
{
  self->options = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
}

static void
mop_format_parser_clear (MopElement *element)
{
  g_clear_pointer (&((MopFormatParser *)element)->options, g_hash_table_unref);
}

static const MopElementInfo base_info = {
  .start = mop_format_parser_start,
  .clear = mop_format_parser_clear,
  MOP_PROPS (MOP_PROP_STRING (MopFormatParser, input, NULL,
                              "The tensors that become inputs or constants: \"a[1,3]{f32},b->0\""),
             MOP_PROP_STRING (MopFormatParser, input_shape, NULL,
                              "The shapes of the inputs, in order: \"[1,3,?,1..9],[2]\""),
             MOP_PROP_STRING (MopFormatParser, output, NULL,
                              "The tensors that become outputs, in order; the rest is dropped"),
             MOP_PROP_STRING (MopFormatParser, freeze, NULL,
                              "Inputs that become constants: \"a->False,b->[1 2]\""),
             MOP_PROP_INT (MopFormatParser, batch, 0, G_MAXINT32, 0,
                           "The size of each input's batch axis; 0 leaves it alone"),
             MOP_PROP_STRING (MopFormatParser, layout, NULL,
                              "The inputs' layouts, whose N is the axis that `batch` sets"),
             MOP_PROP_BOOL (MopFormatParser, untranslated, FALSE,
                            "Keep the source's own ops, known or not, for textsink and dotsink")),
};

static void
mop_format_parser_class_init (MopFormatParserClass *klass)
{
  mop_element_class_install (klass, &base_info);
  klass->parent_class.parse = mop_format_parser_parse;
}

/* The formats' options. They are no fields, as a plug-in may add some to `parse` at any time. */

static void
set_option (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GHashTable *options = ((MopFormatParser *)object)->options;
  const char *text = G_VALUE_HOLDS_STRING (value)  ? g_value_get_string (value)
                     : g_value_get_boolean (value) ? "true"
                                                   : NULL;

  if (text)
    g_hash_table_insert (options, (gpointer)pspec->name, g_strdup (text));
  else
    g_hash_table_remove (options, pspec->name);
}

static void
get_option (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const char *text = g_hash_table_lookup (((MopFormatParser *)object)->options, pspec->name);

  if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, text);
  else
    g_value_set_boolean (value, text != NULL);
}

static void
install_options (GObjectClass *klass, const MopFormat *format)
{
  static gint last_id; /* only sets their order */

  for (const MopFormatOption *option = format->options; option && option->name; option++)
    if (!g_object_class_find_property (klass, option->name))
      g_object_class_install_property (
          klass, g_atomic_int_add (&last_id, 1) + 1,
          option->is_flag
              ? g_param_spec_boolean (option->name, NULL, option->blurb, FALSE, G_PARAM_READWRITE)
              : g_param_spec_string (option->name, NULL, option->blurb, NULL, G_PARAM_READWRITE));
}

static const char *
name_parser (const MopFormat *format)
{
  g_autofree char *name = g_strconcat (format->name, "parse", NULL);

  return g_intern_string (name);
}

static void
parser_class_init (gpointer klass, gpointer data)
{
  const MopFormat *format = data;
  MopElementInfo info = { "parse", "Read a model of any format, detected from its contents" };

  if (format)
    info = (MopElementInfo){ name_parser (format), format->blurb };
  mop_element_class_install (klass, &info);
  ((MopFormatParserClass *)klass)->format = format;
  G_OBJECT_CLASS (klass)->set_property = set_option;
  G_OBJECT_CLASS (klass)->get_property = get_option;
  if (format)
    install_options (klass, format);
}

static GType
register_parser (const char *type_name, GType parent, const MopFormat *format)
{
  const GTypeInfo info = {
    .class_size = sizeof (MopFormatParserClass),
    .class_init = parser_class_init,
    .class_data = format,
    .instance_size = sizeof (MopFormatParser),
  };

  return g_type_register_static (parent, type_name, &info, G_TYPE_FLAG_FINAL);
}

/* `parse` */

typedef MopFormatParser MopDetectingParser;
typedef MopFormatParserClass MopDetectingParserClass;

GType mop_detecting_parser_get_type (void);
G_DEFINE_ABSTRACT_TYPE (MopDetectingParser, mop_detecting_parser, mop_format_parser_get_type ())

static const MopElementInfo detecting_info = {
  MOP_PROPS (MOP_PROP_STRING (MopFormatParser, framework, NULL,
                              "The format, such as onnx, whatever the file looks like")),
};

static void
mop_detecting_parser_class_init (MopDetectingParserClass *klass)
{
  mop_element_class_install (klass, &detecting_info);
}

static void
mop_detecting_parser_init (MopDetectingParser *self)
{
}

static GObjectClass *any_parser_class;

static void
adopt_options (const MopFormat *format)
{
  install_options (any_parser_class, format);
}

GType mop_any_parser_get_type (void);

GType
mop_any_parser_get_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type))
    {
      any_parser_class = g_type_class_ref (
          register_parser ("MopAnyParser", mop_detecting_parser_get_type (), NULL));
      mop_format_watch (adopt_options);
      g_once_init_leave (&type, G_TYPE_FROM_CLASS (any_parser_class));
    }
  return type;
}

/* NAMEparse: a family of elements, as the register of elements takes one. */

void mop_parsers_list (GHashTable *kinds);
GType mop_parsers_find (const char *kind);

void
mop_parsers_list (GHashTable *kinds)
{
  for (const MopFormat *const *format = mop_format_list (); *format; format++)
    g_hash_table_add (kinds, (gpointer)name_parser (*format));
}

GType
mop_parsers_find (const char *kind)
{
  const MopFormat *const *format = mop_format_list ();

  while (*format && !g_str_equal (kind, name_parser (*format)))
    format++;
  if (!*format)
    return G_TYPE_INVALID;

  g_autofree char *type_name = g_strconcat ("MopParser-", (*format)->name, NULL);
  GType type = g_type_from_name (type_name);
  return type ? type : register_parser (type_name, mop_format_parser_get_type (), *format);
}
