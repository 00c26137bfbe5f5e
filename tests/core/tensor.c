/* Lazy tensors, against a model that computes every element the obvious way. */
#include "core/tensor/tensor.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* A tensor, and the elements that it must give. */
typedef struct
{
  MopTensor *tensor;
  guint64 *expected;
} Twin;

static guint64
mask (MopDType dtype)
{
  return G_MAXUINT64 >> (64 - mop_dtype_bits (dtype));
}

static Twin
twin_new (MopTensor *tensor)
{
  g_assert_nonnull (tensor);
  return (Twin){ tensor, g_new0 (guint64, tensor->count + 1) };
}

static void
twin_clear (Twin *self)
{
  mop_tensor_unref (self->tensor);
  g_free (self->expected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Twin, twin_clear)

static MopTensor *
stored_new (MopDType dtype, MopInts shape, gconstpointer data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (MopStorage) storage = mop_storage_new_for_bytes ("test", bytes);

  return mop_tensor_new_stored (dtype, shape, storage, 0, size, NULL);
}

static Twin
random_source (GRand *rand, MopDType dtype, MopInts shape)
{
  gint64 count;
  gsize size = mop_dtype_size (dtype);

  g_assert_true (mop_tensor_check_shape (dtype, shape, &count, NULL));
  g_autofree guint8 *data = g_malloc (count * size + 1);
  Twin self = { .expected = g_new (guint64, count + 1) };
  guint64 state = g_rand_int (rand);

  for (gint64 i = 0; i < count; i++)
    {
      state = state * 6364136223846793005u + 1442695040888963407u;
      self.expected[i] = (state ^ state >> 32) & mask (dtype);
      memcpy (data + i * size, &self.expected[i], size);
    }
  self.tensor = g_rand_int_range (rand, 0, 4) ? stored_new (dtype, shape, data, count * size)
                                              : mop_tensor_new (dtype, shape, data);
  return self;
}

static gint64
stride_of (MopInts shape, guint axis)
{
  gint64 stride = 1;

  for (guint i = axis + 1; i < shape.n; i++)
    stride *= shape.at[i];
  return stride;
}

static Twin
restride (const Twin *x, MopTensor *tensor, gint64 offset, const gint64 *strides)
{
  Twin self = twin_new (tensor);

  for (gint64 i = 0; i < tensor->count; i++)
    {
      gint64 at = offset, rest = i;

      for (guint axis = tensor->shape.n; axis-- > 0; rest /= tensor->shape.at[axis])
        at += rest % tensor->shape.at[axis] * strides[axis];
      self.expected[i] = x->expected[at];
    }
  return self;
}

static Twin
transposed (const Twin *x, MopInts order)
{
  gint64 strides[MOP_MAX_RANK];

  for (guint i = 0; i < order.n; i++)
    strides[i] = stride_of (x->tensor->shape, order.at[i]);
  return restride (x, mop_tensor_transpose (x->tensor, order), 0, strides);
}

static Twin
broadcast (const Twin *x, MopInts shape)
{
  MopInts own = x->tensor->shape;
  gint64 strides[MOP_MAX_RANK] = { 0 };

  for (guint i = 0; i < own.n; i++)
    strides[shape.n - own.n + i] = own.at[i] == 1 ? 0 : stride_of (own, i);
  return restride (x, mop_tensor_broadcast (x->tensor, shape), 0, strides);
}

static Twin
random_transpose (GRand *rand, const Twin *x)
{
  gint64 order[MOP_MAX_RANK] = { 0 };

  for (int i = 0; i < (int)x->tensor->shape.n; i++)
    {
      int j = g_rand_int_range (rand, 0, i + 1);

      order[i] = order[j];
      order[j] = i;
    }
  return transposed (x, (MopInts){ order, x->tensor->shape.n });
}

static Twin
random_slice (GRand *rand, const Twin *x)
{
  MopInts shape = x->tensor->shape;
  guint axis = g_rand_int_range (rand, 0, (int)shape.n);
  gint64 strides[MOP_MAX_RANK], step = g_rand_boolean (rand) ? 1 : g_rand_int_range (rand, 1, 4);
  gint64 start = g_rand_int_range (rand, 0, (int)shape.at[axis] / 3 + 1);
  gint64 count = (shape.at[axis] - 1 - start) / step + 1;

  if (g_rand_boolean (rand))
    {
      start += (count - 1) * step;
      step = -step;
    }
  for (guint i = 0; i < shape.n; i++)
    strides[i] = stride_of (shape, i) * (i == axis ? step : 1);
  return restride (x, mop_tensor_slice (x->tensor, axis, start, step, count),
                   start * stride_of (shape, axis), strides);
}

static Twin
random_reshape (GRand *rand, const Twin *x)
{
  gint64 dims[] = { 1, 1, 1, 1, 1 }, rest = x->tensor->count;
  int rank = g_rand_int_range (rand, 1, 6);

  for (gint64 factor = 2; rest > 1; factor++)
    for (; rest % factor == 0; rest /= factor)
      dims[g_rand_int_range (rand, 0, rank)] *= factor;

  Twin self = twin_new (mop_tensor_reshape (x->tensor, (MopInts){ dims, rank }));
  memcpy (self.expected, x->expected, x->tensor->count * sizeof (guint64));
  return self;
}

static Twin
random_broadcast (GRand *rand, const Twin *x)
{
  MopInts shape = x->tensor->shape;
  gint64 dims[MOP_MAX_RANK] = { 2 };

  for (guint i = 0; i < shape.n; i++)
    dims[i + 1] = shape.at[i] == 1 ? g_rand_int_range (rand, 1, 3) : shape.at[i];
  return broadcast (x, (MopInts){ dims, shape.n + 1 });
}

static Twin
random_concat (GRand *rand, const Twin *x)
{
  MopInts shape = x->tensor->shape;
  guint axis = g_rand_int_range (rand, 0, (int)shape.n);
  gint64 dims[MOP_MAX_RANK];

  memcpy (dims, shape.at, shape.n * sizeof *dims);
  dims[axis] = g_rand_int_range (rand, 0, 3);

  g_auto (Twin) y = random_source (rand, x->tensor->dtype, (MopInts){ dims, shape.n });
  const Twin *parts[] = { &y, x, &y };
  Twin self =
      twin_new (mop_tensor_concat ((MopTensor *[]){ y.tensor, x->tensor, y.tensor }, 3, axis));

  for (gint64 row = 0, at = 0; at < self.tensor->count; row++)
    for (guint i = 0; i < 3; i++)
      {
        gint64 width = parts[i]->tensor->shape.at[axis] * stride_of (shape, axis);

        memcpy (self.expected + at, parts[i]->expected + row * width, width * sizeof (guint64));
        at += width;
      }
  return self;
}

static const MopDType dtypes[] = { MOP_U8, MOP_U16, MOP_U32, MOP_U64 };

#define SUBTRACT(Type)                                                                             \
  static void subtract_##Type (gsize n, gconstpointer const *in, gpointer out)                     \
  {                                                                                                \
    for (gsize i = 0; i < n; i++)                                                                  \
      ((Type *)out)[i] = ((const Type *)in[0])[i] - ((const Type *)in[1])[i];                      \
  }
SUBTRACT (guint8)
SUBTRACT (guint16)
SUBTRACT (guint32)
SUBTRACT (guint64)

static Twin
random_map (GRand *rand, const Twin *x)
{
  static const MopMapFunc funcs[] = {
    [1] = subtract_guint8, [2] = subtract_guint16, [4] = subtract_guint32, [8] = subtract_guint64
  };
  MopInts shape = x->tensor->shape;
  MopDType dtype = x->tensor->dtype;
  gint64 dims[MOP_MAX_RANK];

  for (guint i = 0; i < shape.n; i++)
    dims[i] = g_rand_boolean (rand) ? shape.at[i] : 1;

  g_auto (Twin) y = random_source (rand, dtype, (MopInts){ dims, shape.n });
  g_auto (Twin) wide = broadcast (&y, shape);
  gboolean swap = g_rand_boolean (rand);
  MopTensor *operands[] = { swap ? y.tensor : x->tensor, swap ? x->tensor : y.tensor };
  Twin self = twin_new (mop_tensor_map (funcs[mop_dtype_size (dtype)], operands, 2, shape));

  for (gint64 i = 0; i < self.tensor->count; i++)
    self.expected[i] = (x->expected[i] - wide.expected[i]) * (swap ? -1 : 1) & mask (dtype);
  return self;
}

static Twin
random_cast (GRand *rand, const Twin *x)
{
  Twin self = twin_new (mop_tensor_cast (x->tensor, dtypes[g_rand_int_range (rand, 0, 4)]));

  for (gint64 i = 0; i < self.tensor->count; i++)
    self.expected[i] = x->expected[i] & mask (self.tensor->dtype);
  return self;
}

static void
check_run (const Twin *x, gint64 first, gint64 count)
{
  gsize size = mop_dtype_size (x->tensor->dtype);
  g_autofree guint8 *got = g_malloc (count * size);

  g_assert_true (mop_tensor_read (x->tensor, first, count, got, NULL));
  for (gint64 i = 0; i < count; i++)
    if (memcmp (got + i * size, &x->expected[first + i], size) != 0)
      g_error ("element %" G_GINT64_FORMAT " is wrong", first + i);
}

static void
check (GRand *rand, const Twin *x)
{
  int count = (int)x->tensor->count;

  check_run (x, 0, count);
  for (int i = 0; i < 3; i++)
    {
      int first = g_rand_int_range (rand, 0, count);

      check_run (x, first, g_rand_int_range (rand, 0, count - first + 1));
    }
}

static void
check_expression (guint32 seed, int max_count)
{
  static Twin (*const steps[]) (
      GRand *, const Twin *) = { random_transpose, random_transpose, random_slice, random_reshape,
                                 random_broadcast, random_concat,    random_map,   random_cast };
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  gint64 dims[4];
  int rank = g_rand_int_range (rand, 1, 5), room = max_count;

  for (int i = 0; i < rank; i++)
    {
      int most = 1 << (g_bit_storage (room) / (rank - i));

      dims[i] = g_rand_int_range (rand, most / 4 + 1, most + 1);
      room = MAX (room / (int)dims[i], 1);
    }

  g_auto (Twin) x = random_source (rand, dtypes[seed % 4], (MopInts){ dims, rank });
  for (int i = 0; i < 6 && x.tensor->count < 4 * (gint64)max_count; i++)
    {
      Twin next = steps[g_rand_int_range (rand, 0, G_N_ELEMENTS (steps))](rand, &x);

      twin_clear (&x);
      x = next;
      check (rand, &x);
    }
}

static void
test_small_expressions (void)
{
  for (guint32 seed = 0; seed < 2000; seed++)
    check_expression (seed, 4 << seed % 9);
}

static void
test_large_expressions (void)
{
  for (guint32 seed = 0; seed < (g_test_thorough () ? 400 : 16); seed++)
    check_expression (seed, 200000);
}

static void
test_weight_layouts (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (dtypes); i++)
    {
      g_auto (Twin) matrix = random_source (rand, dtypes[i], MOP_INTS (131, 5003));
      g_auto (Twin) filter = random_source (rand, dtypes[i], MOP_INTS (3, 3, 130, 257));
      g_auto (Twin) by_column = transposed (&matrix, MOP_INTS (1, 0));
      g_auto (Twin) oihw = transposed (&filter, MOP_INTS (3, 2, 0, 1));

      check (rand, &by_column);
      check (rand, &oihw);
    }
}

static void
test_views_cancel (void)
{
  static const float zeros[120];
  g_autoptr (MopTensor) x = stored_new (MOP_F32, MOP_INTS (4, 5, 6), zeros, sizeof zeros);
  g_autoptr (MopTensor) turned = mop_tensor_transpose (x, MOP_INTS (2, 0, 1));
  g_autoptr (MopTensor) flat = mop_tensor_reshape (turned, MOP_INTS (6, 20));
  g_autoptr (MopTensor) back = mop_tensor_transpose (flat, MOP_INTS (1, 0));
  g_autoptr (MopTensor) same = mop_tensor_reshape (back, x->shape);
  g_autoptr (MopTensor) unordered = mop_tensor_unordered (flat);

  g_assert_true (same == x);
  g_assert_true (unordered == x);
}

static gboolean
count_up (gpointer n_reads, gint64 first, gint64 count, gpointer out, GError **error)
{
  ++*(guint *)n_reads;
  for (gint64 i = 0; i < count; i++)
    ((guint32 *)out)[i] = first + i;
  return TRUE;
}

/* Arithmetic keeps the two views apart, and the outer one must not ask the inner for scraps. */
static void
test_view_of_scattered (void)
{
  enum
  {
    SIDE = 2048,
    N_ROWS = 100,
  };
  guint n_reads = 0;
  g_autoptr (MopTensor) x =
      mop_tensor_new_computed (MOP_U32, MOP_INTS (SIDE, SIDE), count_up, &n_reads, NULL);
  g_autoptr (MopTensor) one = mop_tensor_new (MOP_U32, MOP_NO_INTS, &(guint32){ 1 });
  g_autoptr (MopTensor) turned = mop_tensor_transpose (x, MOP_INTS (1, 0));
  g_autoptr (MopTensor) less =
      mop_tensor_map (subtract_guint32, (MopTensor *[]){ turned, one }, 2, x->shape);
  g_autoptr (MopTensor) back = mop_tensor_transpose (less, MOP_INTS (1, 0));
  g_autoptr (MopTensor) half = mop_tensor_slice (less, 1, 0, 1, SIDE / 2);
  g_autofree guint32 *got = g_new (guint32, N_ROWS * SIDE);

  g_assert_true (mop_tensor_read (back, SIDE, N_ROWS * SIDE, got, NULL));
  for (guint i = 0; i < N_ROWS * SIDE; i++)
    g_assert_cmpuint (got[i], ==, SIDE + i - 1);
  g_assert_true (mop_tensor_read (half, 1, N_ROWS * SIDE, got, NULL));
  for (guint i = 1; i <= N_ROWS * SIDE; i++)
    g_assert_cmpuint (got[i - 1], ==, i % (SIDE / 2) * SIDE + i / (SIDE / 2) - 1);
  g_assert_cmpuint (n_reads, <, N_ROWS * SIDE / 4);
}

static void
test_long_chain (void)
{
  guint32 ones[100], got[100];

  for (guint i = 0; i < 100; i++)
    ones[i] = 1;

  g_autoptr (MopTensor) one = stored_new (MOP_U32, MOP_INTS (100), ones, sizeof ones);
  g_autoptr (MopTensor) x = mop_tensor_ref (one);
  for (guint i = 0; i < 100000; i++)
    {
      g_autoptr (MopTensor) old = x;

      x = mop_tensor_map (subtract_guint32, (MopTensor *[]){ old, one }, 2, one->shape);
    }
  g_assert_true (mop_tensor_read (x, 0, 100, got, NULL));
  g_assert_cmpint ((gint32)got[99], ==, 1 - 100000);
}

static void
test_too_costly (void)
{
  g_autoptr (MopTensor) one = mop_tensor_new (MOP_U8, MOP_NO_INTS, "\1");
  MopTensor *x = mop_tensor_broadcast (one, MOP_INTS (1 << 30));
  guint doublings = 0;

  for (; x; doublings++)
    {
      g_autoptr (MopTensor) old = x;

      x = mop_tensor_map (subtract_guint8, (MopTensor *[]){ old, old }, 2, old->shape);
    }
  g_assert_cmpuint (doublings, <, 10);
}

static void
test_packing (void)
{
  static const guint8 bytes[] = { 0x21, 0xf8, 0x43, 0x65, 0xa7 };
  g_autoptr (MopTensor) nibbles = stored_new (MOP_I4, MOP_INTS (3, 3), bytes, 5);
  g_autoptr (MopTensor) turned = mop_tensor_transpose (nibbles, MOP_INTS (1, 0));
  g_autoptr (MopTensor) bits = stored_new (MOP_U1, MOP_INTS (11), bytes, 2);
  g_autoptr (MopTensor) truths = stored_new (MOP_BOOLEAN, MOP_INTS (3), "\0\1\7", 3);
  guint8 got[16];

  g_assert_true (mop_tensor_read (nibbles, 1, 4, got, NULL));
  g_assert_cmpmem (got, 4, ((gint8[]){ 2, -8, -1, 3 }), 4);
  g_assert_true (mop_tensor_read_packed (nibbles, 0, 9, got, NULL));
  g_assert_cmpmem (got, 5, "\x21\xf8\x43\x65\x07", 5);
  g_assert_true (mop_tensor_read_packed (turned, 0, 9, got, NULL));
  g_assert_cmpmem (got, 5, "\xf1\x25\x63\x48\x07", 5);
  g_assert_true (mop_tensor_read (bits, 2, 7, got, NULL));
  g_assert_cmpmem (got, 7, "\1\0\0\0\0\1\1", 7);
  g_assert_true (mop_tensor_read_packed (bits, 0, 11, got, NULL));
  g_assert_cmpmem (got, 2, "\x21\xe0", 2);
  g_assert_cmpmem (mop_tensor_get_data (truths, NULL), 3, "\0\1\1", 3);
}

static void
test_bad_sources (void)
{
  g_assert_null (stored_new (MOP_F32, MOP_INTS (2), "1234", 4));
  g_assert_null (stored_new (MOP_F32, MOP_INTS (-1, -1), "1234", 4));
  g_assert_null (stored_new (MOP_F32, MOP_INTS (1ll << 31, 1ll << 31), "", 0));
}

static void
test_file_shrinks (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp (NULL, &path, NULL);

  g_assert_cmpint (ftruncate (fd, 400), ==, 0);
  g_autoptr (MopStorage) storage = mop_storage_open (path, NULL);
  g_autoptr (MopTensor) x = mop_tensor_new_stored (MOP_F32, MOP_INTS (100), storage, 0, 400, NULL);
  g_assert_null (mop_tensor_new_stored (MOP_F32, MOP_INTS (100), storage, 1, 400, NULL));
  g_assert_cmpint (ftruncate (fd, 399), ==, 0);

  g_assert_null (mop_tensor_get_data (x, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT);
  g_assert_nonnull (strstr (error->message, path));
  g_close (fd, NULL);
  g_unlink (path);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tensor/small-expressions", test_small_expressions);
  g_test_add_func ("/tensor/large-expressions", test_large_expressions);
  g_test_add_func ("/tensor/weight-layouts", test_weight_layouts);
  g_test_add_func ("/tensor/views-cancel", test_views_cancel);
  g_test_add_func ("/tensor/view-of-scattered", test_view_of_scattered);
  g_test_add_func ("/tensor/long-chain", test_long_chain);
  g_test_add_func ("/tensor/too-costly", test_too_costly);
  g_test_add_func ("/tensor/packing", test_packing);
  g_test_add_func ("/tensor/bad-sources", test_bad_sources);
  g_test_add_func ("/tensor/file-shrinks", test_file_shrinks);
  return g_test_run ();
}
