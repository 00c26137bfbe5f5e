/* The companion file is laid out and written as the IR's .bin is. */

#include "serializer/text/save.h"

#include "core/pipeline/model-file.h"
#include "serializer/ir/bin.h"
#include "serializer/text/writer.h"

typedef struct
{
  MopIrTarget target;
  guint64 size;
  const guint64 *offsets; /* of the tensors still to come */
} TextFile;

static gboolean
append_piece (gpointer user_data, const char *text, gsize size, GError **error)
{
  TextFile *file = user_data;

  file->size += size;
  return mop_ir_target_write (&file->target, file->size - size, text, size, error);
}

static guint64
next_offset (gpointer user_data, MopTensor *tensor)
{
  return *((TextFile *)user_data)->offsets++;
}

static gboolean
drop_piece (gpointer user_data, const char *text, gsize size, GError **error)
{
  return TRUE;
}

static guint64
list_tensor (gpointer tensors, MopTensor *tensor)
{
  g_ptr_array_add (tensors, tensor);
  return 0;
}

static gboolean
save_with_companion (MopGraph *graph, const char *path, TextFile *file, GPtrArray *tensors,
                     const MopWork *work, GError **error)
{
  g_autofree char *bin_path = g_strconcat (path, MOP_TEXT_WEIGHTS_SUFFIX, NULL);
  g_autofree char *bin_name = g_path_get_basename (bin_path);
  g_autoptr (MopOutput) companion = mop_output_new (bin_path, error);
  MopTextOutput output = { MOP_TEXT_WEIGHTS_FILE, append_piece, bin_name, next_offset, file };
  g_auto (MopIrBin) bin = { 0 };

  if (companion == NULL
      || !mop_ir_bin_init (&bin, (MopTensor **)tensors->pdata, tensors->len, work, error))
    return FALSE;
  file->offsets = bin.offsets;
  return mop_text_write (graph, &output, error)
         && mop_ir_bin_write (&bin, &(MopIrTarget){ companion, NULL, work->cancellable }, work,
                              NULL, NULL, error)
         && mop_graph_check_files (graph, error)
         && mop_output_commit ((MopOutput *[]){ companion, file->target.file }, 2, FALSE,
                               work->cancellable, error);
}

gboolean
mop_text_save (MopGraph *graph, const char *path, MopTextWeights weights, const MopWork *work,
               GError **error)
{
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();
  g_autoptr (MopOutput) text = mop_output_new (path, error);
  TextFile file = { { text, NULL, work->cancellable } };
  MopTextOutput rehearsal = { weights, drop_piece, "", list_tensor, tensors };

  if (text == NULL
      || (weights == MOP_TEXT_WEIGHTS_FILE && !mop_text_write (graph, &rehearsal, error)))
    return FALSE;
  if (tensors->len > 0)
    return save_with_companion (graph, path, &file, tensors, work, error);

  MopTextOutput output = { weights == MOP_TEXT_WEIGHTS_FILE ? MOP_TEXT_WEIGHTS_INLINE : weights,
                           append_piece, .user_data = &file };

  return mop_text_write (graph, &output, error)
         && mop_output_commit (&text, 1, FALSE, work->cancellable, error);
}
