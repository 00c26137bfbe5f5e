/* The blobs of a .caffemodel. */
#include "frontend/caffe/reader.h"

static void
add_layer (MopRawModel *model, MopCaffeWeights *weights, const char *name, MopCaffeBlobs blobs)
{
  if (name && blobs.n > 0)
    g_hash_table_insert (weights->layers, (gpointer)name,
                         mop_raw_memdup (model, &blobs, sizeof blobs));
}

gboolean
mop_caffe_read_weights (MopRawModel *model, MopStorage *storage, MopCaffeWeights *weights,
                        GError **error)
{
  g_autofree char *name = g_path_get_basename (mop_storage_get_name (storage));
  MopProto *proto = mop_raw_keep (model, mop_proto_new (storage), (GDestroyNotify)mop_proto_free);
  const Mop__Caffe__Weights *net =
      mop_proto_unpack (proto, &mop__caffe__weights__descriptor, mop_proto_get_span (proto));

  *weights = (MopCaffeWeights){
    proto,
    mop_raw_keep (model, g_hash_table_new (g_str_hash, g_str_equal),
                  (GDestroyNotify)g_hash_table_unref),
    mop_raw_printf (model, "%s has none for a layer of this name", name),
  };

  for (gsize i = 0; net && i < net->n_layers; i++)
    add_layer (model, weights, net->layers[i]->name,
               (MopCaffeBlobs){ net->layers[i]->blobs, net->layers[i]->n_blobs });
  for (gsize i = 0; net && i < net->n_v1_layers; i++)
    {
      const Mop__Caffe__StoredV1 *v1 = net->v1_layers[i];

      add_layer (model, weights, v1->name, (MopCaffeBlobs){ v1->blobs, v1->n_blobs });
      if (v1->v0)
        add_layer (model, weights, v1->v0->name, (MopCaffeBlobs){ v1->v0->blobs, v1->v0->n_blobs });
    }
  return mop_proto_check (proto, error);
}

MopTensor *
mop_caffe_read_blob (MopProto *proto, const Mop__Caffe__Blob *blob, GError **error)
{
  MopInts shape = MOP_INTS (blob->num, blob->channels, blob->height, blob->width);
  g_autoptr (MopTensor) doubles = NULL;

  if (!blob->has_num && !blob->has_channels && !blob->has_height && !blob->has_width)
    shape = blob->shape ? (MopInts){ blob->shape->dim, blob->shape->n_dim } : MOP_NO_INTS;
  if (blob->n_double_data == 0)
    return mop_proto_get_listed_tensor (proto, blob->data, blob->n_data, PROTOBUF_C_WIRE_TYPE_32BIT,
                                        MOP_F32, shape, error);

  doubles = mop_proto_get_listed_tensor (proto, blob->double_data, blob->n_double_data,
                                         PROTOBUF_C_WIRE_TYPE_64BIT, MOP_F64, shape, error);
  return doubles ? mop_tensor_cast (doubles, MOP_F32) : NULL;
}
