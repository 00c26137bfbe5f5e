/* Weights whose blocks the .bin shares with the source. Few test machines have Btrfs or XFS, so
 * this program's own ioctl() stands in for them, under the same rules. */
#include "core/tensor/crc.h"
#include "serializer/ir.h"
#include "tests/support/graphs.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BLOCK 4096
#define SIZE ((gint64)1 << 20)
#define FILE_SIZE (4 * SIZE)

static guint64 n_shared, most_shared; /* bytes */

int
ioctl (int fd, unsigned long request, ...)
{
  va_list arguments;

  va_start (arguments, request);
  const struct file_clone_range *range = va_arg (arguments, gpointer);
  va_end (arguments);

  errno = EINVAL;
  if (request != FICLONERANGE || n_shared >= most_shared
      || (range->src_offset | range->src_length | range->dest_offset) % BLOCK != 0)
    return -1;

  gssize size = (gssize)range->src_length;
  g_autofree char *blocks = g_malloc (size);

  if (pread ((int)range->src_fd, blocks, size, (off_t)range->src_offset) != size)
    return -1;
  g_assert_cmpint (pwrite (fd, blocks, size, (off_t)range->dest_offset), ==, size);
  n_shared += size;
  return 0;
}

typedef struct
{
  char *folder, *source, *xml, *bin;
  guint8 *bytes;
  MopStorage *storage;
  MopGraph *graph;
} Fixture;

static void
set_up (Fixture *self, gconstpointer unused)
{
  self->folder = g_dir_make_tmp (NULL, NULL);
  self->source = g_build_filename (self->folder, "source", NULL);
  self->xml = g_build_filename (self->folder, "net.xml", NULL);
  self->bin = mop_ir_get_bin_path (self->xml);
  self->bytes = g_malloc (FILE_SIZE);
  for (guint i = 0; i < FILE_SIZE; i++)
    self->bytes[i] = i * i >> 7 ^ i >> 13;
  g_assert_true (g_file_set_contents_full (self->source, (char *)self->bytes, FILE_SIZE,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  self->storage = mop_storage_open (self->source, NULL);
  self->graph = mop_graph_new ("net");
  n_shared = 0;
  most_shared = G_MAXUINT64;
}

static void
tear_down (Fixture *self, gconstpointer unused)
{
  char *paths[] = { self->source, self->xml, self->bin, self->folder };

  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_remove (paths[i]);
      g_free (paths[i]);
    }
  g_object_unref (self->graph);
  mop_storage_unref (self->storage);
  g_free (self->bytes);
}

static void
add_weights (Fixture *self, MopStorage *storage, MopDType dtype, guint64 offset, gint64 size)
{
  g_autoptr (MopBuilder) b = mop_builder_new (self->graph);
  g_autofree char *name = g_strdup_printf ("y%" G_GUINT64_FORMAT, offset);
  MopTensor *tensor = mop_tensor_new_stored (dtype, MOP_INTS (size * 8 / mop_dtype_bits (dtype)),
                                             storage, offset, size, NULL);

  mop_result (b, mop_const_take (b, tensor), MOP_STRINGS (name), NULL);
  g_assert_true (mop_builder_finish (b, NULL));
}

static GBytes *
save (Fixture *self)
{
  g_autoptr (GFile) bin = g_file_new_for_path (self->bin);

  n_shared = 0;
  g_assert_true (mop_ir_save (self->graph, self->xml, &(MopWork){ 2 }, NULL));
  return g_file_load_bytes (bin, NULL, NULL, NULL);
}

static void
test_same_bytes (Fixture *self, gconstpointer unused)
{
  g_autoptr (MopStorage) range = mop_storage_new_range (self->storage, "", 1000, 3 * SIZE, NULL);

  add_weights (self, self->storage, MOP_U8, 1, 3);
  add_weights (self, range, MOP_F32, 4, SIZE);
  add_weights (self, self->storage, MOP_U4, SIZE + 1005, SIZE + 1);
  add_weights (self, self->storage, MOP_F16, 3 * SIZE, SIZE);

  g_autoptr (GBytes) shared = save (self);
  const guint8 *bin = g_bytes_get_data (shared, NULL);

  /* The u4 tensor ends within a group of eight elements, which is not taken for stored bytes. */
  g_assert_cmpuint (n_shared, ==, 2 * SIZE - BLOCK);
  g_assert_cmpuint (g_bytes_get_size (shared), ==, 3 * SIZE + BLOCK);
  g_assert_cmpmem (bin + 1004, SIZE, self->bytes + 1004, SIZE);
  g_assert_cmpmem (bin + 2 * SIZE + BLOCK, SIZE, self->bytes + 3 * SIZE, SIZE);

  for (most_shared = 0; most_shared < 2; most_shared++)
    {
      g_autoptr (GBytes) copied = save (self);

      g_assert_cmpuint (n_shared, ==, most_shared * (SIZE - BLOCK));
      g_assert_true (g_bytes_equal (copied, shared));
    }
}

static void
test_not_lined_up (Fixture *self, gconstpointer unused)
{
  add_weights (self, self->storage, MOP_BOOLEAN, 0, SIZE);
  add_weights (self, self->storage, MOP_F32, SIZE + 2, SIZE);
  /* The gap before this one would be too large a share of it. */
  add_weights (self, self->storage, MOP_F32, 3 * SIZE + 4000, SIZE / 2);

  g_autoptr (GBytes) bin = save (self);
  g_assert_cmpuint (n_shared, ==, 0);
  g_assert_cmpuint (g_bytes_get_size (bin), ==, 2 * SIZE + SIZE / 2);
}

static void
test_checksum (Fixture *self, gconstpointer is_damaged)
{
  const MopCrc *crc = mop_crc_get (FALSE);
  guint32 sum = mop_crc_of_zeros (crc, SIZE) ^ mop_crc_share (crc, self->bytes, SIZE, 0);
  g_autoptr (MopStorage) member = mop_storage_new_range (self->storage, "member", 0, SIZE, NULL);

  mop_storage_expect (member, &(MopChecksum){ MOP_CHECKSUM_CRC32, sum + (is_damaged != NULL) });
  add_weights (self, member, MOP_F32, 0, SIZE);
  g_assert_cmpint (mop_ir_save (self->graph, self->xml, &(MopWork){ 0 }, NULL), ==, !is_damaged);
  g_assert_cmpuint (n_shared, ==, SIZE);
}

static void
test_cut_short (Fixture *self, gconstpointer unused)
{
  g_autoptr (GError) error = NULL;

  add_weights (self, self->storage, MOP_F32, 0, SIZE);
  g_assert_cmpint (truncate (self->source, SIZE / 2), ==, 0);
  g_assert_false (mop_ir_save (self->graph, self->xml, &(MopWork){ 0 }, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/sharing/same-bytes", Fixture, NULL, set_up, test_same_bytes, tear_down);
  g_test_add ("/sharing/not-lined-up", Fixture, NULL, set_up, test_not_lined_up, tear_down);
  g_test_add ("/sharing/checksum", Fixture, NULL, set_up, test_checksum, tear_down);
  g_test_add ("/sharing/damaged", Fixture, "yes", set_up, test_checksum, tear_down);
  g_test_add ("/sharing/cut-short", Fixture, NULL, set_up, test_cut_short, tear_down);
  return g_test_run ();
}
