/* NumPy's .npy files. */
#pragma once

#include "core/tensor/tensor.h"

G_BEGIN_DECLS

MopTensor *mop_npy_open (const char *path, GError **error);

G_END_DECLS
