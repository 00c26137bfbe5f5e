#include "core/base.h"

/* G_DEFINE_QUARK would cache it without a lock. */
GQuark
mop_error_quark (void)
{
  return g_quark_from_static_string ("mop-error-quark");
}
