/* Tells a model's format from its contents, and names the files that people mistake for models. */
#include "frontend/common/driver/detect.h"

#include "core/suffix.h"

typedef struct
{
  char bytes[MOP_PROBE_SIZE + 1];
  gsize size;
} Head;

typedef struct
{
  const char *start;
  const char *verdict;
} Impostor;

#define NEEDS_EXPORT "export a PyTorch model with torch.onnx.export(model, inputs, \"model.onnx\")"
#define KERAS_EXPORT                                                                               \
  "export it with keras.models.load_model(path).export(\"saved_model\") and convert that folder"
#define WEB_PAGE "this is a web page, not a model; download the file that it links to"
#define ARCHIVE "this is a compressed archive; unpack it first"

static const Impostor impostors[] = {
  { "version https://git-lfs",
    "this is a Git LFS pointer, not the model; fetch the real file with `git lfs pull`" },
  { "<!doctype html", WEB_PAGE },
  { "<html", WEB_PAGE },
  { "\x89HDF\r\n", "this is a Keras HDF5 file; " KERAS_EXPORT },
  { "GGUF", "this is a GGUF file, which holds weights but no graph" },
  { "\x1f\x8b", ARCHIVE },
  { "\xfd\x37zXZ", ARCHIVE },
  { "BZh", ARCHIVE },
  { "\x28\xb5\x2f\xfd", ARCHIVE },
  { "\x80\x02\x8a", "this is a PyTorch checkpoint; " NEEDS_EXPORT },
};

static gboolean
read_head (MopModelFile *file, Head *head, GError **error)
{
  MopStorage *storage = mop_model_file_get_storage (file);

  head->size = storage ? MIN (mop_storage_get_size (storage), MOP_PROBE_SIZE) : 0;
  head->bytes[head->size] = '\0';
  return head->size == 0 || mop_storage_read (storage, 0, head->size, head->bytes, error);
}

static gboolean
mentions (const Head *head, const char *text)
{
  return memmem (head->bytes, head->size, text, strlen (text)) != NULL;
}

static const char *
describe_zip (const Head *head)
{
  if (mentions (head, "data.pkl") || mentions (head, "/data/"))
    return "this is a PyTorch checkpoint; " NEEDS_EXPORT;
  if (mentions (head, "keras_version"))
    return "this is a .keras file; " KERAS_EXPORT;
  return "this is a zip archive; unpack it first";
}

/* What the file certainly is, if that is no model; otherwise NULL. */
static const char *
unmask (MopModelFile *file, const Head *head)
{
  const char *text = head->bytes + (g_str_has_prefix (head->bytes, "\xef\xbb\xbf") ? 3 : 0);

  if (mop_model_file_is_folder (file))
    return NULL;
  if (head->size == 0)
    return "the file is empty";
  if (g_str_has_prefix (head->bytes, "PK\x03\x04"))
    return describe_zip (head);
  if (head->size > 10 && memcmp (head->bytes + 4, "\0\0\0\0{\"", 6) == 0)
    return "this is a safetensors file, which holds weights but no graph; " NEEDS_EXPORT;

  text += strspn (text, " \t\r\n");
  for (guint i = 0; i < G_N_ELEMENTS (impostors); i++)
    if (g_ascii_strncasecmp (text, impostors[i].start, strlen (impostors[i].start)) == 0)
      return impostors[i].verdict;
  return NULL;
}

static gboolean
check_head (MopModelFile *file, Head *head, GError **error)
{
  const char *verdict;

  if (!read_head (file, head, error))
    return FALSE;
  verdict = unmask (file, head);
  if (verdict)
    g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID, verdict);
  return !verdict;
}

gboolean
mop_check_is_no_impostor (MopModelFile *file, GError **error)
{
  Head head;

  return check_head (file, &head, error);
}

static void
fail_unknown (MopModelFile *file, GError **error)
{
  g_autoptr (GString) titles = g_string_new (NULL);

  for (const MopFormat *const *format = mop_format_list (); *format; format++)
    g_string_append_printf (titles, "%s%s", titles->len > 0 ? ", " : "", (*format)->title);

  if (mop_model_file_is_folder (file))
    g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID,
                         "this is a folder, and no SavedModel; name the model's file");
  else if (mop_has_suffix (mop_model_file_get_basename (file), ".bin"))
    g_set_error_literal (error, MOP_ERROR, MOP_ERROR_INVALID,
                         "a .bin file holds weights but no graph; name the model's own file, such "
                         "as the .xml beside it");
  else
    g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID, "this is in none of the known formats (%s)",
                 titles->str);
}

const MopFormat *
mop_format_detect (MopModelFile *file, GError **error)
{
  const MopFormat *best = NULL;
  MopProbe firmest = MOP_PROBE_NO;
  Head head;

  if (!check_head (file, &head, error))
    return NULL;

  for (const MopFormat *const *format = mop_format_list (); *format; format++)
    {
      MopProbe claim = (*format)->probe (file, head.bytes, head.size);

      if (claim > firmest)
        {
          best = *format;
          firmest = claim;
        }
    }
  if (!best)
    fail_unknown (file, error);
  return best;
}
