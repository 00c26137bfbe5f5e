/* The text form, written and read. */

#include "frontend/text/from-text.h"
#include "frontend/text/parser.h"
#include "serializer/text/to-text.h"
#include "tests/support/graphs.h"

#include <math.h>

static char *
write_text (MopGraph *graph, MopTextWeights weights)
{
  g_autoptr (GError) error = NULL;
  char *text = mop_graph_to_text (graph, weights, &error);

  g_assert_no_error (error);
  g_assert_true (g_utf8_validate (text, -1, NULL));
  return text;
}

static MopGraph *
read_text (const char *text)
{
  g_autoptr (GError) error = NULL;
  MopGraph *graph = mop_graph_new_from_text (text, &error);

  g_assert_no_error (error);
  return graph;
}

static void
assert_rewritten_as (const char *text, const char *expected)
{
  g_autoptr (MopGraph) graph = read_text (text);
  g_autofree char *written = write_text (graph, MOP_TEXT_WEIGHTS_INLINE);

  g_assert_cmpstr (written, ==, expected);
}

/* This text is version 1 of the format: it must read the same in every later release. */
static const char stored[] =
    "mop-graph 1\n"
    "name \"a net\"\n"
    "metadata model_info/labels \"cat dog\"\n"
    "input input: f32[s1=?,2,1..8,4..] {layout=\"[N,C,H,W]\"}\n"
    "input \"f32\": boolean[s1=?] {names=[flag, \"x,y\"]}\n"
    "input _: i32[...]\n"
    "origin conv1 Conv\n"
    "w = f32[2,2,1,1] {0.1, -0, inf, 1e-30}\n"
    "%1: f32[?,2,1..8,4..] = Convolution(input, w, strides=[1, 1], pads_begin=[0, 0], "
    "pads_end=[0, 0], auto_pad=explicit, dilations=[1, 1])\n"
    "origin _ Split\n"
    "half: f32[?,1,1..8,4..], half%2: f32[?,1,1..8,4..] = Split(%1, i64 1, num_splits=2)\n"
    "origin \"_\" _\n"
    "%3: f32[?,1,1..8,4..] = Clamp(half%2, min=-0, max=0.1)\n"
    "origin _ _\n"
    "s: f32[?] = ReadValue(variable_id=state, variable_type=f32, variable_shape=[?])\n"
    "_: f32[?] = Assign(s, variable_id=state)\n"
    "y: f32[2] = If(boolean true, f32[2] 0.5, then_body={\n"
    "  name then\n"
    "  input a: f32[2]\n"
    "  output a\n"
    "}, else_body={\n"
    "  input %1: f32[2]\n"
    "  %2: f32[2] = Gather(%1, [1, 0], i64 0)\n"
    "  output %2\n"
    "})\n"
    "output y {names=[]}\n"
    "output %3 {names=[z], layout=NCHW}\n"
    "output u8[0,3] {}\n";

static void
test_stored (void)
{
  assert_rewritten_as (stored, stored);
}

static void
test_by_hand (void)
{
  assert_rewritten_as ("input x: f32[n, 2]  input s: f32\n"
                       "y: f32[?,?] = Add(Multiply(x, 0.5), f32 {1, 2,},)  # a comment\n"
                       "a, _ = Split(y, -1, num_splits=2)  output a  output Add(1, 2)",
                       "mop-graph 1\n"
                       "input x: f32[?,2]\n"
                       "input s: f32[]\n"
                       "%1: f32[?,2] = Multiply(x, f32 0.5)\n"
                       "y: f32[?,2] = Add(%1, f32[2] {1, 2})\n"
                       "a: f32[?,1], _: f32[?,1] = Split(y, i64 -1, num_splits=2)\n"
                       "%2: i64[] = Add(i64 1, i64 2)\n"
                       "output a\n"
                       "output %2\n");
}

static void
test_as_editors_save_it (void)
{
  g_autoptr (GString) text = g_string_new (stored);

  g_string_replace (text, "\n", " \t\r\n", 0);
  g_string_prepend (text, "\xef\xbb\xbf# caf\xe9\r\n\r\n");
  g_string_append (text, "# no line end");
  g_assert_true (mop_text_recognize (text->str, text->len));
  g_assert_false (mop_text_recognize ("name: \"LeNet\"", 13));
  assert_rewritten_as (text->str, stored);
}

static void
test_any_name (void)
{
  const char *names[] = {
    "_", "u8", "output", "a%1", "7", "名前 é", "\xff\xfe", "a\"\\\n\r\t\x01#"
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (MopGraph) graph = mop_graph_new (names[i]);
      g_autoptr (MopBuilder) b = mop_builder_new (graph);

      mop_graph_set_metadata (graph, names[i], names[i]);
      mop_builder_set_origin (b, names[i], "");

      MopValue *x = mop_parameter (b, MOP_F32, MOP_SCALAR_SHAPE, MOP_STRINGS (names[i]), NULL);
      MopValue *y = mop_relu (b, x);

      mop_set_name (b, x, names[i]);
      mop_set_name (b, y, names[i]);
      mop_result (b, y, MOP_STRINGS ("y", names[i]), names[i]);
      g_assert_true (mop_builder_finish (b, NULL));

      g_autofree char *text = write_text (graph, MOP_TEXT_WEIGHTS_INLINE);
      g_autoptr (MopGraph) copy = read_text (text);

      y = mop_test_output (copy, 0);
      g_assert_cmpstr (mop_graph_get_name (copy), ==, names[i]);
      g_assert_cmpstr (mop_graph_get_metadata (copy, names[i]), ==, names[i]);
      g_assert_cmpstr (y->name, ==, names[i]);
      g_assert_cmpstr (y->node->origin.name, ==, names[i]);
      g_assert_cmpstr (y->node->origin.op, ==, "");
      g_assert_cmpstr (mop_input (y->node, 0)->name, ==, names[i]);
      assert_rewritten_as (text, text);
    }
}

/* Random bits hold every kind of NaN, subnormals and the extremes of the integers. */
static void
test_any_bits (void)
{
  for (MopDType dtype = MOP_BOOLEAN; dtype <= MOP_U1; dtype++)
    {
      guint8 bytes[3000 * 8];
      guint bits = dtype == MOP_BOOLEAN ? 1 : MIN (mop_dtype_bits (dtype), 8);

      for (guint i = 0; i < sizeof bytes; i++)
        bytes[i] = g_test_rand_int_range (0, 1 << bits) - (dtype == MOP_I4 ? 8 : 0);

      g_autoptr (MopGraph) graph = mop_graph_new ("");
      g_autoptr (MopBuilder) b = mop_builder_new (graph);

      mop_result (b, mop_const_take (b, mop_tensor_new (dtype, MOP_INTS (30, 100), bytes)),
                  (MopStrings){ 0 }, NULL);
      g_assert_true (mop_builder_finish (b, NULL));

      g_autofree char *text = write_text (graph, MOP_TEXT_WEIGHTS_INLINE);
      g_autoptr (MopGraph) copy = read_text (text);
      MopTensor *tensor = mop_test_output (copy, 0)->tensor;
      gsize size = 3000 * mop_dtype_size (dtype);

      g_assert_cmpint (tensor->dtype, ==, dtype);
      g_assert_cmpmem (mop_tensor_get_data (tensor, NULL), size, bytes, size);
    }
}

static void
test_random (void)
{
  g_autoptr (MopGraph) graph = read_text ("output f32[100] random(1) output f32[100] 2");
  g_autofree char *text = write_text (graph, MOP_TEXT_WEIGHTS_RANDOM);

  g_assert_cmpstr (text, ==, "mop-graph 1\noutput f32[100] random(1)\noutput f32[100] 2\n");
  /* The first output of SplitMix64 for seed 0 is 0xe220a8397b1dcdaf. */
  assert_rewritten_as ("output u8 random(0, 0, 255)", "mop-graph 1\noutput u8 226\n");
}

static void
test_deep_calls (void)
{
  g_autoptr (GString) text = g_string_new ("input x: f32 output ");

  for (guint i = 0; i < 100000; i++)
    g_string_append (text, "Abs(");
  g_string_append_c (text, 'x');
  for (guint i = 0; i < 100000; i++)
    g_string_append_c (text, ')');

  g_autoptr (MopGraph) graph = read_text (text->str);

  mop_assert_counts (graph, "Abs=100000");
}

static void
test_deep_bodies (void)
{
  g_autoptr (GString) text = g_string_new ("output 1");
  g_autoptr (GError) error = NULL;

  for (guint depth = 0; depth <= MOP_MAX_NESTING; depth++)
    {
      g_autoptr (MopGraph) graph = read_text (text->str);

      g_string_prepend (text, "output If(boolean true, else_body={ output 2 }, then_body={ ");
      g_string_append (text, " })");
    }
  g_assert_null (mop_graph_new_from_text (text->str, &error));
  g_assert_error (error, MOP_ERROR, MOP_ERROR_LIMIT);
}

static void
test_errors (void)
{
  static const char *const rows[][2] = {
    { "mop-graph 2", "line 1, column 11: this is version 2 *" },
    { "name \"é\" oops", "line 1, column 10: expected a definition*, found 'oops'" },
    { "input x: f32\r\n  y = Rleu(x)", "line 2, column 7: there is no op named 'Rleu'" },
    { "# one\r# two\routput y", "line 3, column 8: *" },
    { "output x", "*column 8: 'x' is not defined*" },
    { "x = 1 x = 2", "*column 7: 'x' is defined twice" },
    { "x = 1 output If(boolean 1, then_body={ output x })", "*'x' is not defined*" },
    { "input x: f32[2] y: f32[3] = Abs(x)", "*column 17: the value is f32[2], not*" },
    { "a, b = Abs(1)", "*2 names are too many*" },
    { "f32 = 1", "*expected a name (in quotes*" },
    { "output Add(1, 0.5)", "line 1, column 8: Add: *" },
    { "output Add(1 2)", "*column 14: expected ',' or ')', found '2'" },
    { "output Abs(Abs(1", "*found the end of the text" },
    { "output Elu(0.5, beta=1)", "*column 17: Elu has no such attribute" },
    { "output Elu(0.5, alpha=1, alpha=2)", "*alpha is given twice" },
    { "output Elu(0.5, alpha=1e999)", "*expected a number, found '1e999'" },
    { "output Gelu(0.5, approximation_mode=erf)", "*is one of ERF, TANH" },
    { "output Const()", "*'value' is missing" },
    { "output f32[2,2] {1, 2, 3}", "*the shape has 4 elements and the list has 3" },
    { "output i8 128", "*expected an integer from -128 to 127*" },
    { "output u4 16", "*expected an unsigned integer of 4 bits*" },
    { "output f32[-1] 0", "line 1, column 8: *" },
    { "output f32[9999999999,9999999999] 0", "line 1, column 8: *" },
    { "output f32[99] stored(0, 396)", "*no 'weights' line*" },
    { "weights \"w.bin\"", "*only text that is read from a file*" },
    { "input x: f32[3..2]", "*expected an integer from 3 *" },
    { "input x: f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "*at most 16 axes" },
    { "name \"a\nb\"", "line 1, column 6: *no closing quote*" },
    { "name \"\\x00\"", "*the escapes are*" },
    { "output 1 }", "*found '}'" },
    { "output “x”", "*unexpected byte 0xe2 outside quotes" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (mop_graph_new_from_text (rows[i][0], &error));
      if (!g_pattern_match_simple (rows[i][1], error->message))
        g_test_fail_printf ("%s: %s", rows[i][0], error->message);
    }
}

static void
test_cut_short (void)
{
  for (gsize length = 1; length < strlen (stored); length++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *start = g_memdup2 (stored, length);
      g_autoptr (MopGraph) graph = mop_text_parse (start, length, NULL, NULL, &error);

      g_assert_true (graph ? mop_graph_verify (graph, NULL)
                           : g_str_has_prefix (error->message, "line "));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/stored", test_stored);
  g_test_add_func ("/text/by-hand", test_by_hand);
  g_test_add_func ("/text/as-editors-save-it", test_as_editors_save_it);
  g_test_add_func ("/text/any-name", test_any_name);
  g_test_add_func ("/text/any-bits", test_any_bits);
  g_test_add_func ("/text/random", test_random);
  g_test_add_func ("/text/deep-calls", test_deep_calls);
  g_test_add_func ("/text/deep-bodies", test_deep_bodies);
  g_test_add_func ("/text/errors", test_errors);
  g_test_add_func ("/text/cut-short", test_cut_short);
  return g_test_run ();
}
