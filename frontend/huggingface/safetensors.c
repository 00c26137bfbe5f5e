/* A safetensors file is the length of a JSON header, that header, and the bytes that it describes.
 * A large model has several, and an index that says which. */
#include "frontend/huggingface/safetensors.h"

#include "core/base/keys.h"
#include "core/files/suffix.h"
#include "frontend/common/json.h"

#define LENGTH_SIZE 8
/* The format's own limit for one header. Here it holds for all of a model's together. */
#define MAX_HEADER_SIZE 100000000

typedef struct
{
  MopStorage *storage; /* the model file's */
  guint64 offset, size;
  const char *dtype;
  const MopJsonValue *shape;
  gboolean is_used;
} Entry;

struct _MopSafetensors
{
  GHashTable *entries; /* by names that the headers hold */
  GPtrArray *headers;
  guint64 headers_size;
};

static gboolean G_GNUC_PRINTF (3, 4) fail (GError **error, MopError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (MOP_ERROR, (gint)code, format, arguments));
  va_end (arguments);
  return FALSE;
}

gboolean
mop_safetensors_recognize (const char *head, gsize size)
{
  return size > LENGTH_SIZE + 1 && memcmp (head + 4, "\0\0\0\0{\"", 6) == 0;
}

/* One file */

static MopJson *
read_header (MopSafetensors *self, MopStorage *storage, guint64 *end, GError **error)
{
  guint64 size;

  if (!mop_storage_read (storage, 0, LENGTH_SIZE, &size, error))
    return NULL;
  size = GUINT64_FROM_LE (size);
  if (size > mop_storage_get_size (storage) - LENGTH_SIZE)
    {
      fail (error, MOP_ERROR_INVALID, "this is not a safetensors file, or it is cut short");
      return NULL;
    }
  if ((self->headers_size += size) > MAX_HEADER_SIZE)
    {
      fail (error, MOP_ERROR_LIMIT, "the headers have more than %d bytes", MAX_HEADER_SIZE);
      return NULL;
    }

  g_autoptr (MopStorage) text =
      mop_storage_new_range (storage, mop_storage_get_name (storage), LENGTH_SIZE, size, error);
  MopJson *header = text ? mop_json_read (text, error) : NULL;

  if (header)
    g_ptr_array_add (self->headers, header);
  *end = LENGTH_SIZE + size;
  return header;
}

static Entry
read_entry (MopJson *header, const MopJsonValue *member, MopStorage *storage, guint64 start)
{
  const MopJsonValue *offsets = mop_json_get (header, member, "data_offsets");
  const MopJsonValue *shape = mop_json_get (header, member, "shape");
  gint64 first = mop_json_int (header, mop_json_at (header, offsets, 0), 0);
  gint64 end = mop_json_int (header, mop_json_at (header, offsets, 1), 0);

  if (first < 0 || end < first)
    mop_json_fail (header, offsets, MOP_ERROR_INVALID, "is no range of bytes");
  if (mop_json_n_elements (header, shape) > MOP_MAX_RANK)
    mop_json_fail (header, shape, MOP_ERROR_LIMIT, "has more than %d axes", MOP_MAX_RANK);
  MOP_FOREACH_ELEMENT (size, header, shape)
    mop_json_int (header, size, 0);
  return (Entry){ storage, start + (guint64)first, (guint64)end - (guint64)first,
                  mop_json_string (header, mop_json_get (header, member, "dtype"), ""), shape };
}

static gboolean
read_entries (MopSafetensors *self, MopStorage *storage, GError **error)
{
  guint64 start, total = 0, size = mop_storage_get_size (storage);
  MopJson *header = read_header (self, storage, &start, error);

  if (!header)
    return FALSE;
  MOP_FOREACH_MEMBER (member, header, mop_json_root (header))
    if (!g_str_equal (member->key, "__metadata__"))
      {
        Entry entry = read_entry (header, member, storage, start);

        if (!mop_json_check (header, error))
          return FALSE;
        if (entry.offset > size || entry.size > size - entry.offset)
          return fail (error, MOP_ERROR_INVALID,
                       "the file ends before the tensor '%s' does; download it again", member->key);
        if ((total += entry.size) > size - start)
          return fail (error, MOP_ERROR_INVALID, "the tensors overlap");
        if (!g_hash_table_insert (self->entries, (char *)member->key,
                                  g_memdup2 (&entry, sizeof entry)))
          return fail (error, MOP_ERROR_INVALID, "the tensor '%s' is stored twice", member->key);
      }
  return mop_json_check (header, error);
}

static gboolean
read_file (MopSafetensors *self, MopModelFile *folder, const char *name, GError **error)
{
  MopStorage *storage = mop_model_file_open (folder, name, error);

  if (storage && read_entries (self, storage, error))
    return TRUE;
  if (storage)
    g_prefix_error (error, "%s: ", name);
  return FALSE;
}

/* Which files */

static char **
list_shards (MopModelFile *folder, GError **error)
{
  MopStorage *storage = mop_model_file_open (folder, MOP_SAFETENSORS_INDEX, error);
  g_autoptr (MopJson) index = storage ? mop_json_read (storage, error) : NULL;
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  if (index)
    MOP_FOREACH_MEMBER (shard, index, mop_json_get (index, mop_json_root (index), "weight_map"))
      g_hash_table_add (names, (char *)mop_json_string (index, shard, ""));
  if (index && mop_json_check (index, error))
    return mop_sorted_keys (names);
  if (storage)
    g_prefix_error (error, MOP_SAFETENSORS_INDEX ": ");
  return NULL;
}

static gboolean
read_shards (MopSafetensors *self, MopModelFile *folder, GError **error)
{
  g_auto (GStrv) shards = list_shards (folder, error);

  for (char **shard = shards; shard && *shard; shard++)
    {
      if (!mop_model_file_has (folder, *shard))
        return fail (error, MOP_ERROR_INVALID,
                     "the shard '%s', which " MOP_SAFETENSORS_INDEX " names, is missing; download "
                     "it into the model's folder",
                     *shard);
      if (!read_file (self, folder, *shard, error))
        return FALSE;
    }
  return shards != NULL;
}

static gboolean
is_shard (const char *name)
{
  return g_pattern_match_simple ("model*-0*-of-0*" MOP_SAFETENSORS_SUFFIX, name);
}

static gboolean
explain_absence (MopModelFile *folder, GError **error)
{
  g_auto (GStrv) names = mop_model_file_list (folder, NULL, NULL);

  for (char **name = names; name && *name; name++)
    if (is_shard (*name))
      return fail (error, MOP_ERROR_INVALID,
                   "the folder has shards but no " MOP_SAFETENSORS_INDEX "; download that too");
    else if (mop_has_suffix (*name, MOP_SAFETENSORS_SUFFIX))
      return fail (error, MOP_ERROR_INVALID,
                   "the folder has no " MOP_SAFETENSORS_FILE
                   "; if '%s' holds the weights, name that file",
                   *name);
  for (char **name = names; name && *name; name++)
    if (g_pattern_match_simple ("pytorch_model*.bin", *name) || mop_has_suffix (*name, ".pth")
        || mop_has_suffix (*name, ".pt"))
      return fail (error, MOP_ERROR_UNSUPPORTED,
                   "the weights are only in the pickle '%s', which is a program and is not run; "
                   "download " MOP_SAFETENSORS_FILE
                   ", or write it with transformers' save_pretrained()",
                   *name);
  return fail (error, MOP_ERROR_INVALID,
               "the folder has neither " MOP_SAFETENSORS_FILE " nor " MOP_SAFETENSORS_INDEX
               "; download the weights into it");
}

static gboolean
read_files (MopSafetensors *self, MopModelFile *file, GError **error)
{
  const char *named = mop_model_file_is_folder (file) ? "" : mop_model_file_get_basename (file);

  if (mop_has_suffix (named, MOP_SAFETENSORS_SUFFIX) && !is_shard (named))
    return read_file (self, file, named, error);
  if (mop_model_file_has (file, MOP_SAFETENSORS_FILE) && !is_shard (named)
      && !g_str_equal (named, MOP_SAFETENSORS_INDEX))
    return read_file (self, file, MOP_SAFETENSORS_FILE, error);
  return mop_model_file_has (file, MOP_SAFETENSORS_INDEX) ? read_shards (self, file, error)
                                                          : explain_absence (file, error);
}

MopSafetensors *
mop_safetensors_open (MopModelFile *file, GError **error)
{
  g_autoptr (MopSafetensors) self = g_new0 (MopSafetensors, 1);

  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  self->headers = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_json_free);
  return read_files (self, file, error) ? g_steal_pointer (&self) : NULL;
}

void
mop_safetensors_free (MopSafetensors *self)
{
  g_hash_table_unref (self->entries);
  g_ptr_array_unref (self->headers);
  g_free (self);
}

/* Tensors */

gboolean
mop_safetensors_has (MopSafetensors *self, const char *name)
{
  return g_hash_table_contains (self->entries, name);
}

static gboolean
starts_with (gpointer name, gpointer entry, gpointer prefix)
{
  return g_str_has_prefix (name, prefix);
}

gboolean
mop_safetensors_has_prefix (MopSafetensors *self, const char *prefix)
{
  return g_hash_table_find (self->entries, starts_with, (char *)prefix) != NULL;
}

static gboolean
find_dtype (const char *name, MopDType *dtype)
{
  static const MopDType floats[] = { MOP_F32, MOP_F16, MOP_BF16 };

  for (guint i = 0; i < G_N_ELEMENTS (floats); i++)
    if (g_ascii_strcasecmp (name, mop_dtype_name (*dtype = floats[i])) == 0)
      return TRUE;
  return FALSE;
}

MopTensor *
mop_safetensors_take (MopSafetensors *self, const char *name, GError **error)
{
  Entry *entry = g_hash_table_lookup (self->entries, name);
  gint64 sizes[MOP_MAX_RANK];
  MopTensor *tensor = NULL;
  MopDType dtype;

  if (!entry)
    fail (error, MOP_ERROR_INVALID,
          "the tensor '%s' is missing; check that config.json and the weights belong together",
          name);
  else if (!find_dtype (entry->dtype, &dtype))
    fail (error, MOP_ERROR_UNSUPPORTED,
          "the tensor '%s' is %s; convert a copy of the model that is in F32, F16 or BF16", name,
          entry->dtype);
  else
    {
      entry->is_used = TRUE;
      for (guint i = 0; i < entry->shape->length; i++)
        sizes[i] = entry->shape->items[i].integer;
      tensor = mop_tensor_new_stored (dtype, (MopInts){ sizes, entry->shape->length },
                                      entry->storage, entry->offset, entry->size, error);
      if (!tensor)
        g_prefix_error (error, "the tensor '%s': ", name);
    }
  return tensor;
}

char **
mop_safetensors_list_unused (MopSafetensors *self)
{
  g_autoptr (GHashTable) unused = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTableIter iter;
  gpointer name, entry;

  g_hash_table_iter_init (&iter, self->entries);
  while (g_hash_table_iter_next (&iter, &name, &entry))
    if (!((Entry *)entry)->is_used)
      g_hash_table_add (unused, name);
  return mop_sorted_keys (unused);
}
