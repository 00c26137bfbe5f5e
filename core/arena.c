#include "core/arena.h"

#define FIRST_BLOCK_SIZE ((gsize)2 << 10)
#define LARGEST_BLOCK_SIZE ((gsize)1 << 20)

void
mop_arena_clear (MopArena *self)
{
  g_slist_free_full (self->blocks, g_free);
  *self = (MopArena){ NULL };
}

void
mop_arena_reset (MopArena *self)
{
  if (!self->blocks)
    return;
  g_slist_free_full (g_steal_pointer (&self->blocks->next), g_free);
  self->next = memset (self->blocks->data, 0, self->block_size - self->n_free);
  self->n_free = self->block_size;
}

gpointer
mop_arena_grow (MopArena *self, gsize size)
{
  gsize block_size = CLAMP (2 * self->block_size, FIRST_BLOCK_SIZE, LARGEST_BLOCK_SIZE);

  /* What is large gets a block of its own, so that the present one is not left half empty. */
  if (size > block_size / 4 && self->blocks)
    {
      self->blocks = g_slist_insert (self->blocks, g_malloc0 (size), 1);
      return self->blocks->next->data;
    }
  self->block_size = MAX (block_size, size);
  self->blocks = g_slist_prepend (self->blocks, g_malloc0 (self->block_size));
  self->next = (char *)self->blocks->data + size;
  self->n_free = self->block_size - size;
  return self->blocks->data;
}
