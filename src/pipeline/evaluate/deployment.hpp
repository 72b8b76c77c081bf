// A deployment says how an application will call a workload's bundle: with what samples, and at what sizes.
#pragma once

#include "pipeline/evaluate/other_sizes.hpp"
#include "pipeline/open/tokens.hpp"

namespace bakeoff {

class ModelProblem;

/// A bundle's class Stream holds this input, so that the application need not give it.
struct HeldInput {
  std::size_t input = 0;
  std::vector<double> values;         ///< It begins with all of these, or with one that fills it.
  std::optional<std::size_t> output;  ///< A state then takes this output of each call.
};

struct Deployment {
  OtherSizes sizes;
  std::optional<TaskFile> task;
  std::string gap;  ///< This clause says why there is no task.
  std::vector<std::string> notes, cautions;
  std::optional<std::vector<HeldInput>> held;  ///< Only a stream has these.

  // The rest is for text.
  fs::path tokenizer;  ///< This is the user's.
  fs::path folder;     ///< It holds the task.json and the tokenizer.json that a bundle gets.
  fs::path texts;      ///< If calls are timed from the data's texts, this file lists them.
  std::vector<std::int64_t> bucket_lengths;
};

/// Runs the source to settle each workload's deployment. The workloads keep only the axes that proved open.
/// Throws InputError for a wrong call.
std::vector<Deployment> plan_deployments(const ModelProblem& problem, std::vector<Workload>& workloads);

/// Returns, for each of its fixed loads, the shapes of a candidate's inputs.
std::vector<std::vector<Shape>> buckets_of(const Deployment& deployment, const Workload& workload,
                                           const Candidate& candidate);

/// Returns the names of each input's axes on which a candidate's bundle takes other sizes.
std::vector<std::vector<std::string>> accepted_axes(const Deployment& deployment, const Workload& workload,
                                                    bool is_open);

/// This is how python/bakeoff/_text_bridge.py is to put a bundle's class together.
struct TextLoad {
  std::string folder, texts;
  std::vector<std::vector<std::string>> axes;
  std::vector<std::vector<Shape>> buckets;
  bool is_open = false;

  std::string as_option() const;
};

/// Makes each of a planned candidate's calls go from the data's samples to their answers, where it can.
void start_from_samples(const Deployment& deployment, const Workload& workload, Candidate& candidate);

/// Returns texts of everyday words, each with as many as one of `like` has.
TextSamples made_up_texts(const TextSamples& like);

}  // namespace bakeoff
