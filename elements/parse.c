/* `parse`, and one element for each format. Their classes are made from the formats' descriptions.
 */
#include "core/pipeline/define.h"
#include "frontend/common/format.h"
#include "frontend/formats.h"

typedef union
{
  char *string;
  gboolean flag;
} Setting;

typedef struct
{
  MopParser parent;
  char *input, *input_shape, *output, *freeze, *layout, *framework;
  gint64 batch;
  Setting settings[]; /* one for each of the class's options */
} MopFormatParser;

typedef struct
{
  MopParserClass parent_class;
  const MopFormat *format; /* NULL for `parse` */
  GPtrArray *options;      /* MopFormatOption */
  MopPropInfo *props;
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
option_has_name (gconstpointer option, gconstpointer name)
{
  return g_str_equal (((const MopFormatOption *)option)->name, name);
}

static gboolean
format_has_option (const MopFormat *format, const char *name)
{
  for (const MopFormatOption *option = format->options; option && option->name; option++)
    if (option_has_name (option, name))
      return TRUE;
  return FALSE;
}

static gboolean
collect_options (MopFormatParser *self, const MopFormat *format, GHashTable *values, GError **error)
{
  const GPtrArray *options = CLASS_OF (self)->options;

  for (guint i = 0; i < options->len; i++)
    {
      const MopFormatOption *option = options->pdata[i];
      const Setting *setting = &self->settings[i];

      if (option->is_flag ? !setting->flag : !setting->string)
        continue;
      if (!format_has_option (format, option->name))
        {
          g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "'%s' does not apply to %s models",
                       option->name, format->title);
          return FALSE;
        }
      g_hash_table_insert (values, (gpointer)option->name,
                           option->is_flag ? "true" : setting->string);
    }
  return TRUE;
}

static MopGraph *
mop_format_parser_parse (MopParser *parser, MopModelFile *file, GError **error)
{
  MopFormatParser *self = (MopFormatParser *)parser;
  g_autoptr (GHashTable) options = g_hash_table_new (g_str_hash, g_str_equal);
  const MopFormat *format = CLASS_OF (self)->format;
  MopRequest request = make_request (self);

  if (!format)
    format =
        self->framework ? find_framework (self->framework, error) : mop_format_detect (file, error);
  if (!format || !collect_options (self, format, options, error))
    return NULL;
  request.options = options;
  return mop_format_convert (format, file, &request, error);
}

static void
mop_format_parser_init (MopFormatParser *self)
{
}

static const MopElementInfo base_info = {
  .start = mop_format_parser_start,
  MOP_PROPS (MOP_PROP_STRING (MopFormatParser, input, NULL,
                              "The places that become inputs or constants: \"a[1,3]{f32},b->0\""),
             MOP_PROP_STRING (MopFormatParser, input_shape, NULL,
                              "The shapes of the inputs, in order: \"[1,3,?,1..9],[2]\""),
             MOP_PROP_STRING (MopFormatParser, output, NULL,
                              "The places that become outputs, in order; the rest is dropped"),
             MOP_PROP_STRING (MopFormatParser, freeze, NULL,
                              "Inputs that become constants: \"a->False,b->[1 2]\""),
             MOP_PROP_INT (MopFormatParser, batch, 0, G_MAXINT32, 0,
                           "The size of each input's batch axis; 0 leaves it alone"),
             MOP_PROP_STRING (MopFormatParser, layout, NULL,
                              "The inputs' layouts, whose N is the axis that `batch` sets")),
};

static void
mop_format_parser_class_init (MopFormatParserClass *klass)
{
  mop_element_class_install (klass, &base_info);
  klass->parent_class.parse = mop_format_parser_parse;
}

/* The options of one format or, for NULL, of all. */
static GPtrArray *
list_options (const MopFormat *only)
{
  GPtrArray *options = g_ptr_array_new ();

  for (const MopFormat *const *format = mop_format_list (); *format; format++)
    for (const MopFormatOption *option = (*format)->options; option && option->name; option++)
      if ((!only || only == *format)
          && !g_ptr_array_find_with_equal_func (options, option->name, option_has_name, NULL))
        g_ptr_array_add (options, (gpointer)option);
  return options;
}

/* What this allocates lasts as long as the class, which is for ever. */
static void
parser_class_init (gpointer element_class, gpointer format)
{
  MopFormatParserClass *klass = element_class;
  MopElementInfo info = { "parse", "Read a model of any format, which its contents tell" };
  MopPropInfo *props;

  klass->format = format;
  klass->options = list_options (format);
  info.props = klass->props = props = g_new0 (MopPropInfo, klass->options->len + 2);
  for (guint i = 0; i < klass->options->len; i++)
    {
      const MopFormatOption *option = klass->options->pdata[i];

      *props++ =
          (MopPropInfo){ option->name, offsetof (MopFormatParser, settings) + i * sizeof (Setting),
                         option->is_flag ? MOP_PROP_KIND_BOOL : MOP_PROP_KIND_STRING,
                         option->blurb };
    }

  if (format)
    {
      info.name = g_strconcat (klass->format->name, "parse", NULL);
      info.description = klass->format->blurb;
    }
  else
    *props = (MopPropInfo)MOP_PROP_STRING (
        MopFormatParser, framework, NULL, "The format, such as onnx, whatever the file looks like");
  mop_element_class_install (klass, &info);
}

static GType
register_parser (gsize *type, const char *type_name, const MopFormat *format)
{
  if (g_once_init_enter (type))
    {
      g_autoptr (GPtrArray) options = list_options (format);
      const GTypeInfo info = {
        .class_size = sizeof (MopFormatParserClass),
        .class_init = parser_class_init,
        .class_data = format,
        .instance_size = sizeof (MopFormatParser) + options->len * sizeof (Setting),
      };

      g_once_init_leave (type, g_type_register_static (mop_format_parser_get_type (), type_name,
                                                       &info, G_TYPE_FLAG_FINAL));
    }
  return *type;
}

#define DEFINE_PARSER(prefix, type_name, format)                                                   \
  GType prefix##_get_type (void);                                                                  \
  GType prefix##_get_type (void)                                                                   \
  {                                                                                                \
    static gsize type;                                                                             \
    return register_parser (&type, type_name, format);                                             \
  }
#define DEFINE_FORMAT_PARSER(name)                                                                 \
  DEFINE_PARSER (mop_##name##_parser, "MopParser-" #name, mop_format_find (#name))

DEFINE_PARSER (mop_any_parser, "MopAnyParser", NULL)
MOP_FORMATS (DEFINE_FORMAT_PARSER)
