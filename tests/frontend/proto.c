#include "frontend/common/proto/proto.h"
#include "frontend/onnx/onnx.pb-c.h"

#define OPEN(bytes) open_bytes (bytes, sizeof (bytes) - 1)

static MopProto *
open_bytes (const void *data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (MopStorage) storage = mop_storage_new_for_bytes ("test", bytes);

  return mop_proto_new (storage);
}

static const Mop__Onnx__Tensor *
unpack_tensor (MopProto *proto)
{
  return mop_proto_unpack (proto, &mop__onnx__tensor__descriptor, mop_proto_get_span (proto));
}

static void
assert_fails (MopProto *proto, MopError code, const char *cause)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (mop_proto_check (proto, &error));
  g_assert_error (error, MOP_ERROR, (gint)code);
  g_assert_nonnull (strstr (error->message, cause));
}

static void
test_payloads_stay_in_the_file (void)
{
  /* A name, an unknown field, and raw bytes that look like a Span of their own. */
  g_autoptr (MopProto) proto = OPEN ("\x42\x01w\xf8\x07\x05\x4a\x04\x08\x7f\x10\x7f");
  const Mop__Onnx__Tensor *tensor = unpack_tensor (proto);

  g_assert_cmpstr (tensor->name, ==, "w");
  g_assert_cmpuint (tensor->base.n_unknown_fields, ==, 0);
  g_assert_cmpuint (tensor->raw->offset, ==, 8);
  g_assert_cmpuint (tensor->raw->size, ==, 4);
}

static void
test_numbers_packed_or_not (void)
{
  /* 1 and 2 with a tag each, a name, then 3 and 4 packed. */
  g_autoptr (MopProto) proto = OPEN ("\x25\0\0\x80\x3f\x25\0\0\0\x40\x42\x01w"
                                     "\x22\x08\0\0\x40\x40\0\0\x80\x40");
  const Mop__Onnx__Tensor *message = unpack_tensor (proto);
  const float expected[] = { 1, 2, 3, 4 };
  g_autoptr (GError) error = NULL;
  g_autoptr (MopTensor) tensor = NULL;

  g_assert_cmpuint (message->n_floats, ==, 2);
  tensor = mop_proto_get_listed_tensor (proto, message->floats, 2, PROTOBUF_C_WIRE_TYPE_32BIT,
                                        MOP_F32, MOP_INTS (2, 2), &error);
  g_assert_no_error (error);
  g_assert_cmpmem (mop_tensor_get_data (tensor, NULL), sizeof expected, expected, sizeof expected);

  g_assert_null (mop_proto_get_listed_tensor (proto, message->floats, 2, PROTOBUF_C_WIRE_TYPE_32BIT,
                                              MOP_F32, MOP_INTS (1 << 30), &error));
  g_assert_error (error, MOP_ERROR, MOP_ERROR_INVALID);
}

static void
test_fields_across_windows (void)
{
  g_autoptr (GString) data = g_string_new (NULL);
  g_autoptr (MopProto) proto = NULL;
  const Mop__Onnx__Tensor *tensor;

  for (guint i = 0; i < 50000; i++)
    g_string_append (data, "\x08\x81\x01");
  proto = open_bytes (data->str, data->len);
  tensor = unpack_tensor (proto);
  g_assert_cmpuint (tensor->n_dims, ==, 50000);
  g_assert_true (mop_ints_all_are ((MopInts){ tensor->dims, tensor->n_dims }, 129));
}

static void
test_damage (void)
{
  static const struct
  {
    const char *bytes, *cause;
  } cases[] = {
    { "\x42\x05w", "cut short" },
    { "\x08\x80", "cut short" },
    { "\x42\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "cut short" },
    { "\x6a\x02\x0a\x09\x42\x01w", "past the end of its message (at byte 4)" },
    { "\x08\x01\x0b", "no field has this tag (at byte 2)" },
    { "\x40\x01", "a field of a Tensor is of the wrong type" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MopProto) proto = open_bytes (cases[i].bytes, strlen (cases[i].bytes));

      g_assert_null (unpack_tensor (proto));
      assert_fails (proto, MOP_ERROR_INVALID, cases[i].cause);
    }
}

static void
test_depth (void)
{
  g_autoptr (GString) data = g_string_new (NULL);
  g_autoptr (MopProto) proto = NULL;

  /* An optional of an optional of an optional... */
  for (guint i = 0; i < 4000; i++)
    {
      const char header[] = { i % 2 ? 0x4a : 0x0a, (char)(data->len | 0x80),
                              (char)(data->len >> 7) };

      g_string_prepend_len (data, header, sizeof header);
    }
  proto = open_bytes (data->str, data->len);
  g_assert_null (
      mop_proto_unpack (proto, &mop__onnx__type__descriptor, mop_proto_get_span (proto)));
  assert_fails (proto, MOP_ERROR_LIMIT, "nested");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/proto/payloads-stay-in-the-file", test_payloads_stay_in_the_file);
  g_test_add_func ("/proto/numbers-packed-or-not", test_numbers_packed_or_not);
  g_test_add_func ("/proto/fields-across-windows", test_fields_across_windows);
  g_test_add_func ("/proto/damage", test_damage);
  g_test_add_func ("/proto/depth", test_depth);
  return g_test_run ();
}
