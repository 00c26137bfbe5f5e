/* libFuzzer's targets, of which $MOP_FUZZ_TARGET names one. Nothing here writes a file. */
#include "convert/line.h"
#include "frontend/common/format.h"
#include "mop/unstable.h"
#include "tests/fuzz/bundle.h"

#include <stdint.h>

/* Output past this size fails as on a full disk, so that a large constant does not end the run. */
#define MAX_OUTPUT_SIZE (4 << 20)

#define IR_SINK "irsink name=out threads=1"
#define REST_OF_LINE "! middle ! back verify-each=true ! " IR_SINK

/* What the values of flags are tried on. */
#define SMALL_NET                                                                                  \
  "net.prototxt\n"                                                                                 \
  "input: 'x' input_shape { dim: 1 dim: 3 dim: 4 dim: 4 } input: 'y' input_shape { dim: 1 dim: 3 " \
  "}"                                                                                              \
  "layer { name: 'a' type: 'ReLU' bottom: 'x' top: 'a' }"                                          \
  "layer { name: 'b' type: 'Softmax' bottom: 'y' top: 'b' }"                                       \
  "layer { name: 'c' type: 'Scale' bottom: 'a' bottom: 'b' top: 'c' scale_param { axis: 0 } }"

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

static MopModelFile *
unbundle (const char *data, gsize size)
{
  MopModelFile *model = NULL;
  const char *end = data + size;

  for (BundledFile file; bundle_next (&data, end, &file);)
    {
      g_autofree char *name = g_strndup (file.name, file.body - file.name - 1);
      g_autoptr (GBytes) bytes = g_bytes_new (file.body, file.end - file.body);

      if (!model)
        model = mop_model_file_new_for_bytes (name, bytes);
      else if (*name && !strstr (name, "..") && !g_path_is_absolute (name))
        mop_model_file_add_sibling (model, name, bytes);
    }
  return model;
}

/* Any refusal will do, but for one that blames Mop itself. */
static void
convert (const char *elements, const char *data, gsize size)
{
  static char scratch[2][MAX_OUTPUT_SIZE];
  g_autoptr (MopModelFile) model = unbundle (data, size);
  g_autofree char *line = g_strconcat ("appsrc name=in ! ", elements, NULL);
  g_autoptr (MopPipeline) pipeline = model ? mop_parse_launch (line, NULL) : NULL;
  g_autoptr (GOutputStream) graph =
      g_memory_output_stream_new (scratch[0], MAX_OUTPUT_SIZE, NULL, NULL);
  g_autoptr (GOutputStream) weights =
      g_memory_output_stream_new (scratch[1], MAX_OUTPUT_SIZE, NULL, NULL);
  g_autoptr (GError) error = NULL;

  if (!pipeline)
    return;

  MopAppSrc *source = MOP_APP_SRC (mop_pipeline_get_by_name (pipeline, "in"));
  MopElement *sink = mop_pipeline_get_by_name (pipeline, "out");

  if (g_str_has_suffix (elements, IR_SINK))
    g_object_set (sink, "xml-stream", graph, "bin-stream", weights, NULL);
  else
    g_object_set (sink, "stream", graph, NULL);
  mop_app_src_push_file (source, model);
  mop_app_src_end_of_stream (source);
  if (!mop_pipeline_run (pipeline, &error)
      && g_error_matches (error, MOP_ERROR, MOP_ERROR_INTERNAL))
    g_error ("%s", error->message);
}

static void
fuzz_format (const char *name, const char *data, gsize size)
{
  g_autofree char *elements = g_strconcat (name, "parse " REST_OF_LINE, NULL);

  convert (elements, data, size);
}

/* A folder without a tokenizer would be refused before it reached the passes. */
static void
fuzz_folder (const char *name, const char *data, gsize size)
{
  const char *mark = BUNDLE_MARK "tokenizer.json\n";

  convert (memmem (data, size, mark, strlen (mark))
               ? "huggingfaceparse " REST_OF_LINE
               : "huggingfaceparse no-tokenizer=true " REST_OF_LINE,
           data, size);
}

static void
fuzz_detection (const char *name, const char *data, gsize size)
{
  convert ("parse ! middle ! back ! compress type=int8 min-elements=1 ! " IR_SINK, data, size);
  convert ("parse ! middle ! onnxback verify-each=true ! onnxsink name=out threads=1", data, size);
}

/* The line is only built: running it could write anywhere. */
static void
fuzz_launch (const char *name, const char *data, gsize size)
{
  g_autofree char *line = g_strndup (data, size);
  g_auto (GStrv) words = g_strsplit (line, " ", -1);
  g_autoptr (MopPipeline) whole = mop_parse_launch (line, NULL);
  g_autoptr (MopPipeline) split = mop_parse_launchv ((const char *const *)words, NULL);
}

static void
append_properties (GString *line, MopArguments *arguments, MopFlagRole role)
{
  /* The parser's other flags may name files. */
  static const char *const cuts[] = { "input", "input-shape", "output", "batch", "freeze", NULL };

  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    if (flag->role == role && mop_argument (arguments, flag->name))
      {
        g_autofree char *property = g_strdup (flag->property ? flag->property : flag->name);
        g_autofree char *value = mop_launch_quote (mop_argument (arguments, flag->name));

        g_strdelimit (property, "_", '-');
        if (role != MOP_FLAG_PARSE || g_strv_contains (cuts, property))
          g_string_append_printf (line, " %s=%s", property, value);
      }
}

/* One argument on each line. */
static void
fuzz_flags (const char *name, const char *data, gsize size)
{
  g_autofree char *text = g_strndup (data, size);
  g_auto (GStrv) words = g_strsplit (text, "\n", -1);
  g_autoptr (MopArguments) arguments = mop_arguments_parse (words, NULL);
  g_autofree char *spelled = arguments ? mop_spell_line (arguments, FALSE, NULL) : NULL;
  g_autoptr (MopPipeline) built = spelled ? mop_parse_launch (spelled, NULL) : NULL;
  g_autoptr (GString) line = g_string_new ("parse");

  if (!built)
    return;
  append_properties (line, arguments, MOP_FLAG_PARSE);
  append_properties (g_string_append (line, " ! preprocess"), arguments, MOP_FLAG_PREPROCESS);
  convert (g_string_append (line, " " REST_OF_LINE)->str, SMALL_NET, strlen (SMALL_NET));
}

static struct
{
  const char *name;
  void (*run) (const char *name, const char *data, gsize size);
} target, others[] = { { "huggingface", fuzz_folder },
                       { "detect", fuzz_detection },
                       { "launch", fuzz_launch },
                       { "flags", fuzz_flags } };

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  target.name = g_getenv ("MOP_FUZZ_TARGET");
  if (target.name && mop_format_find (target.name))
    target.run = fuzz_format;
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    if (g_strcmp0 (target.name, others[i].name) == 0)
      target.run = others[i].run;
  if (!target.run)
    {
      g_printerr ("MOP_FUZZ_TARGET must be a format's name, detect, launch or flags\n");
      exit (2);
    }
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  return 0;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  target.run (target.name, (const char *)data, size);
  return 0;
}
