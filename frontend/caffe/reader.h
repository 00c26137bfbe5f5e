/* The parts of Caffe's reader. */
#pragma once

#include "frontend/caffe/caffe.h"
#include "frontend/caffe/caffe.pb-c.h"
#include "frontend/common/proto/text.h"

typedef struct
{
  Mop__Caffe__Blob *const *at;
  gsize n;
} MopCaffeBlobs;

typedef struct
{
  MopProto *proto;
  GHashTable *layers;  /* name to MopCaffeBlobs */
  const char *absence; /* why a layer is not among them */
} MopCaffeWeights;

/* Lists the layers of a .caffemodel, which live as long as @model. */
gboolean mop_caffe_read_weights (MopRawModel *model, MopStorage *storage, MopCaffeWeights *weights,
                                 GError **error);
/* In single precision, as Caffe loads it. */
MopTensor *mop_caffe_read_blob (MopProto *proto, const Mop__Caffe__Blob *blob, GError **error);

/* Adds the layers of a .prototxt to the model. @mean is subtracted from the input; it may be NULL.
 */
gboolean mop_caffe_read_net (MopRawModel *model, MopStorage *text, const MopCaffeWeights *weights,
                             MopTensor *mean, GError **error);

/* The layer's type as it is spelled today, or NULL. That of a Python layer is "module.Class". */
const char *mop_caffe_get_type (MopRawModel *model, const Mop__Caffe__Layer *layer);
MopRawAttr *mop_caffe_read_settings (MopRawModel *model, const Mop__Caffe__Layer *layer,
                                     const char *type);
/* The value of the first field called @name, or NULL. */
const char *mop_caffe_find_value (Mop__Wire__Entry *const *entries, gsize n, const char *name);
