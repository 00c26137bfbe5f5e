/* Reads a file's small parts byte by byte, in any order. They lie scattered among the weights,
 * which are never touched, so a few pages around them are kept. */
#pragma once

#include "core/tensor/storage.h"

#define MOP_PAGE_SIZE 4096
#define MOP_N_PAGES 64

/* The first error is kept, and from then on every byte is 0. A reader keeps its own there too. */
typedef struct
{
  MopStorage *storage;
  guint64 size;
  GError *error;
  guint64 held[MOP_N_PAGES]; /* the number of the page in each slot, plus 1 */
  guint8 (*slots)[MOP_PAGE_SIZE];
} MopPages;

void mop_pages_init (MopPages *self, MopStorage *storage);
void mop_pages_clear (MopPages *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MopPages, mop_pages_clear)

/* Reports the first error, if any. */
gboolean mop_pages_check (const MopPages *self, GError **error);
gboolean mop_pages_load (MopPages *self, guint64 page);

/* The caller sees to it that what it asks for lies inside the file. */
static inline guint8
mop_pages_get_byte (MopPages *self, guint64 at)
{
  guint64 page = at / MOP_PAGE_SIZE;

  if (self->error || (self->held[page % MOP_N_PAGES] != page + 1 && !mop_pages_load (self, page)))
    return 0;
  return self->slots[page % MOP_N_PAGES][at % MOP_PAGE_SIZE];
}

/* A little-endian number of up to 8 bytes. */
guint64 mop_pages_get_number (MopPages *self, guint64 at, guint width);
