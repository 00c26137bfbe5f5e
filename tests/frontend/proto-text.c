/* Protobuf's text format, read by the schema of ONNX's attributes. */
#include <math.h>

#include "frontend/common/proto/text.h"
#include "frontend/onnx/onnx.pb-c.h"

static const MopProtoSpanType spans[] = {
  { &mop__onnx__tensor__descriptor, "floats", PROTOBUF_C_TYPE_FLOAT },
  { NULL },
};

static MopProto *
parse (const char *text, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new (text, strlen (text));
  g_autoptr (MopStorage) storage = mop_storage_new_for_bytes ("text", bytes);
  g_autoptr (MopStorage) binary =
      mop_proto_from_text (storage, &mop__onnx__attribute__descriptor, spans, error);

  return binary ? mop_proto_new (binary) : NULL;
}

static const Mop__Onnx__Attribute *
unpack (MopProto *proto)
{
  return mop_proto_unpack (proto, &mop__onnx__attribute__descriptor, mop_proto_get_span (proto));
}

static void
test_values (void)
{
  g_autoptr (MopProto) proto =
      parse ("name: 'a\\n\\101\\x42\\'' \"\\u00e9\\ud83d\\ude00\" # name: 'b'\n"
             "integers: [0x10, 010, - 3]; integers: -9223372036854775808, integers: []\n"
             "reals: [1e-2f, .5, -inf] unknown { [some.extension] < a: [{}, {b: C}] > }\n"
             "tensor: < floats: 1.5 floats: [2, 3] is_external: True >",
             NULL);
  const Mop__Onnx__Attribute *found = unpack (proto);
  const gint64 integers[] = { 16, 8, -3, G_MININT64 };
  const gfloat reals[] = { 0.01F, 0.5F, -INFINITY }, floats[] = { 1.5F, 2, 3 };
  g_autoptr (MopTensor) tensor =
      mop_proto_get_listed_tensor (proto, found->tensor->floats, found->tensor->n_floats,
                                   PROTOBUF_C_WIRE_TYPE_32BIT, MOP_F32, MOP_INTS (3), NULL);

  g_assert_cmpstr (found->name, ==, "a\nAB'é😀");
  g_assert_cmpmem (found->integers, found->n_integers * sizeof (gint64), integers, sizeof integers);
  g_assert_cmpmem (found->reals, found->n_reals * sizeof (gfloat), reals, sizeof reals);
  g_assert_cmpmem (mop_tensor_get_data (tensor, NULL), sizeof floats, floats, sizeof floats);
  g_assert_true (found->tensor->is_external);
}

/* Escapes of every length straddle the edges of the lexer's window. */
static void
test_long_string (void)
{
  g_autoptr (GString) text = g_string_new ("text: '"), wanted = g_string_new (NULL);
  g_autoptr (MopProto) proto = NULL;

  for (guint i = 0; i < 50000; i++)
    {
      g_string_append (text, "\\101b\\U00000063\\t");
      g_string_append (wanted, "Abc\t");
    }
  proto = parse (g_string_append_c (text, '\'')->str, NULL);
  g_assert_true (g_str_equal (unpack (proto)->text, wanted->str));
}

static void
test_faults (void)
{
  static const char *const cases[][2] = {
    { "name: a", "line 1, column 7: expected a quoted string for 'name', found 'a'" },
    { "\r\n\r\n  name: 'a\n'", "line 3, column 9: this string has no closing quote" },
    { "name: '\\400'", "line 1, column 7: this string has an invalid escape" },
    { "name: '' name: ''", "line 1, column 10: 'name' is given twice" },
    { "kind: 2147483648", "*expected an integer in range for 'kind'*" },
    { "integer: 1.5", "*expected an integer in range for 'integer', found '1.5'" },
    { "real: 1,5", "line 1, column 9: expected a field, found '5'" },
    { "reals: [1 2]", "*expected ',' or ']' for 'reals', found '2'" },
    { "tensor {\n>", "line 2, column 1: *the '}' that closes 'tensor' of line 1, found '>'" },
    { "other: }", "*expected a value for 'other', found '}'" },
    { "\xef\xbb\xbf\xe2\x80\x9c", "line 1, column 1: unexpected byte 0xe2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (parse (cases[i][0], &error));
      if (!g_pattern_match_simple (cases[i][1], error->message))
        g_test_fail_printf ("%s: %s", cases[i][0], error->message);
    }
}

static void
test_nesting_is_bounded (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < 100000; i++)
    g_string_append (text, "a {");
  g_assert_null (parse (text->str, &error));
  g_assert_error (error, MOP_ERROR, MOP_ERROR_LIMIT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/proto-text/values", test_values);
  g_test_add_func ("/proto-text/long-string", test_long_string);
  g_test_add_func ("/proto-text/faults", test_faults);
  g_test_add_func ("/proto-text/nesting-is-bounded", test_nesting_is_bounded);
  return g_test_run ();
}
