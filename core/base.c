#include "core/base.h"

G_DEFINE_QUARK (mop_error, mop_error)
