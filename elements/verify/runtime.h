/* OpenVINO's C library, which is loaded only when a graph is to be run. */
#pragma once

#include "core/graph/graph.h"
#include "core/tensor/tiles.h"

G_BEGIN_DECLS

typedef struct _MopRuntime MopRuntime;

/* @path is the library or its folder. With NULL, it is sought where the system, OpenVINO's
 * setupvars.sh or the `python3` on the PATH has it. */
MopRuntime *mop_runtime_open (const char *path, GError **error);
void mop_runtime_free (MopRuntime *self);

/* Runs a lowered graph once on the CPU, in f32. Inputs and outputs are lists of MopTensor. */
GPtrArray *mop_runtime_infer (const MopRuntime *self, MopGraph *graph, const GPtrArray *inputs,
                              const MopWork *work, GError **error);

G_END_DECLS
