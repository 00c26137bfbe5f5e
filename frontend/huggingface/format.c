/* A Hugging Face folder as a model format: config.json says what to build from the safetensors. */
#include "core/files/suffix.h"
#include "core/graph/parts.h"
#include "frontend/huggingface/model.h"
#include "frontend/huggingface/tokenizer/tokenizer.h"

#define GENERATION_CONFIG "generation_config.json"
#define ADAPTER_CONFIG "adapter_config.json"
#define POOLING_CONFIG "1_Pooling/config.json"

/* They go with the model as they are. The last four tell sentence-transformers how to pool. */
static const char *const side_files[] = {
  MOP_HF_CONFIG,  GENERATION_CONFIG,           "modules.json",
  POOLING_CONFIG, "sentence_bert_config.json", "config_sentence_transformers.json",
};

#define MASKED_MODELS "*ForMaskedLM *ForPreTraining"

static const struct
{
  const char *name;    /* as in transformers' pipelines */
  const char *classes; /* the architectures that are converted for it */
} tasks[] = {
  [MOP_HF_GENERATE] = { "text-generation", "*ForCausalLM *LMHeadModel" },
  [MOP_HF_EMBED] = { "feature-extraction", "*Model " MASKED_MODELS },
  [MOP_HF_CLASSIFY_TEXT] = { "text-classification", "*ForSequenceClassification" },
  [MOP_HF_CLASSIFY_TOKENS] = { "token-classification", "*ForTokenClassification" },
  [MOP_HF_ANSWER] = { "question-answering", "*ForQuestionAnswering" },
  [MOP_HF_FILL_MASK] = { "fill-mask", NULL },
};

static MopProbe
probe (MopModelFile *file, const char *head, gsize size)
{
  const char *name = mop_model_file_get_basename (file);

  if (mop_model_file_is_folder (file))
    return mop_model_file_has (file, MOP_HF_CONFIG)
                   || mop_model_file_has (file, MOP_SAFETENSORS_FILE)
                   || mop_model_file_has (file, MOP_SAFETENSORS_INDEX)
                   || mop_model_file_has (file, ADAPTER_CONFIG)
               ? MOP_PROBE_POSSIBLE
               : MOP_PROBE_NO;
  if (mop_safetensors_recognize (head, size))
    return MOP_PROBE_CERTAIN;
  if (mop_hf_is_among (name, MOP_HF_CONFIG " " MOP_SAFETENSORS_INDEX) && strchr (head, '{'))
    return MOP_PROBE_LIKELY;
  return mop_has_suffix (name, MOP_SAFETENSORS_SUFFIX) ? MOP_PROBE_POSSIBLE : MOP_PROBE_NO;
}

static const char *
get_option (const MopRequest *request, const char *name)
{
  return request->options ? g_hash_table_lookup (request->options, name) : NULL;
}

static void
warn (const MopRequest *request, const char *message)
{
  if (request->warn)
    request->warn (message, request->user_data);
}

static gboolean
can_do (const MopHfModel *m, MopHfTask task)
{
  return task == MOP_HF_EMBED || mop_hf_has (m, MOP_HF_ENCODER) != (task == MOP_HF_GENERATE);
}

static gboolean
choose_task (MopHfModel *m, MopModelFile *folder, const MopRequest *request, GError **error)
{
  MopJson *json = m->config->json;
  const MopJsonValue *classes = mop_json_find (mop_json_root (json), "architectures");
  const char *wanted = get_option (request, "task");
  const char *class = mop_json_n_elements (json, classes) > 0
                          ? mop_json_string (json, classes->items, "")
                      : mop_hf_has (m, MOP_HF_ENCODER) ? "AutoModel"
                                                       : "AutoModelForCausalLM";
  g_autoptr (GString) possible = g_string_new (NULL);

  /* Whatever it was trained as, sentence-transformers has made it a model for embeddings. */
  if (!wanted && mop_model_file_has (folder, POOLING_CONFIG))
    wanted = tasks[MOP_HF_EMBED].name;
  if (!wanted && mop_hf_is_among (class, MASKED_MODELS) && mop_hf_has (m, MOP_HF_ENCODER))
    warn (request, "the model gives embeddings; to predict masked words, say `task=fill-mask`");
  for (guint task = 0; task < G_N_ELEMENTS (tasks); task++)
    if (wanted ? g_str_equal (wanted, tasks[task].name)
               : mop_hf_is_among (class, tasks[task].classes))
      {
        if (can_do (m, m->task = task))
          return TRUE;
        break;
      }

  for (guint task = 0; task < G_N_ELEMENTS (tasks); task++)
    if (can_do (m, task))
      g_string_append_printf (possible, "%s%s", possible->len > 0 ? ", " : "", tasks[task].name);
  g_set_error (error, MOP_ERROR, wanted ? MOP_ERROR_USAGE : MOP_ERROR_UNSUPPORTED,
               "the %s '%s' is not known for a %s model; give `task` as one of %s, or export the "
               "model to ONNX and convert that",
               wanted ? "task" : "architecture", wanted ? wanted : class, m->family->type,
               possible->str);
  return FALSE;
}

static gboolean
build (MopHfModel *m, GError **error)
{
  mop_hf_begin (m);
  if (mop_hf_has (m, MOP_HF_ENCODER))
    mop_hf_build_encoder (m);
  else
    mop_hf_build_decoder (m);
  mop_hf_refuse_unused (m);
  /* What is wrong with the config comes first, as the rest may follow from it. */
  return mop_hf_config_check (m->config, error) && mop_builder_finish (m->b, error);
}

static gboolean
add_side_files (MopGraph *graph, const MopHfModel *m, MopModelFile *folder, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (side_files); i++)
    if (mop_model_file_has (folder, side_files[i]))
      {
        MopStorage *contents = mop_model_file_open (folder, side_files[i], error);

        if (!contents)
          return FALSE;
        mop_graph_add_side_file (graph, side_files[i], contents);
      }
  if (m->task == MOP_HF_GENERATE && !mop_graph_get_side_file (graph, GENERATION_CONFIG))
    {
      g_autoptr (GBytes) derived = mop_hf_config_derive_generation (m->config);

      mop_graph_add_side_bytes (graph, GENERATION_CONFIG, derived);
    }
  return TRUE;
}

static MopGraph *
load (MopModelFile *folder, const MopRequest *request, GError **error)
{
  if (mop_model_file_has (folder, ADAPTER_CONFIG))
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED,
                   ADAPTER_CONFIG " describes an adapter to a model; merge the two with PEFT's "
                                  "merge_and_unload(), save the result, and convert that");
      return NULL;
    }

  g_autoptr (MopHfConfig) config =
      mop_hf_config_read (folder, get_option (request, "ignore-keys"), error);
  g_autoptr (MopSafetensors) weights = config ? mop_safetensors_open (folder, error) : NULL;

  if (!weights)
    return NULL;

  g_autoptr (MopGraph) graph = mop_graph_new (config->family->type);
  g_autoptr (MopBuilder) b = mop_builder_new (graph);
  MopHfModel model = { b, config->family, config, weights };

  mop_graph_fund (graph, mop_model_file_get_total_size (folder));
  mop_graph_set_part_name (graph, "openvino_model");
  if (!choose_task (&model, folder, request, error) || !build (&model, error)
      || !add_side_files (graph, &model, folder, error)
      || (!get_option (request, "no-tokenizer") && !mop_hf_add_tokenizers (graph, folder, error)))
    return NULL;
  if (mop_model_file_has (folder, "2_Dense"))
    warn (request, "the model gives the last hidden state; the layer in 2_Dense, which follows the "
                   "pooling, is left to the application");
  return g_steal_pointer (&graph);
}

const MopFormat mop_huggingface_format = {
  .name = "huggingface",
  .title = "Hugging Face",
  .blurb = "Read a language model from a Hugging Face folder, for OpenVINO GenAI",
  .probe = probe,
  .takes_folders = TRUE,
  .options =
      (const MopFormatOption[]){
          { "no-tokenizer", "Leave out a Hugging Face model's tokenizer and detokenizer", TRUE },
          { "task", "Hugging Face: the task, such as feature-extraction" },
          { "ignore-keys", "Keys of config.json that have no effect on the model: \"a,b\"" },
          { NULL },
      },
  .load = load,
};
