#pragma once

#include "frontend/common/format.h"

/* Fails for an empty file, a Git LFS pointer, a web page, an archive and the like. */
gboolean mop_check_is_no_impostor (MopModelFile *file, GError **error);
