/* A .params file: a list of arrays, then a list of their names. */
#include "frontend/common/pages.h"
#include "frontend/mxnet/reader.h"

/* An array starts with one of these or, before them, with its rank. */
#define MAGIC_WIDE_SIZES 0xf993fac8
#define MAGIC_STORAGE_KINDS 0xf993fac9
#define MAGIC_NUMPY_SHAPES 0xf993faca

#define MAX_NAME_SIZE 65536

/* Each kind has as many arrays of indices as its number. */
enum
{
  DENSE,
  ROW_SPARSE,
  CSR,
};

typedef struct
{
  MopPages file;
  guint64 offset;
} Cursor;

static void
cursor_clear (Cursor *self)
{
  mop_pages_clear (&self->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Cursor, cursor_clear)

typedef struct
{
  MopDType dtype;
  gint rank; /* -1 for an array that was never filled */
  gint64 sizes[MOP_MAX_RANK];
} Header;

static void G_GNUC_PRINTF (3, 4) fail_at (Cursor *self, guint64 offset, const char *format, ...)
{
  g_autofree char *cause = NULL;
  va_list args;

  va_start (args, format);
  cause = g_strdup_vprintf (format, args);
  va_end (args);
  if (!self->file.error)
    self->file.error = g_error_new (MOP_ERROR, MOP_ERROR_INVALID,
                                    "%s (at byte %" G_GUINT64_FORMAT ")", cause, offset);
}

static gboolean
has_room (Cursor *self, guint64 size, const char *what)
{
  if (size > self->file.size - self->offset)
    fail_at (self, self->offset, "the file is cut short or damaged: it ends within %s", what);
  return !self->file.error;
}

/* A little-endian number of @size bytes. */
static guint64
take (Cursor *self, guint size, const char *what)
{
  if (!has_room (self, size, what))
    return 0;
  self->offset += size;
  return mop_pages_get_number (&self->file, self->offset - size, size);
}

static void
take_sizes (Cursor *self, Header *header, gint32 rank, guint width)
{
  header->rank = -1;
  if (rank < -1 || rank > MOP_MAX_RANK)
    fail_at (self, self->offset - 4, "0x%x is neither an array's magic number nor its rank", rank);
  else
    header->rank = rank;
  for (gint i = 0; i < header->rank; i++)
    header->sizes[i] = (gint64)take (self, width, "a shape");
}

static void
take_shape (Cursor *self, Header *header)
{
  take_sizes (self, header, (gint32)take (self, 4, "a shape"), 8);
}

static void
take_dtype (Cursor *self, Header *header)
{
  gint32 number = (gint32)take (self, 4, "an element type");

  if (!mop_mxnet_dtype_from_number (number, &header->dtype))
    fail_at (self, self->offset - 4, "%d is not an element type", number);
}

static MopInts
shape_of (const Header *header)
{
  return (MopInts){ header->sizes, MAX (header->rank, 0) };
}

static MopTensor *
take_data (Cursor *self, const Header *header)
{
  g_autoptr (GError) error = NULL;
  guint64 size;
  gint64 count;

  if (!mop_tensor_check_shape (header->dtype, shape_of (header), &count, &error))
    {
      fail_at (self, self->offset, "%s", error->message);
      return NULL;
    }
  size = mop_packed_size (header->dtype, count);
  if (!has_room (self, size, "an array's elements"))
    return NULL;
  self->offset += size;
  return mop_tensor_new_stored (header->dtype, shape_of (header), self->file.storage,
                                self->offset - size, size, &self->file.error);
}

static MopTensor *
take_sparse (Cursor *self, const Header *dense, Header *stored, guint kind)
{
  g_autoptr (MopTensor) values = NULL, starts = NULL, indices = NULL;
  g_autoptr (GError) error = NULL;
  Header headers[CSR] = { 0 };
  MopTensor *tensor;

  for (guint i = 0; i < kind; i++)
    {
      take_dtype (self, &headers[i]);
      take_shape (self, &headers[i]);
    }
  stored->dtype = dense->dtype;
  /* MXNet may save a stale count of values, and goes by the number of indices. */
  stored->sizes[0] = headers[kind - 1].sizes[0];
  values = take_data (self, stored);
  if (kind == CSR)
    starts = take_data (self, &headers[0]);
  indices = take_data (self, &headers[kind - 1]);
  if (self->file.error)
    return NULL;

  tensor = mop_mxnet_new_sparse (shape_of (dense), values, starts, indices, &error);
  if (!tensor)
    fail_at (self, self->offset, "%s", error->message);
  return tensor;
}

/* NULL on failure, and for an array that was never filled. */
static MopTensor *
take_array (Cursor *self)
{
  guint32 magic = take (self, 4, "an array"), kind = DENSE;
  Header dense = { 0 }, stored = { 0 };

  if (magic == MAGIC_STORAGE_KINDS || magic == MAGIC_NUMPY_SHAPES)
    kind = take (self, 4, "an array");
  if (kind > CSR)
    fail_at (self, self->offset - 4, "%u is not a kind of storage", kind);
  else if (kind != DENSE)
    take_shape (self, &stored);

  if (magic >= MAGIC_WIDE_SIZES && magic <= MAGIC_NUMPY_SHAPES)
    take_shape (self, &dense);
  else
    take_sizes (self, &dense, (gint32)magic, 4);
  if (self->file.error || dense.rank < (magic == MAGIC_NUMPY_SHAPES ? 0 : 1))
    return NULL;

  take (self, 8, "the name of a device");
  take_dtype (self, &dense);
  return kind == DENSE ? take_data (self, &dense) : take_sparse (self, &dense, &stored, kind);
}

static char *
take_name (Cursor *self)
{
  guint64 size = take (self, 8, "a name");
  char *name;

  if (size > MAX_NAME_SIZE)
    fail_at (self, self->offset - 8, "a name has over %d bytes", MAX_NAME_SIZE);
  if (!has_room (self, size, "a name"))
    return NULL;
  name = g_malloc (size + 1);
  for (guint64 i = 0; i < size; i++)
    name[i] = (char)take (self, 1, "a name");
  name[size] = '\0';
  if (g_str_has_prefix (name, "arg:") || g_str_has_prefix (name, "aux:"))
    memmove (name, name + 4, size - 3);
  return name;
}

static void
unref_array (gpointer tensor)
{
  if (tensor)
    mop_tensor_unref (tensor);
}

GHashTable *
mop_mxnet_read_params (MopStorage *storage, GError **error)
{
  g_autoptr (GHashTable) params =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, unref_array);
  g_autoptr (GPtrArray) arrays = g_ptr_array_new_with_free_func (unref_array);
  g_auto (Cursor) self = { 0 };
  guint64 magic, n;

  mop_pages_init (&self.file, storage);
  magic = GUINT64_TO_LE (take (&self, 8, "its header"));
  if (memcmp (&magic, MOP_MXNET_PARAMS_MAGIC, sizeof magic) != 0)
    fail_at (&self, 0, "this is no .params file: it does not start with 0x112");
  take (&self, 8, "its header");
  n = take (&self, 8, "its header");
  for (guint64 i = 0; i < n && !self.file.error; i++)
    g_ptr_array_add (arrays, take_array (&self));

  if (take (&self, 8, "the list of names") != n)
    fail_at (&self, self.offset - 8, "not every array has a name");
  for (guint i = 0; i < arrays->len && !self.file.error; i++)
    {
      char *name = take_name (&self);

      if (name)
        g_hash_table_insert (params, name, g_steal_pointer (&arrays->pdata[i]));
    }
  return mop_pages_check (&self.file, error) ? g_steal_pointer (&params) : NULL;
}
