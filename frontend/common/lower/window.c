#include "frontend/common/lower/window.h"

gboolean
mop_window_complete_list (MopBuilder *b, const char *name, MopInts *list, gint n_axes, gint64 least)
{
  if (list->n == 0)
    *list = mop_repeat (b, least, n_axes);
  if (list->n != (guint)n_axes)
    mop_fail (b, "there are %u %s for %d spatial axes", list->n, name, n_axes);
  for (guint i = 0; i < list->n && !mop_builder_failed (b); i++)
    if (list->at[i] < least || list->at[i] > G_MAXINT32)
      mop_fail (b, "one of the %s is %" G_GINT64_FORMAT ", which is out of range", name,
                list->at[i]);
  return !mop_builder_failed (b);
}

gboolean
mop_window_complete (MopBuilder *b, MopWindow *window, gint n_axes)
{
  if (n_axes < 1 || n_axes > MOP_MAX_SPATIAL)
    {
      mop_refuse (b, "a window must be known to slide over 1 to %d axes", MOP_MAX_SPATIAL);
      return FALSE;
    }
  if (window->auto_pad != MOP_AUTO_PAD_EXPLICIT)
    window->pads_begin = window->pads_end = MOP_NO_INTS;
  if (window->auto_pad == MOP_AUTO_PAD_VALID)
    window->auto_pad = MOP_AUTO_PAD_EXPLICIT;
  return mop_window_complete_list (b, "strides", &window->strides, n_axes, 1)
         && mop_window_complete_list (b, "dilations", &window->dilations, n_axes, 1)
         && mop_window_complete_list (b, "leading pads", &window->pads_begin, n_axes, 0)
         && mop_window_complete_list (b, "trailing pads", &window->pads_end, n_axes, 0);
}
