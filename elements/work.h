/* What the elements that go through all the weights share. */
#pragma once

#include "core/pipeline/define.h"
#include "core/tensor/tiles.h"

#define MOP_PROP_THREADS(Type)                                                                     \
  MOP_PROP_INT (Type, threads, 0, 1024, 0, "The most threads to use; 0 for one on each core")

static inline void
mop_work_post_progress (gpointer element, gdouble fraction)
{
  mop_element_post_progress (element, fraction);
}

/* Work that stops with the element's run, and reports to its bus. */
static inline MopWork
mop_work_for (gpointer element, gint64 n_threads)
{
  return (MopWork){ n_threads, mop_element_get_cancellable (element), mop_work_post_progress,
                    element };
}
