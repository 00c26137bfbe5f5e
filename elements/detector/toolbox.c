/* An SSD of Intel's SSD Toolbox. Its graph gives what Caffe's DetectionOutput takes, and its config
 * has that layer's attributes. */
#include "elements/detector/detector.h"

void
mop_replace_toolbox (MopBuilder *b, const MopDetectorConfig *config)
{
  MopDetectionOutputAttrs attrs = config->detection;
  MopValue *operands[G_N_ELEMENTS (config->points)];

  for (guint i = 0; i < G_N_ELEMENTS (operands); i++)
    if (!(operands[i] = mop_find_named (mop_builder_get_graph (b), config->points[i])))
      {
        mop_fail (b, "the config's start point '%s' is missing; name all three in `output`",
                  config->points[i]);
        return;
      }

  mop_builder_set_origin (b, "detections", NULL);
  attrs.keep_top_k = MOP_INTS (config->keep_top_k);

  MopValue *flat = MOP_VECTOR (b, 0, -1);
  MopValue *planes = MOP_VECTOR (b, 1, attrs.variance_encoded_in_target ? 1 : 2, -1);

  operands[0] = mop_reshape (b, operands[0], flat, TRUE);
  operands[1] = mop_reshape (b, operands[1], flat, TRUE);
  operands[2] = mop_reshape (b, operands[2], planes, FALSE);
  mop_builder_set_origin (b, "DetectionOutput_", NULL);

  MopValue *rows = mop_build (b, MOP_OP_DetectionOutput, operands, G_N_ELEMENTS (operands), &attrs);

  mop_replace_results (
      b, &rows, &MOP_STRINGS ("DetectionOutput_", "DetectionOutput_:0", "DetectionOutput"), 1);
}
