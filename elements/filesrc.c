#include "core/pipeline/define.h"

#include <gio/gunixinputstream.h>
#include <unistd.h>

typedef struct
{
  MopSource parent;
  char *location;
} MopFileSrc;

static gboolean
mop_file_src_start (MopElement *element, GError **error)
{
  const char *location = ((MopFileSrc *)element)->location;

  mop_source_declare_input (MOP_SOURCE (element),
                            g_str_equal (location, "-") ? "/dev/stdin" : location);
  return TRUE;
}

static MopModelFile *
read_standard_input (GCancellable *cancellable, GError **error)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (STDIN_FILENO, FALSE);

  return mop_model_file_new_for_stream ("stdin", stream, cancellable, error);
}

static gboolean
mop_file_src_produce (MopFileSrc *self, GError **error)
{
  GCancellable *cancellable = mop_element_get_cancellable (MOP_ELEMENT (self));
  MopModelFile *file = g_str_equal (self->location, "-")
                           ? read_standard_input (cancellable, error)
                           : mop_model_file_new_for_path (self->location, cancellable, error);

  if (file)
    mop_source_push (MOP_SOURCE (self), G_OBJECT (file));
  return file != NULL;
}

MOP_DEFINE_SOURCE (MopFileSrc, mop_file_src, "filesrc", "Read a model from a file or a folder",
                   .start = mop_file_src_start,
                   MOP_PROPS (MOP_PROP_REQUIRED (MopFileSrc, location,
                                                 "The path, or - for the standard input")))
