#include "mop/unstable.h"

static MopPipeline *
parse (const char *line)
{
  g_autoptr (GError) error = NULL;
  MopPipeline *pipeline = mop_parse_launch (line, &error);

  g_assert_no_error (error);
  return pipeline;
}

static void
assert_location (MopPipeline *pipeline, const char *expected)
{
  g_autofree char *location = NULL;

  g_object_get (mop_pipeline_get_by_name (pipeline, "filesrc0"), "location", &location, NULL);
  g_assert_cmpstr (location, ==, expected);
}

static void
assert_links (const char *line, const char *expected)
{
  g_autoptr (MopPipeline) pipeline = parse (line);
  g_autoptr (GString) links = g_string_new (NULL);
  GPtrArray *elements = mop_pipeline_get_elements (pipeline);

  for (guint i = 0; i < elements->len; i++)
    {
      MopPad *sink = mop_element_get_pad (elements->pdata[i], "sink");
      MopPad *src = sink ? mop_pad_get_peer (sink) : NULL;

      if (src)
        g_string_append_printf (links, "%s.%s>%s ",
                                mop_element_get_name (mop_pad_get_element (src)),
                                mop_pad_get_name (src), mop_element_get_name (elements->pdata[i]));
    }
  g_assert_cmpstr (g_strchomp (links->str), ==, expected);
}

static void
test_links (void)
{
  assert_links ("appsrc!queue ! \\\n fakesink\r\n", "appsrc0.src>queue0 queue0.src>fakesink0");
  assert_links ("appsrc ! fakesink appsrc name=b ! fakesink",
                "appsrc0.src>fakesink0 b.src>fakesink1");
  assert_links ("appsrc ! tee name=t ! fakesink t.src_5 ! fakesink t. ! fakesink",
                "appsrc0.src>t t.src_0>fakesink0 t.src_5>fakesink1 t.src_1>fakesink2");
  assert_links ("appsrc ! late.sink fakesink name = late", "appsrc0.src>late");
  assert_links ("appsrc caps=graph/back ! graph/back ! appsink",
                "appsrc0.src>capsfilter0 capsfilter0.src>appsink0");
}

static void
test_quoting (void)
{
  static const char *const cases[][2] = {
    { "a\\ b", "a b" },
    { "'a \\ \"b\" !'", "a \\ \"b\" !" },
    { "\"a \\\"b\\\" \\\\ \\d\"", "a \"b\" \\ \\d" },
    { "a'b c'\"d\"", "ab cd" },
    { "a!b=c", "a!b=c" },
    { "''", "" },
    { "модель/{name}", "модель/{name}" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *line = g_strdup_printf ("filesrc location=%s ! fakesink", cases[i][0]);
      g_autoptr (MopPipeline) pipeline = parse (line);

      assert_location (pipeline, cases[i][1]);
    }
}

static void
test_values_survive (void)
{
  static const char *const values[] = { "",
                                        "it's",
                                        "a b ! c",
                                        "\\",
                                        "\"",
                                        "a\nb",
                                        "x=y",
                                        "\xff.onnx",
                                        "$HOME",
                                        "!",
                                        "$'",
                                        "\033'\\7\xc2\x9b"
                                        "7" };

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    {
      g_autofree char *quoted = mop_launch_quote (values[i]);
      g_autofree char *line = g_strdup_printf ("filesrc location=%s ! fakesink", quoted);
      g_autofree char *word = g_strconcat ("location=", values[i], NULL);
      g_autoptr (MopPipeline) from_line = parse (line);
      g_autoptr (MopPipeline) from_words =
          mop_parse_launchv ((const char *[]){ "filesrc", word, "! fakesink", NULL }, NULL);

      assert_location (from_line, values[i]);
      assert_location (from_words, values[i]);
    }
}

static void
test_faults (void)
{
  static const char *const cases[][2] = {
    { "", "column 1: an element is missing" },
    { "filesrc ! ", "column 11: an element is missing" },
    { "filesrc ! ! fakesink", "column 11: an element must come before this '!'" },
    { "filesrc location=é ! fakesnik", "column 22: *'fakesnik'; did you mean 'fakesink'?" },
    { "filesrc loaction=x",
      "column 9: filesrc has no property 'loaction'; did you mean 'location'?" },
    { "filesrc location=\"x", "column 18: this quote is never closed" },
    { "filesrc location= ! fakesink", "column 9: 'location' has no value" },
    { "filesrc location=my net.onnx", "column 21: 'net.onnx' is not an element; a path goes in*" },
    { "location=x", "column 1: 'location=x' must follow the element*" },
    { "queue threads=many", "column 7: 'threads' of queue takes a whole number from 0 to 256*" },
    { "appsrc caps=graph", "column 8: *one of model/file, graph/front, *, not 'graph'" },
    { "appsrc bytes=x", "column 8: *a GBytes from a program*" },
    { "queue name=q queue name=q", "column 14: two elements are named 'q'" },
    { "tee name=tee1 tee2. ! fakesink", "column 15: *named 'tee2'; did you mean 'tee1'?" },
    { "tee name=t t.", "column 12: 't.' is linked to nothing" },
    { "tee name=t t.sink ! fakesink", "column 12: t has no output pad 'sink'" },
    { "fakesink ! queue", "column 1: fakesink0 has no output to link" },
    { "queue ! appsrc", "column 9: appsrc0 has no input to link" },
    { "appsrc name=a ! fakesink a. ! fakesink", "column 31: *branch with a tee" },
    { "tee name=t ! queue ! t.", "column 22: *would close a loop" },
    { "appsrc ! graph/final", "column 10: 'graph/final' is neither an element*" },
    { "filesrc ! queue ! appsink",
      "column 19: cannot link queue0, which gives model/file, to appsink0, which takes graph; put "
      "'parse' between them" },
    { "t. ! graph/back appsrc caps=graph/front ! tee name=t",
      "column 6: *gives graph/front*takes graph/back; put 'middle ! back' between them" },
    { "appsrc caps=graph/back ! graph/front", "column 26: *which takes graph/front" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (mop_parse_launch (cases[i][0], &error));
      g_assert_error (error, MOP_ERROR, MOP_ERROR_USAGE);
      if (!g_pattern_match_simple (cases[i][1], error->message))
        g_assert_cmpstr (error->message, ==, cases[i][1]);
    }
}

static void
test_suggestions (void)
{
  static const char *const names[] = { "parse", "irsink", "input-shape", "tee", NULL };
  static const char *const cases[][2] = {
    { "prase", "; did you mean 'parse'?" },
    { "IRSink", "; did you mean 'irsink'?" },
    { "input_shap", "; did you mean 'input-shape'?" },
    { "inp", "; did you mean 'input-shape'?" },
    { "videoconvert", "" },
    { "", "" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *hint = mop_suggest (cases[i][0], names, -1);

      g_assert_cmpstr (hint, ==, cases[i][1]);
    }
}

static void
test_printable (void)
{
  g_autofree char *line = mop_printable ("é a\n\033[2J\xc2\x9b\xff");

  g_assert_cmpstr (line, ==, "é a\\n\\x1b[2J\\u009b\xef\xbf\xbd");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/launch/links", test_links);
  g_test_add_func ("/launch/quoting", test_quoting);
  g_test_add_func ("/launch/values-survive", test_values_survive);
  g_test_add_func ("/launch/faults", test_faults);
  g_test_add_func ("/launch/suggestions", test_suggestions);
  g_test_add_func ("/launch/printable", test_printable);
  return g_test_run ();
}
