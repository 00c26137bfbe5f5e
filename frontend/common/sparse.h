#pragma once

#include "core/tensor/tensor.h"

/* Zeros, with @values laid among them in @n_runs runs of @run elements. It is made dense a tile at
 * a time. Takes over @places, which say where each run stands, counted in runs, and must rise. */
MopTensor *mop_tensor_new_sparse (MopInts shape, MopTensor *values, gint64 *places, gint64 n_runs,
                                  gint64 run, GError **error);
