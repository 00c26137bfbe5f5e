#include "elements/detector/config.h"

#include "core/files/location.h"

#define INSTEAD "convert the network as it is, or cut it with `output`"
#define PROPOSAL "ObjectDetectionAPIProposalReplacement"
#define MASKS "ObjectDetectionAPIMaskRCNNSigmoidReplacement"

/* The ids that Mop knows. One of no kind goes with another, and says nothing that the graph does
 * not. */
static const struct
{
  const char *id;
  MopDetectorKind kind;
} known_ids[] = {
  { "ObjectDetectionAPISSDPostprocessorReplacement", MOP_DETECTOR_SSD },
  { "TFYOLO", MOP_DETECTOR_YOLO },
  { "TFYOLOV3", MOP_DETECTOR_YOLO_V3 },
  { "ObjectDetectionAPIPreprocessorReplacement" },
  { "ObjectDetectionAPIPreprocessor2Replacement" },
  { "ObjectDetectionAPIOutputReplacement" },
  { PROPOSAL, MOP_DETECTOR_RCNN },
  { MASKS },
  { "ObjectDetectionAPIMaskRCNNROIPoolingSecondReplacement" },
  { "ObjectDetectionAPIPSROIPoolingReplacement" },
  { "ObjectDetectionAPIDetectionOutputReplacement" },
  { "ObjectDetectionAPIConstValueOverride" },
  { "AutomlEfficientDet", MOP_DETECTOR_AUTOML },
  { "RetinaNetFilteredDetectionsReplacement", MOP_DETECTOR_RETINANET },
  { "SSDToolboxDetectionOutput", MOP_DETECTOR_TOOLBOX },
  { "ConvFlatten" },
};

#define ENTRY(id, attributes) "[{\"id\":\"" id "\",\"custom_attributes\":{" attributes "}}]"
#define YOLO(id, classes, num, anchors, rest)                                                      \
  ENTRY (id,                                                                                       \
         "\"coords\":4,\"classes\":" #classes ",\"num\":" #num ",\"anchors\":[" anchors "]," rest)
#define V1(num) YOLO ("TFYOLO", 20, num, "", "\"do_softmax\":0")
#define V2(classes, anchors) YOLO ("TFYOLO", classes, 5, anchors, "\"do_softmax\":1")
#define V2_COCO                                                                                    \
  V2 (80, "0.57273,0.677385,1.87446,2.06253,3.33843,5.47434,7.88282,3.52778,9.77052,9.16828")
#define V3(classes)                                                                                \
  YOLO ("TFYOLOV3", classes, 9, "10,13,16,30,33,23,30,61,62,45,59,119,116,90,156,198,373,326",     \
        "\"masks\":[[6,7,8],[3,4,5],[0,1,2]],\"entry_points\":[\"detector/yolo-v3/Reshape\","      \
        "\"detector/yolo-v3/Reshape_4\",\"detector/yolo-v3/Reshape_8\"]")
#define TOOLBOX(priors)                                                                            \
  "[{\"id\":\"SSDToolboxDetectionOutput\",\"custom_attributes\":{\"keep_top_k\":200,"              \
  "\"code_type\":\"CENTER_SIZE\",\"confidence_threshold\":0.01,\"nms_threshold\":0.45},"           \
  "\"instances\":{\"start_points\":[\"SSD/concat_reshape_softmax/mbox_loc_final\","                \
  "\"SSD/concat_reshape_softmax/mbox_conf_final\",\"SSD/" priors "\"]}}]"
#define SSD ENTRY ("ObjectDetectionAPISSDPostprocessorReplacement", "")
#define TWO_STAGES ENTRY (PROPOSAL, "")

/* What matters of the files that came with `mo`. The anchors are Darknet's. */
static const struct
{
  const char *pattern, *text;
} known_files[] = {
  { "ssd_support*.json", SSD },
  { "ssd_v2_support.json", SSD },
  { "efficient_det_support_api_*.json", SSD },
  { "yolo_v1.json", V1 (3) },
  { "yolo_v1_tiny.json", V1 (2) },
  { "yolo_v2.json", V2_COCO },
  { "yolo_v2_tiny.json", V2_COCO },
  { "yolo_v2_voc.json",
    V2 (20, "1.3221,1.73145,3.19275,4.00944,5.05587,8.09892,9.47112,4.84053,11.2364,10.0071") },
  { "yolo_v2_tiny_voc.json", V2 (20, "1.08,1.19,3.42,4.41,6.63,11.38,9.42,5.11,16.62,10.52") },
  { "yolo_v3.json", V3 (80) },
  { "yolo_v3_voc.json", V3 (20) },
  { "yolo_v3_tiny.json",
    YOLO ("TFYOLOV3", 80, 6, "10,14,23,27,37,58,81,82,135,169,344,319",
          "\"masks\":[[3,4,5],[0,1,2]],\"entry_points\":[\"detector/yolo-v3-tiny/Reshape\","
          "\"detector/yolo-v3-tiny/Reshape_4\"]") },
  { "faster_rcnn_support*.json", TWO_STAGES },
  { "mask_rcnn_support*.json", "[{\"id\":\"" PROPOSAL "\"},{\"id\":\"" MASKS "\"}]" },
  { "rfcn_support*.json", TWO_STAGES },
  { "automl_efficientdet.json", ENTRY ("AutomlEfficientDet", "") },
  { "retinanet.json", ENTRY ("RetinaNetFilteredDetectionsReplacement", "") },
  { "ssd_toolbox_detection_output.json", TOOLBOX ("fc7_priorbox") },
  { "ssd_toolbox_multihead_detection_output.json",
    TOOLBOX ("concat_reshape_softmax/mbox_priorbox") },
};

static MopStorage *
open_config (const char *path, GError **error)
{
  g_autofree char *name = g_path_get_basename (path);

  for (gsize i = 0; i < G_N_ELEMENTS (known_files); i++)
    if (g_pattern_match_simple (known_files[i].pattern, name)
        && !g_file_test (path, G_FILE_TEST_EXISTS))
      {
        const char *text = known_files[i].text;
        g_autoptr (GBytes) bytes = g_bytes_new_static (text, strlen (text));

        return mop_storage_new_for_bytes (name, bytes);
      }
  return mop_storage_open (path, error);
}

static void
clear_head (gpointer head)
{
  g_free (((MopYoloHead *)head)->entry_point);
  g_array_unref (((MopYoloHead *)head)->mask);
}

static gint64
read_count (MopJson *json, const MopJsonValue *value, gint64 least, gint64 most)
{
  gint64 count = mop_json_int (json, value, least);

  if (count >= least && count <= most)
    return count;
  mop_json_fail (json, value, MOP_ERROR_INVALID,
                 "must be from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, least, most);
  return least;
}

/* With no @mask, the head has every anchor. */
static void
add_head (MopDetectorConfig *self, MopJson *json, const char *entry_point, const MopJsonValue *mask)
{
  MopYoloHead head = { g_strdup (entry_point), g_array_new (FALSE, FALSE, sizeof (gint64)) };

  MOP_FOREACH_ELEMENT (item, json, mask)
    g_array_append_vals (head.mask, &(gint64){ read_count (json, item, 0, G_MAXUINT16) }, 1);
  for (gint64 i = 0; !mask && !self->do_softmax && i < self->num; i++)
    g_array_append_val (head.mask, i);
  g_array_append_val (self->heads, head);
}

/* Python's configs have both true and 1. */
static gboolean
read_flag (MopJson *json, const MopJsonValue *attributes, const char *key, gboolean absent)
{
  const MopJsonValue *flag = mop_json_find (attributes, key);

  return mop_json_is (flag, MOP_JSON_BOOL) ? mop_json_bool (json, flag, absent)
                                           : mop_json_int (json, flag, absent) != 0;
}

/* Its attributes are DetectionOutput's own. */
static void
read_toolbox (MopDetectorConfig *self, MopJson *json, const MopJsonValue *entry)
{
  const MopJsonValue *attributes = mop_json_get (json, entry, "custom_attributes");
  const MopJsonValue *points =
      mop_json_get (json, mop_json_get (json, entry, "instances"), "start_points");
  const MopJsonValue *code = mop_json_find (attributes, "code_type");
  const char *code_name = mop_json_string (json, code, "CORNER");

  for (guint i = 0; i < G_N_ELEMENTS (self->points); i++)
    self->points[i] = g_strdup (mop_json_string (json, mop_json_at (json, points, i), ""));
  if (!g_str_has_suffix (code_name, "CORNER") && !g_str_has_suffix (code_name, "CENTER_SIZE"))
    mop_json_fail (json, code, MOP_ERROR_UNSUPPORTED, "must end in CORNER or CENTER_SIZE");
  self->keep_top_k = read_count (json, mop_json_get (json, attributes, "keep_top_k"), -1, G_MAXINT);
  self->detection = (MopDetectionOutputAttrs){
    .background_label_id =
        mop_json_int (json, mop_json_find (attributes, "background_label_id"), 0),
    .top_k = read_count (json, mop_json_find (attributes, "top_k"), -1, G_MAXINT),
    .variance_encoded_in_target = read_flag (json, attributes, "variance_encoded_in_target", FALSE),
    .code_type =
        g_str_has_suffix (code_name, "CORNER") ? MOP_BOX_CODE_CORNER : MOP_BOX_CODE_CENTER_SIZE,
    .share_location = read_flag (json, attributes, "share_location", TRUE),
    .nms_threshold = mop_json_float (json, mop_json_get (json, attributes, "nms_threshold"), 0),
    .confidence_threshold =
        mop_json_float (json, mop_json_find (attributes, "confidence_threshold"), 0),
    .clip_after_nms = read_flag (json, attributes, "clip_after_nms", FALSE),
    .clip_before_nms = read_flag (json, attributes, "clip_before_nms", FALSE),
    .decrease_label_id = read_flag (json, attributes, "decrease_label_id", FALSE),
    .normalized = read_flag (json, attributes, "normalized", TRUE),
    .input_height = read_count (json, mop_json_find (attributes, "input_height"), 1, G_MAXINT),
    .input_width = read_count (json, mop_json_find (attributes, "input_width"), 1, G_MAXINT),
  };
}

/* Only the Proposal layer needed the image's size as an input. */
static void
read_rcnn (MopDetectorConfig *self, MopJson *json, const MopJsonValue *attributes)
{
  const char *layer = mop_json_string (json, mop_json_find (attributes, "operation_to_add"), "");

  self->has_image_info = !g_str_equal (layer, "DetectionOutput");
}

static void
read_yolo (MopDetectorConfig *self, MopJson *json, const MopJsonValue *attributes)
{
  const MopJsonValue *masks = mop_json_find (attributes, "masks");
  const MopJsonValue *mask = mop_json_find (attributes, "mask");

  self->classes = read_count (json, mop_json_get (json, attributes, "classes"), 1, G_MAXUINT16);
  self->coords = read_count (json, mop_json_get (json, attributes, "coords"), 4, G_MAXUINT16);
  self->num = read_count (json, mop_json_get (json, attributes, "num"), 1, G_MAXUINT16);
  self->do_softmax = read_flag (json, attributes, "do_softmax", self->kind == MOP_DETECTOR_YOLO);
  MOP_FOREACH_ELEMENT (item, json, mop_json_find (attributes, "anchors"))
    g_array_append_vals (self->anchors, &(gdouble){ mop_json_float (json, item, 0) }, 1);

  if (self->kind == MOP_DETECTOR_YOLO)
    {
      add_head (self, json, NULL, mask);
      return;
    }
  if (!masks && !mask)
    mop_json_get (json, attributes, "masks");
  MOP_FOREACH_ELEMENT (item, json, mop_json_get (json, attributes, "entry_points"))
    add_head (self, json, mop_json_string (json, item, ""),
              masks ? mop_json_at (json, masks, self->heads->len) : mask);
  if (self->heads->len == 0)
    mop_json_fail (json, attributes, MOP_ERROR_INVALID, "has no entry point");
}

static void
read_entry (MopDetectorConfig *self, MopJson *json, const MopJsonValue *entry)
{
  const MopJsonValue *id = mop_json_get (json, entry, "id");
  const char *text = mop_json_string (json, id, "");
  gsize i = 0;

  while (i < G_N_ELEMENTS (known_ids) && !g_str_equal (known_ids[i].id, text))
    i++;
  if (i == G_N_ELEMENTS (known_ids))
    mop_json_fail (json, entry, MOP_ERROR_UNSUPPORTED,
                   "asks for '%s', which is not supported: " INSTEAD, text);
  else if (g_str_equal (text, MASKS))
    self->has_masks = TRUE;
  else if (known_ids[i].kind != MOP_DETECTOR_NONE && self->kind != MOP_DETECTOR_NONE)
    mop_json_fail (json, entry, MOP_ERROR_INVALID, "is a second detector");
  else if (known_ids[i].kind != MOP_DETECTOR_NONE)
    {
      self->kind = known_ids[i].kind;
      if (self->kind == MOP_DETECTOR_RCNN)
        read_rcnn (self, json, mop_json_find (entry, "custom_attributes"));
      else if (self->kind == MOP_DETECTOR_TOOLBOX)
        read_toolbox (self, json, entry);
      else if (self->kind >= MOP_DETECTOR_YOLO)
        read_yolo (self, json, mop_json_get (json, entry, "custom_attributes"));
    }
}

static gboolean
read_entries (MopDetectorConfig *self, MopJson *json, GError **error)
{
  MOP_FOREACH_ELEMENT (entry, json, mop_json_root (json))
    read_entry (self, json, entry);
  if (self->kind == MOP_DETECTOR_NONE)
    mop_json_fail (json, mop_json_root (json), MOP_ERROR_UNSUPPORTED,
                   "names no detector: " INSTEAD);
  return mop_json_check (json, error);
}

MopDetectorConfig *
mop_detector_config_read (const char *location, GError **error)
{
  g_autofree char *path = mop_location_to_path (location, error);
  g_autoptr (MopStorage) storage = path ? open_config (path, error) : NULL;

  if (!storage)
    return NULL;

  g_autoptr (MopJson) json = mop_json_read (storage, error);
  g_autoptr (MopDetectorConfig) self = g_new0 (MopDetectorConfig, 1);

  self->anchors = g_array_new (FALSE, FALSE, sizeof (gdouble));
  self->heads = g_array_new (FALSE, FALSE, sizeof (MopYoloHead));
  g_array_set_clear_func (self->heads, clear_head);
  if (json && read_entries (self, json, error))
    return g_steal_pointer (&self);
  g_prefix_error (error, "%s: ", path);
  return NULL;
}

void
mop_detector_config_free (MopDetectorConfig *self)
{
  g_array_unref (self->anchors);
  g_array_unref (self->heads);
  for (guint i = 0; i < G_N_ELEMENTS (self->points); i++)
    g_free (self->points[i]);
  g_free (self);
}
