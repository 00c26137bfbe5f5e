#include "frontend/common/pages.h"

void
mop_pages_init (MopPages *self, MopStorage *storage)
{
  *self = (MopPages){
    .storage = mop_storage_ref (storage),
    .size = mop_storage_get_size (storage),
    .slots = g_malloc_n (MOP_N_PAGES, MOP_PAGE_SIZE),
  };
}

void
mop_pages_clear (MopPages *self)
{
  g_clear_pointer (&self->storage, mop_storage_unref);
  g_clear_pointer (&self->slots, g_free);
  g_clear_error (&self->error);
}

gboolean
mop_pages_check (const MopPages *self, GError **error)
{
  if (self->error)
    g_propagate_error (error, g_error_copy (self->error));
  return !self->error;
}

gboolean
mop_pages_load (MopPages *self, guint64 page)
{
  guint64 start = page * MOP_PAGE_SIZE;

  self->held[page % MOP_N_PAGES] = page + 1;
  return mop_storage_read (self->storage, start, MIN (MOP_PAGE_SIZE, self->size - start),
                           self->slots[page % MOP_N_PAGES], &self->error);
}

guint64
mop_pages_get_number (MopPages *self, guint64 at, guint width)
{
  guint64 number = 0;

  for (guint i = 0; i < width; i++)
    number |= (guint64)mop_pages_get_byte (self, at + i) << (8 * i);
  return self->error ? 0 : number;
}
