/* What the parts of the ONNX reader share. */
#pragma once

#include "frontend/common/format.h"
#include "frontend/common/proto/proto.h"
#include "frontend/onnx/onnx.h"
#include "frontend/onnx/onnx.pb-c.h"

typedef struct
{
  MopRawModel *model;
  MopModelFile *file;
  MopProto *proto;
  GHashTable *functions; /* MopRawGraph, by mop_onnx_function_key() */
  GQueue bodies;         /* MopOnnxBody: those that nodes hold and that are not read yet */
} MopOnnxReader;

/* Where nodes are being read. */
typedef struct
{
  MopRawGraph *graph;
  GHashTable *opsets; /* from a domain's name, "" for ONNX's own, to its version */
  guint depth;
  MopSpan span; /* of a graph's fields */
} MopOnnxBody;

gboolean mop_onnx_read (MopRawModel *model, MopModelFile *file, GError **error);

/* "" for each spelling of ONNX's own domain. */
const char *mop_onnx_domain (const char *name);
char *mop_onnx_function_key (const char *domain, const char *name, const char *overload);

void mop_onnx_read_graph (MopOnnxReader *reader, const MopOnnxBody *body);
void mop_onnx_read_node (MopOnnxReader *reader, const MopOnnxBody *body, MopSpan span);
void mop_onnx_read_attribute (MopOnnxReader *reader, const MopOnnxBody *body, MopRawAttr **list,
                              const Mop__Onnx__Attribute *attribute);

MopTensor *mop_onnx_read_tensor (MopOnnxReader *reader, const Mop__Onnx__Tensor *tensor,
                                 GError **error);
MopTensor *mop_onnx_read_sparse_tensor (MopOnnxReader *reader,
                                        const Mop__Onnx__SparseTensor *message, GError **error);
