#include "convert/flags.h"

#define SWITCH NULL
#define OWN MOP_FLAG_OWN
#define PARSE MOP_FLAG_PARSE
#define PREPROCESS MOP_FLAG_PREPROCESS
#define HARMLESS MOP_FLAG_HARMLESS
#define REFUSED MOP_FLAG_REFUSED
#define NEW .is_new = TRUE

#define CUT_INSTEAD "convert the network as it is, or cut it with --input and --output"
#define MERGE_THE_ARRAYS "save all the arrays in one .params file with mx.nd.save"
#define WRITE_A_PLUGIN "custom layers are added by a Mop plug-in; see --extensions"

/* clang-format off */
const MopFlag mop_flags[] = {
  { "input_model", "PATH", OWN, "The model; the flag itself may be left out", .aliases = { "-m", "-w" } },
  { "framework", "NAME", OWN, "The format, such as onnx, pytorch, tf or huggingface (default: detected)" },
  { "output_dir", "DIR", OWN, "The output folder (default: the current one)", .aliases = { "-o" } },
  { "model_name", "NAME", OWN, "The name of the network and its files", .aliases = { "-n" } },
  { "output_model", "PATH", OWN, "The .xml file or its folder; or a .onnx file, to write ONNX" },
  { "opset", "N", MOP_FLAG_ONNX_SINK, "ONNX output: the opset (default: the oldest from 17 that fits)", NEW },
  { "external_data", SWITCH, MOP_FLAG_ONNX_SINK, "ONNX output: put the weights in a file of their own", NEW },

  { "input", "LIST", PARSE, "The inputs, which may cut the graph: NAME[SHAPE]{TYPE}->VALUE,..." },
  { "input_shape", "LIST", PARSE, "The shapes of the inputs: [1,3,?,32..512],..." },
  { "output", "LIST", PARSE, "The outputs in order, which may cut the graph" },
  { "batch", "N", PARSE, "The batch size", .aliases = { "-b" } },
  { "freeze_placeholder_with_value", "LIST", PARSE, "Inputs to make constant: NAME->VALUE,...",
    .property = "freeze" },
  { "static_shape", SWITCH, MOP_FLAG_MIDDLE, "Fold shape arithmetic; the IR cannot be reshaped" },
  { "disable_fusing", SWITCH, OWN, "Do not fold scales and shifts into weights" },
  { "stateful", SWITCH, OWN, "Keep a decoder's past keys and values as state, for OpenVINO GenAI", NEW },
  { "transform", "LIST", OWN, "Make the model stateful: LowLatency2 or MakeStateful[param_res_names={...}]" },
  { "target", "LIST", MOP_FLAG_BACK, "Work around OpenVINO's bugs only for this target: 2026.5+,vnni,f32, or none", NEW },

  { "mean_values", "LIST", PREPROCESS, "Subtract these means from the inputs: [R,G,B] or NAME[R,G,B],...",
    .property = "mean", .aliases = { "-ms" } },
  { "scale_values", "LIST", PREPROCESS, "Divide the inputs by these, after subtracting the means", .property = "scale" },
  { "scale", "X", PREPROCESS, "Divide every input by this one number", .aliases = { "-s" } },
  { "reverse_input_channels", SWITCH, PREPROCESS, "Swap the input channels between RGB and BGR",
    .property = "reverse-channels" },
  { "layout", "LIST", PREPROCESS, "Label or reorder axes: nhwc or NAME(nchw->nhwc),..." },
  { "source_layout", "LIST", PREPROCESS, "The layouts that the model has" },
  { "target_layout", "LIST", PREPROCESS, "The layouts that the IR should have" },
  { "input_type", "LIST", PREPROCESS, "The type that callers supply: u8 or NAME{u8},...", NEW },
  { "color", "FORMAT", PREPROCESS, "Accept camera frames: nv12, i420, bgrx, rgbx, bgr, rgb or gray", NEW },
  { "resize", "HOW", PREPROCESS, "Accept images of any size: stretch, crop or letterbox", NEW },
  { "interpolation", "HOW", PREPROCESS, "The resize filter: linear, nearest, cubic or antialiased", NEW },
  { "border", "N", PREPROCESS, "The pixel value of a letterbox's border (default: 0)", NEW },
  { "frame_inputs", "LIST", PREPROCESS, "The inputs for --color and --resize (default: all images)", NEW },

  { "compress_to_fp16", SWITCH, OWN, "Store weights as f16 (default: False)" },
  { "data_type", "TYPE", OWN, "FP16 or half to store weights as f16; FP32 or float to keep them" },
  { "compress_weights", "TYPE", MOP_FLAG_COMPRESS, "Store weights as f16, bf16, int8 or int4",
    .property = "type", NEW },
  { "group_size", "N", MOP_FLAG_COMPRESS, "How many weights share a scale; -1 for a whole row", NEW },
  { "symmetric", SWITCH, MOP_FLAG_COMPRESS, "Use signed integers with no zero point, as NPUs want", NEW },
  { "compress_exclude", "LIST", MOP_FLAG_EACH_COMPRESS, "Do not compress these weights or layers: NAME,*PART*,...", .property = "exclude", NEW },

  { "verify", SWITCH, OWN, "Run the result and compare it with the unoptimized graph", NEW },
  { "verify_inputs", "LIST", MOP_FLAG_VERIFY, "Verify on these inputs: [NAME=]FILE.npy,...",
    .property = "inputs", NEW },
  { "verify_expected", "LIST", MOP_FLAG_VERIFY, "Also compare with these outputs: [NAME=]FILE.npy,...",
    .property = "expected", NEW },
  { "verify_judge", "NAME", MOP_FLAG_VERIFY, "The runtime that computes the reference: openvino or onnxruntime",
    .property = "judge", NEW },
  { "verify_tolerance", "X", MOP_FLAG_VERIFY, "The tolerance, relative to an output's largest value",
    .property = "tolerance", NEW },

  { "saved_model_dir", "DIR", OWN, "TensorFlow: the model, if it is a SavedModel" },
  { "saved_model_tags", "LIST", PARSE, "TensorFlow: which of its graphs to take" },
  { "program", "NAME", PARSE, "PyTorch: which of the archive's programs to take", NEW },
  { "saved_model_signature", "NAME", PARSE, "TensorFlow: which of its signatures to take", NEW },
  { "transformations_config", "FILE", MOP_FLAG_DETECTOR, "TensorFlow: replace a detector's post-processing, as mo did",
    .property = "config", .aliases = { "--tensorflow_use_custom_operations_config" } },
  { "tensorflow_object_detection_api_pipeline_config", "FILE", MOP_FLAG_DETECTOR,
    "TensorFlow: an SSD's settings, to compare with its graph's", .property = "pipeline-config" },
  { "input_meta_graph", "FILE", OWN, "TensorFlow: the model, if it is a meta graph" },
  { "input_checkpoint", "FILE", PARSE, "TensorFlow: the checkpoint that holds the variables" },
  { "input_proto", "FILE", PARSE, "Caffe: the .prototxt", .aliases = { "-d" } },
  { "mean_file", "FILE", PARSE, "Caffe: a mean image to subtract", .aliases = { "-mf" } },
  { "mean_file_offsets", "(X,Y)", PARSE, "Caffe: where to crop the mean image", .aliases = { "-mo" } },
  { "input_symbol", "FILE", PARSE, "MXNet: the symbol .json" },
  { "input_params", "FILE", PARSE, "PaddlePaddle: the weights", NEW },
  { "reset_state", SWITCH, PARSE, "TensorFlow Lite: keep no state between inferences", NEW },
  { "counts", "FILE", PARSE, "Kaldi: subtract these priors, or with \"\" the model's own",
    .may_be_empty = TRUE },
  { "remove_output_softmax", SWITCH, PARSE, "Kaldi: drop the final softmax" },
  { "streaming", SWITCH, PARSE, "Kaldi: take an utterance chunk by chunk, with state", NEW },
  { "remove_memory", SWITCH, PARSE, "Kaldi: make the state inputs and outputs" },
  { "no_tokenizer", SWITCH, PARSE, "Hugging Face: write the model without its tokenizers", NEW },
  { "task", "NAME", PARSE, "Hugging Face: the task, such as feature-extraction", NEW },
  { "ignore_keys", "LIST", PARSE, "Hugging Face: keys of config.json that have no effect", NEW },

  { "format_options", "LIST", OWN, "Options of a plug-in's format: NAME=VALUE,...", NEW },
  { "extensions", "LIST", OWN, "Mop plug-ins to load", .aliases = { "--extension" } },
  { "print-pipeline", SWITCH, OWN, "Show the launch line instead of running it", NEW },
  { "log_level", "LEVEL", OWN, "CRITICAL, ERROR, WARNING (default), INFO or DEBUG" },
  { "verbose", SWITCH, OWN, "The same as --log_level INFO" },
  { "silent", SWITCH, OWN, "Show only errors and the [ SUCCESS ] lines" },
  { "progress", SWITCH, OWN, "Show progress even without a terminal" },
  { "version", SWITCH, OWN, "Show the version" },
  { "help", SWITCH, OWN, "Show this help", .aliases = { "-h" } },

  { "input_model_is_text", SWITCH, HARMLESS },
  { "legacy_mxnet_model", SWITCH, HARMLESS },
  { "use_new_frontend", SWITCH, HARMLESS },
  { "use_legacy_frontend", SWITCH, HARMLESS },
  { "share_weights", SWITCH, HARMLESS },
  { "stream_output", SWITCH, HARMLESS },
  { "disable_nhwc_to_nchw", SWITCH, HARMLESS },
  { "disable_resnet_optimization", SWITCH, HARMLESS },
  { "enable_concat_optimization", SWITCH, HARMLESS },
  { "disable_weights_compression", SWITCH, HARMLESS },
  { "disable_omitting_optional", SWITCH, HARMLESS },
  { "enable_flattening_nested_params", SWITCH, HARMLESS },

  { "tensorflow_custom_operations_config_update", "FILE", REFUSED, CUT_INSTEAD },
  { "enable_ssd_gluoncv", SWITCH, REFUSED, CUT_INSTEAD },
  { "tensorflow_custom_layer_libraries", "LIST", REFUSED, WRITE_A_PLUGIN },
  { "caffe_parser_path", "DIR", REFUSED, WRITE_A_PLUGIN },
  { "k", "FILE", REFUSED, WRITE_A_PLUGIN, .aliases = { "-k" } },
  { "finegrain_fusing", "LIST", REFUSED, "use mop-launch with 'middle disable=PASS'" },
  { "tensorboard_logdir", "DIR", REFUSED, "draw the graph with mop-launch and dotsink" },
  { "nd_prefix_name", "NAME", REFUSED, MERGE_THE_ARRAYS },
  { "pretrained_model_name", "NAME", REFUSED, MERGE_THE_ARRAYS },
  { "save_params_from_nd", SWITCH, REFUSED, "Mop does not write MXNet files" },
  { "example_input", "X", REFUSED, "save the model with torch.export.save() and convert the .pt2 file" },
  { NULL },
};
/* clang-format on */

char *
mop_flag_get_property (const MopFlag *flag)
{
  return g_strdelimit (g_strdup (flag->property ? flag->property : flag->name), "_", '-');
}

/* Of several flags for one property, the one that the user gave, or else the first. */
static const MopFlag *
find_flag (const char *property, MopArguments *arguments)
{
  const MopFlag *found = NULL;

  for (const MopFlag *flag = mop_flags; flag->name; flag++)
    {
      g_autofree char *own = mop_flag_get_property (flag);

      if (flag->role < MOP_FLAG_HARMLESS && g_str_equal (own, property)
          && (!found || mop_argument (arguments, flag->name)))
        found = flag;
    }
  return found;
}

static gboolean
append_as_flag (const GMatchInfo *match, GString *text, gpointer arguments)
{
  g_autofree char *whole = g_match_info_fetch (match, 0);
  g_autofree char *property = g_match_info_fetch (match, 1);
  g_autofree char *value = g_match_info_fetch (match, 2);
  const MopFlag *flag = find_flag (property, arguments);

  if (flag)
    g_string_append_printf (text, "--%s%s%s", flag->name, *value ? " " : "", value);
  else
    g_string_append (text, whole);
  return FALSE;
}

char *
mop_flags_reword (const char *text, gpointer arguments)
{
  /* Raw, since a message may quote a name that is not UTF-8. */
  g_autoptr (GRegex) regex =
      g_regex_new ("`([a-z0-9-]++)(?:=|(?=`))([^`]*+)`", G_REGEX_RAW, 0, NULL);

  return g_regex_replace_eval (regex, text, -1, 0, 0, append_as_flag, arguments, NULL);
}
