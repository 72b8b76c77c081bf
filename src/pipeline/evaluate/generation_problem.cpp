#include "pipeline/evaluate/generation_problem.hpp"

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/formats/texts.hpp"
#include "pipeline/plan/model_plan.hpp"
#include "results/check/sketch.hpp"

namespace bakeoff {

/// A format's tokenizer step is given one of these, and writes another with each side turned into the other.
struct TextsAndTokens {
  std::vector<std::string> texts;
  std::vector<TokenIds> tokens;
  TokenIds lead;
};
BAKEOFF_FIELDS(TextsAndTokens, texts, tokens, lead)

namespace {

constexpr std::size_t usual_prompt_tokens = 128, usual_new_tokens = 32;
constexpr std::size_t most_text_bytes = 1 << 20;
constexpr const char* sample_prompt_text = "The three largest cities in France are";

TextsAndTokens ask_tokenizer(const Opener& opener, const Source& source, const TextsAndTokens& request) {
  const Artifact made =
      opener.run(opener.engine.catalog.step(source.tokenizer_step), source.path, source.artifact.path,
                 {{"request", dump(request)}}, source.reference.backend);
  return read_json<TextsAndTokens>(read_text(made.path).value_or(""));
}

std::size_t passages_at(const std::string& effort) {
  return effort == "quick" ? 2 : effort == "normal" ? 4 : 16;
}

}  // namespace

GenerationProblem::GenerationProblem(OpenedModels opened)
    : Problem(opened), sources(std::move(opened.sources)) {
  require_heeded();
  for (Source& source : sources) {
    source.reference = as_generator(engine.catalog, source.reference);
    head.sources.push_back({source.path, source.format, source.artifact.key});
    append(head.notes, source.notes);
  }
  weigh_reference();
  QueryPlan queries = tokenise_text();
  for (const std::size_t length :
       settings.prompt_tokens.empty() ? std::vector{usual_prompt_tokens} : settings.prompt_tokens) {
    queries.prompt_tokens = length;
    if (!contains(queries_, length, &QueryPlan::prompt_tokens)) add_workload(queries);
  }
  specs = expand_specs(engine.catalog, settings, named, sources, inputs, rules.notes);
  // Users expect all four runtimes, so the first screen says why one is missing.
  for (const std::string& note : std::exchange(rules.notes, {})) head.add_caution(note);
  if (settings.task.max_kl && std::ranges::none_of(plan(specs).candidates, &Candidate::is_lowered))
    throw InputError("--max-kl is for judging a lower precision; add one, as with --precision fp32,int8");
  head.wall_s["open"] = watch.seconds();
}

void GenerationProblem::require_heeded() const {
  const std::string& path = sources.front().path;
  if (settings.task.kind.value_or(TaskKind::text_generation) != TaskKind::text_generation)
    throw InputError("{} can only generate text, so --task cannot be {}", path, name_of(*settings.task.kind));
  if (!settings.tensor_flags.empty())
    throw InputError("{} generates text, to which {} {} not apply{}", path,
                     list_in_words(settings.tensor_flags), settings.tensor_flags.size() > 1 ? "do" : "does",
                     fs::is_directory(sources.front().artifact.path)
                         ? "; --task other times one pass over its tokens"
                         : "");
  if (!settings.inputs.text_columns.empty() && !settings.inputs.data)
    throw InputError("--text-columns needs a table in --data");
}

/// Everything is measured from the first source, so what that has lost already cannot show.
void GenerationProblem::weigh_reference() {
  const Source& first = sources.front();
  const std::string& weights = first.description.narrow_weights;
  if (weights.empty() || weights == "F16" || weights == "BF16") return;
  const Source& largest =
      *std::ranges::max_element(sources, {}, [](const Source& own) { return own.artifact.bytes; });
  if (&largest != &first && largest.description.narrow_weights != weights)
    throw InputError(
        "the first source is the reference, and {} has {} weights; put the more precise {} first", first.path,
        weights, largest.path);
  head.add_caution(
      fmt::format("{} has {} weights and is its own reference, so what they lose is not measured; for that, "
                  "put its original first.",
                  first.path, weights));
}

QueryPlan GenerationProblem::tokenise_text() {
  const fs::path path = settings.inputs.data.value_or(engine.home / "prose.txt");
  const Texts texts = read_texts(path, {settings.inputs.text_columns});
  notes_on_text = texts.notes;
  for (const std::string& note : texts.notes) head.add_caution(note);
  std::string text;
  for (auto sample = texts.samples.begin(); sample != texts.samples.end() && text.size() < most_text_bytes;
       ++sample)
    text += join(*sample, "\n") + '\n';

  TextsAndTokens made = ask_tokenizer(opener(), sources.front(), {{text, sample_prompt_text}});
  QueryPlan queries{.lead = made.lead,
                    .text = std::move(made.tokens.at(0)),
                    .sample_prompt = made.lead,
                    .new_tokens = settings.new_tokens.value_or(usual_new_tokens),
                    .max_kl = settings.task.max_kl};
  append(queries.sample_prompt, made.tokens.at(1));
  queries.passages = std::min(passages_at(settings.effort), queries.text.size() / text_tokens_per_passage);
  if (queries.passages < 2)
    throw InputError(
        "{} has {}, and judging a language model takes at least {}; without --data, bakeoff uses a text of "
        "its own",
        path.string(), count_of(queries.text.size(), "token"), 2 * text_tokens_per_passage);
  return queries;
}

void GenerationProblem::add_workload(QueryPlan queries) {
  const std::size_t length = queries.prompt_tokens + queries.new_tokens;
  if (queries.prompt_tokens <= queries.lead.size())
    throw InputError("--prompt-tokens must be more than the {} that the tokenizer puts first",
                     queries.lead.size());
  std::size_t most = SIZE_MAX;
  for (const Source& source : sources) {
    most = std::min(most, source.description.context_tokens.value_or(SIZE_MAX));
    if (most < text_tokens_per_passage)
      throw InputError("{} takes {}, and judging it takes {}", source.path, count_of(most, "token"),
                       text_tokens_per_passage);
    if (length > most)
      throw InputError("{} takes {}, and --prompt-tokens {} with --new-tokens {} make {}", source.path,
                       count_of(most, "token"), queries.prompt_tokens, queries.new_tokens, length);
  }
  queries.context_tokens = std::min(most, std::max(length, queries.prompt_tokens + passage_calls));

  const std::map<std::string, std::int64_t> dimensions{
      {"prompt", static_cast<std::int64_t>(queries.prompt_tokens)}};
  inputs.workloads.emplace_back().dimensions = dimensions;
  inputs.given.push_back(std::make_shared<const Given>());
  const auto first = queries.passage(0).tokens;
  head.workloads.push_back(
      {.dimensions = dimensions,
       .inputs = settings.inputs.data ? "your text" : "bakeoff's own text",
       .task = TaskRecord{TaskKind::text_generation, {"logits"}, "", "the model is a causal language model"},
       .ranks_total = true,
       .sketch = sketch_of({Tensor::of_strings({1}, {hash_bytes(std::as_bytes(std::span(first)))})}),
       .new_tokens = queries.new_tokens});
  queries_.push_back(std::move(queries));
}

Plan GenerationProblem::plan(const std::vector<CandidateSpec>& wanted) const {
  Plan plan = plan_models(engine, settings, sources, inputs, wanted);
  const auto give_tokens = [&](Candidate& candidate, const Source& source) {
    candidate.load.inputs = {{"tokens", DType::int64, {1}, {0}}};
    candidate.load.options["context-tokens"] =
        std::to_string(queries_[candidate.row.workload].context_tokens);
    candidate.rounding.reset();
    candidate.is_judged_by_task =
        candidate.row.precision != "fp32" || !source.description.narrow_weights.empty();
  };
  for (std::size_t index = 0; index < wanted.size(); ++index)
    give_tokens(plan.candidates[index], sources[wanted[index].source]);
  for (auto& reference : plan.references) give_tokens(reference.second, sources.front());
  return plan;
}

CheckPlan GenerationProblem::plan_checks(const Feed& feed, const std::vector<Candidate*>& candidates) const {
  CheckPlan checks = plan_output_checks(feed, {}, {}, 0);
  checks.queries = queries_[candidates.front()->row.workload];
  // The reference and each row score the text, and together they may take half of the time that is left.
  checks.queries->scoring_s =
      rules.deadline.remaining_s() / 2 / static_cast<double>(specs.size() + queries_.size());
  return checks;
}

/// Starting the tokenizer takes a moment, so it gets all the rows' continuations at once.
void GenerationProblem::complete(std::vector<Candidate>& candidates) const {
  Opener unhurried = opener();
  unhurried.limit_s = settings.convert_timeout_s;
  try {
    const auto texts =
        ask_tokenizer(unhurried, sources.front(), {.tokens = mapped(candidates, &Candidate::continuation)})
            .texts;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      if (auto& own = candidates[index].row.generation) own->continuation = texts.at(index);
    }
  } catch (const Error& error) {
    candidates.front().row.notes.push_back(fmt::format("has no continuation to show: {}", error.what()));
  }
}

}  // namespace bakeoff
