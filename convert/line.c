#include "convert/line.h"

#include "convert/transform.h"
#include "core/files/location.h"
#include "core/files/suffix.h"
#include "core/pipeline/gfile.h"
#include "core/pipeline/launch.h"
#include "core/pipeline/registry.h"

/* Checks */

static gboolean
check_refused (MopArguments *arguments, GError **error)
{
  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    if (flag->role == MOP_FLAG_REFUSED && mop_argument (arguments, flag->name))
      return mop_misuse (error, "%s%s is not supported: %s", flag->name[1] ? "--" : "-", flag->name,
                         flag->help);
  return TRUE;
}

static gboolean
check_conflicts (MopArguments *arguments, GError **error)
{
  static const char *const conflicts[][2] = {
    { "input_model", "saved_model_dir" },
    { "input_model", "input_meta_graph" },
    { "saved_model_dir", "input_meta_graph" },
    { "output_model", "output_dir" },
    { "batch", "input_shape" },
    { "scale", "scale_values" },
    { "mean_file", "mean_values" },
    { "layout", "source_layout" },
    { "layout", "target_layout" },
    { "use_new_frontend", "use_legacy_frontend" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (conflicts); i++)
    if (mop_argument (arguments, conflicts[i][0]) && mop_argument (arguments, conflicts[i][1]))
      return mop_misuse (error, "--%s and --%s cannot be used together", conflicts[i][0],
                         conflicts[i][1]);
  return TRUE;
}

/* What the properties behind these flags would take, but the flags do not. */
static gboolean
check_values (MopArguments *arguments, gboolean onnx, GError **error)
{
  const char *batch = mop_argument (arguments, "batch");
  const char *scale = mop_argument (arguments, "scale");
  const char *name = mop_argument (arguments, "model_name");

  if (batch && !g_ascii_string_to_signed (batch, 10, 1, G_MAXINT, NULL, NULL))
    return mop_misuse (error, "--batch takes a positive whole number, not '%s'", batch);
  if (scale && strpbrk (scale, "[("))
    return mop_misuse (error, "--scale takes one number; give a list to --scale_values");
  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    if (flag->role == (onnx ? MOP_FLAG_BACK : MOP_FLAG_ONNX_SINK)
        && mop_argument (arguments, flag->name))
      return mop_misuse (error, "--%s %s --output_model NAME.onnx", flag->name,
                         onnx ? "cannot be used with" : "needs");
  if (name && strchr (name, '/'))
    return mop_misuse (error, "--model_name cannot hold a '/'; give a folder to --output_dir");
  return TRUE;
}

/* Files */

static const char *
find_model (MopArguments *arguments)
{
  static const char *const flags[] = { "input_model", "saved_model_dir", "input_meta_graph",
                                       "input_symbol", "input_proto" };

  for (gsize i = 0; i < G_N_ELEMENTS (flags); i++)
    if (mop_argument (arguments, flags[i]))
      return mop_argument (arguments, flags[i]);
  return NULL;
}

/* A location that has no path is left for the element to take or refuse. */
static char *
find_path (const char *location)
{
  char *path = mop_location_to_path (location, NULL);

  return path ? path : g_strdup (location);
}

/* NULL for a folder's, or that of a file that stands for its folder. Those may hold a model whose
 * parts have names of their own. */
static char *
choose_name (MopArguments *arguments)
{
  g_autofree char *model = find_path (find_model (arguments));
  g_autofree char *name = g_path_get_basename (model);
  char *suffix = strrchr (name, '.');

  if (mop_argument (arguments, "model_name"))
    return g_strdup (mop_argument (arguments, "model_name"));
  if (mop_argument (arguments, "saved_model_dir"))
    return g_strdup ("saved_model");
  if (g_str_equal (model, "-"))
    return g_strdup ("model");
  if (g_file_test (model, G_FILE_TEST_IS_DIR) || mop_has_suffix (name, ".json")
      || mop_has_suffix (name, ".safetensors"))
    return NULL;
  if (name[0] == '.')
    return g_strdup ("model");
  if (suffix)
    *suffix = '\0';
  return g_steal_pointer (&name);
}

static gboolean
writes_onnx (MopArguments *arguments)
{
  const char *model = mop_argument (arguments, "output_model");

  return model && mop_has_suffix (model, ".onnx");
}

static char *
choose_location (MopArguments *arguments)
{
  const char *model = mop_argument (arguments, "output_model");
  const char *given = model ? model : mop_argument (arguments, "output_dir");
  g_autofree char *path = find_path (given ? given : ""), *place = mop_escape_placeholders (path);

  if (writes_onnx (arguments))
    return g_steal_pointer (&place);
  if (model && !g_str_has_suffix (path, "/") && !g_file_test (path, G_FILE_TEST_IS_DIR))
    return g_strconcat (place, mop_has_suffix (path, ".xml") ? "" : ".xml", NULL);

  g_autofree char *name = choose_name (arguments);
  g_autofree char *stem = name ? mop_escape_placeholders (name) : g_strdup ("{name}");
  g_autofree char *file = g_strconcat (stem, ".xml", NULL);
  return g_build_filename (place, file, NULL);
}

/* Elements */

static void
append_property (GString *line, const char *property, const char *value)
{
  g_autofree char *quoted = value ? mop_launch_quote (value) : NULL;

  if (quoted)
    g_string_append_printf (line, " %s=%s", property, quoted);
}

static gboolean
has_role (MopArguments *arguments, MopFlagRole role)
{
  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    if (flag->role == role && mop_argument (arguments, flag->name))
      return TRUE;
  return FALSE;
}

/* Each value is tried on a spare element, so that an error can name the flag and not a column of
 * a line that the user never saw. */
static gboolean
append_flag (GString *line, const char *kind, const MopFlag *flag, const char *value,
             GError **error)
{
  g_autoptr (MopElement) element = mop_element_make (kind, error);
  g_autofree char *property = mop_flag_get_property (flag);

  if (!element)
    return FALSE;
  if (!g_object_class_find_property (G_OBJECT_GET_CLASS (element), property))
    return mop_misuse (error, "--%s is not supported by %s", flag->name, kind);
  if (!mop_element_set_from_string (element, property, value, error))
    {
      g_prefix_error (error, "--%s: ", flag->name);
      return FALSE;
    }
  append_property (line, property, value);
  return TRUE;
}

static gboolean
append_flags (GString *line, const char *kind, MopArguments *arguments, MopFlagRole role,
              GError **error)
{
  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    {
      const char *value = flag->role == role ? mop_argument (arguments, flag->name) : NULL;

      if (value && !append_flag (line, kind, flag, value, error))
        return FALSE;
    }
  return TRUE;
}

/* A plug-in's format has no flags of its own. */
static gboolean
append_format_options (GString *line, const char *kind, const char *list, GError **error)
{
  g_auto (GStrv) options = g_strsplit (list ? list : "", ",", -1);

  for (char **option = options; *option; option++)
    {
      g_auto (GStrv) halves = g_strsplit (*option, "=", 2);
      const MopFlag flag = { "format_options", .property = halves[0] };

      if (g_strv_length (halves) < 2)
        return mop_misuse (error, "--format_options takes NAME=VALUE, not '%s'", *option);
      if (!append_flag (line, kind, &flag, halves[1], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
append_element (GString *line, const char *kind, MopArguments *arguments, MopFlagRole role,
                GError **error)
{
  g_string_append_printf (line, " ! %s", kind);
  return append_flags (line, kind, arguments, role, error);
}

static gboolean
append_parser (GString *line, MopArguments *arguments, GError **error)
{
  const char *framework = mop_argument (arguments, "framework");
  const char *config = mop_argument (arguments, "transformations_config");
  g_autofree char *kind = g_strconcat (framework ? framework : "", "parse", NULL);

  if (mop_element_find_kind (kind) == G_TYPE_INVALID)
    return mop_misuse (error,
                       "--framework %s is not supported; leave it out, or export the model to ONNX",
                       framework);
  if (!append_element (line, kind, arguments, MOP_FLAG_PARSE, error)
      || !append_format_options (line, kind, mop_argument (arguments, "format_options"), error))
    return FALSE;

  /* This graph starts by decoding image files, and `mo` cut that away unasked. */
  if (config && g_str_has_suffix (config, "automl_efficientdet.json")
      && !mop_argument (arguments, "input"))
    append_property (line, "input", "image_arrays");

  /* The layouts say which axis is the batch. At most one of the two is given. */
  if (mop_argument (arguments, "batch"))
    {
      append_property (line, "layout", mop_argument (arguments, "layout"));
      append_property (line, "layout", mop_argument (arguments, "source_layout"));
    }
  return TRUE;
}

static gboolean
append_compression (GString *line, MopArguments *arguments, GError **error)
{
  static const char *const halves[] = { "FP16", "half", NULL };
  static const char *const singles[] = { "FP32", "float", NULL };
  static const char *const of_integers[] = { "group_size", "symmetric", NULL };
  const char *data_type = mop_argument (arguments, "data_type");
  const char *weights = mop_argument (arguments, "compress_weights");
  gboolean half = mop_argument (arguments, "compress_to_fp16")
                  || (data_type && g_strv_contains (halves, data_type));

  if (data_type && !g_strv_contains (halves, data_type) && !g_strv_contains (singles, data_type))
    return mop_misuse (error, "--data_type takes FP16, half, FP32 or float, not '%s'", data_type);
  if (half && g_strcmp0 (weights, "bf16") == 0)
    return mop_misuse (error, "weights cannot be both f16 and --compress_weights bf16");
  for (const char *const *flag = of_integers; *flag; flag++)
    if (mop_argument (arguments, *flag) && !(weights && g_str_has_prefix (weights, "int")))
      return mop_misuse (error, "--%s needs --compress_weights int4 or int8", *flag);
  if (mop_argument (arguments, "compress_exclude") && !weights && !half)
    return mop_misuse (error, "--compress_exclude needs --compress_weights or --compress_to_fp16");

  if (weights
      && !(append_element (line, "compress", arguments, MOP_FLAG_COMPRESS, error)
           && append_flags (line, "compress", arguments, MOP_FLAG_EACH_COMPRESS, error)))
    return FALSE;
  /* After int8 or int4, this takes the weights that those leave. */
  if (!half || g_strcmp0 (weights, "f16") == 0)
    return TRUE;
  g_string_append (line, " ! compress type=f16");
  return append_flags (line, "compress", arguments, MOP_FLAG_EACH_COMPRESS, error);
}

static gboolean
append_transforms (GString *line, MopArguments *arguments, GError **error)
{
  const char *transforms = mop_argument (arguments, "transform");

  if (mop_argument (arguments, "transformations_config")
      && !append_element (line, "detector", arguments, MOP_FLAG_DETECTOR, error))
    return FALSE;
  if (has_role (arguments, MOP_FLAG_PREPROCESS)
      && !append_element (line, "preprocess", arguments, MOP_FLAG_PREPROCESS, error))
    return FALSE;
  if (!append_element (line, "middle", arguments, MOP_FLAG_MIDDLE, error))
    return FALSE;
  /* An ONNX model's static sizes cannot be changed later. */
  if (writes_onnx (arguments) && !mop_argument (arguments, "static_shape"))
    append_property (line, "static-shape", "true");
  if (mop_argument (arguments, "disable_fusing"))
    append_property (line, "disable", "fold-output-scale,fold-input-scale");
  if (mop_argument (arguments, "stateful"))
    g_string_append (line, " ! stateful");
  if (transforms && !mop_append_transform_list (line, transforms, error))
    {
      g_prefix_error (error, "--transform: ");
      return FALSE;
    }
  if (!append_element (line, writes_onnx (arguments) ? "onnxback" : "back", arguments,
                       MOP_FLAG_BACK, error)
      || !append_compression (line, arguments, error))
    return FALSE;
  return !(mop_argument (arguments, "verify") || has_role (arguments, MOP_FLAG_VERIFY))
         || append_element (line, "verify", arguments, MOP_FLAG_VERIFY, error);
}

static gboolean
append_sink (GString *line, MopArguments *arguments, GError **error)
{
  g_autofree char *location = choose_location (arguments);

  if (!append_element (line, writes_onnx (arguments) ? "onnxsink" : "irsink", arguments,
                       MOP_FLAG_ONNX_SINK, error))
    return FALSE;
  append_property (line, "location", location);
  append_property (line, "model-name", mop_argument (arguments, "model_name"));
  return TRUE;
}

char *
mop_spell_line (MopArguments *arguments, gboolean in_memory, GError **error)
{
  g_autoptr (GString) line = g_string_new (in_memory ? "appsrc" : "filesrc");

  if (!check_refused (arguments, error) || !check_conflicts (arguments, error)
      || !check_values (arguments, writes_onnx (arguments), error))
    return NULL;
  if (!find_model (arguments))
    {
      mop_misuse (error, "give a model, as in 'mop-convert net.onnx'; --help lists the flags");
      return NULL;
    }

  append_property (line, in_memory ? "file-name" : "location", find_model (arguments));
  if (!append_parser (line, arguments, error) || !append_transforms (line, arguments, error)
      || !append_sink (line, arguments, error))
    return NULL;
  return g_string_free (g_steal_pointer (&line), FALSE);
}
