#include "commands/repair/repairer.hpp"

#include <algorithm>
#include <numeric>
#include <ostream>

#include "base/core/hash.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "inputs/workload/split.hpp"
#include "pipeline/evaluate/sample_parts.hpp"
#include "results/check/loss.hpp"

namespace bakeoff {

BAKEOFF_FIELDS(RepairScore, loss, failure, figure, passes, route, layers, work)

namespace {

constexpr std::size_t ranking_samples = 32;
/// What passes by a hair on the search's samples would fail on others half of the time.
constexpr double search_strictness = 0.85;
/// Without a ranking there is no safer set of layers to fall back on, so sparing it takes a wider margin.
constexpr double unranked_strictness = 0.7;
/// Passes that leave no more than this share of the loss, and pass, make further ones needless.
constexpr double repaired_share = 0.5;
/// A last layer with no more than this share of the work takes no time that a race could show.
constexpr double negligible_work = 0.01;

RepairScore score_of(const Candidate& candidate) {
  const Row& row = candidate.row;
  if (row.status != Status::ok || !row.agreement) return {.failure = row.reason};
  const Loss loss = loss_of(*row.agreement);
  return {loss.value, "", loss.figure, row.agrees(), row.setup.route, candidate.layers, candidate.layer_work};
}

std::optional<RepairScore> stored_score(const fs::path& file) {
  try {
    const auto text = read_text(file);
    return text ? std::optional(read_json<RepairScore>(*text)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

/// Returns false if it fails, which costs only the resumption.
bool store_score(const fs::path& file, const RepairScore& score) {
  try {
    fs::create_directories(file.parent_path());
    replace_file(file, [&](std::ostream& out) { out << dump(Json(score)); });
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

bool is_better(const RepairScore& own, const RepairScore& other) {
  if (!own.loss) return false;
  const bool loses_less = *own.loss * alike_loss < other.loss.value();
  return loses_less || (own.passes && !other.passes);
}

}  // namespace

CandidateSpec keeping_float(CandidateSpec spec, const Layers& kept) {
  spec.choice.options["keep-float"] = join(kept, "+");
  return spec;
}

Repairer::Repairer(const ModelProblem& problem, Evaluator& evaluator, const Deadline& deadline,
                   fs::path journal)
    : problem_(problem),
      evaluator_(evaluator),
      rules_{method_for("quick", problem.settings.seed, problem.settings.scenario), deadline, false},
      journal_(std::move(journal)),
      few_(with_few_samples(problem, ranking_samples)) {}

Repair Repairer::repair(const CandidateSpec& spec, bool is_rejected) {
  Scored best = score(evaluator_, {spec}, 1).front();
  WayOut way{.loss_before = best.score.loss,
             .layers = best.score.layers.size(),
             .samples = sample_count(*problem_.inputs.given[spec.workload]),
             .figure = best.score.figure};
  if (!best.score.loss) {
    way.obstacle = best.score.failure;
    return {spec, way};
  }
  best.score.passes = !is_rejected;
  if (spec.precision == "int8" && spec.choice.passes.empty()) try_passes(best, way);
  // Layers that the user has named stay as they are, unless they are not enough.
  if (!spec.choice.options.contains("keep-float")) try_last_layer(best, way);
  if (!best.score.passes) keep_layers(best, way);
  way.loss_after = best.score.loss;
  way.cut_short = way.cut_short || is_out_of_time();
  return {best.spec, way};
}

std::vector<Repairer::Scored> Repairer::score(Evaluator& evaluator, const std::vector<CandidateSpec>& specs,
                                              double strictness) {
  const auto file_of = [&](const CandidateSpec& spec) {
    const std::string key = fmt::format("{} {} {} {} {} {} {}", format_choice(spec.choice), spec.precision,
                                        spec.device, spec.workload, spec.choice.backend->adapter.host,
                                        strictness, &evaluator == &few_evaluator_);
    return journal_ / (Fingerprint().add(key).hex() + ".score");
  };
  const auto stored = mapped(specs, [&](const CandidateSpec& spec) {
    return journal_.empty() ? std::nullopt : stored_score(file_of(spec));
  });
  std::vector<CandidateSpec> unknown;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (!stored[i]) unknown.push_back(specs[i]);
  }
  const auto judged =
      unknown.empty() ? std::vector<Candidate>{} : evaluator.judge(unknown, rules_, strictness);
  std::vector<Scored> results;
  for (auto candidate = judged.begin(); const CandidateSpec& spec : specs) {
    const auto& known = stored[results.size()];
    results.push_back({spec, known ? *known : score_of(*candidate++)});
    if (!known && !journal_.empty() && (results.back().score.loss || !is_out_of_time()))
      store_score(file_of(spec), results.back().score);
  }
  return results;
}

/// One after the other, since each uses every CPU.
void Repairer::try_passes(Scored& best, WayOut& way) {
  const CandidateSpec plain = best.spec;
  const Manifest& manifest = plain.choice.backend->manifest;
  for (const std::string& passes : manifest.repairs.passes) {
    if (is_out_of_time() || (best.score.passes && best.score.loss < repaired_share * way.loss_before.value()))
      return;
    problem_.engine.progress.begin(fmt::format("repairing int8 on {} by {}", manifest.name, passes));
    CandidateSpec spec = plain;
    spec.choice.set_passes(problem_.engine.catalog, passes);
    Scored trial = score(evaluator_, {spec}, search_strictness).front();
    way.trials += trial.score.loss ? 1 : 0;
    if (!is_better(trial.score, best.score)) continue;
    // What loses less than one that has passed needs no margin.
    trial.score.passes = trial.score.passes || best.score.passes;
    best = std::move(trial);
    way.passes = passes;
    way.layers = best.score.layers.size();
  }
}

/// Its rounding reaches the answer undiminished.
void Repairer::try_last_layer(Scored& best, WayOut& way) {
  const auto& work = best.score.work;
  if (work.size() < 2 || work.size() != best.score.layers.size() || is_out_of_time() ||
      work.back() > negligible_work * std::reduce(work.begin(), work.end()))
    return;
  const Layers last{best.score.layers.back()};
  const double strictness = best.score.passes ? search_strictness : unranked_strictness;
  Scored trial = score(evaluator_, {keeping_float(best.spec, last)}, strictness).front();
  ++way.trials;
  if (!trial.score.passes || !is_better(trial.score, best.score)) return;
  best = std::move(trial);
  way.kept = last;
}

void Repairer::keep_layers(Scored& best, WayOut& way) {
  const Layers layers = best.score.layers;
  if (layers.empty()) {
    way.obstacle = fmt::format("{} cannot keep chosen layers in float at {}",
                               best.spec.choice.backend->manifest.name, best.spec.precision);
    return;
  }
  CandidateSpec trial = best.spec;
  trial.route = best.score.route;
  trial.is_disposable = true;
  std::map<Layers, RepairScore> passed;
  const auto passes = [&](const Layers& kept) {
    problem_.engine.progress.begin(
        fmt::format("trying {} of {} layers in float", kept.size(), layers.size()));
    const RepairScore own = score(evaluator_, {keeping_float(trial, kept)}, search_strictness).front().score;
    if (own.passes) passed[kept] = own;
    return own.passes;
  };
  const bool has_hint = !last_kept_.empty() && std::ranges::all_of(last_kept_, [&](const std::string& layer) {
    return contains(layers, layer);
  });
  way.trials += has_hint ? 1 : 0;
  const WayOut found =
      has_hint && passes(last_kept_)
          ? WayOut{.kept = last_kept_}
          : fewest_layers(layers, best.score.work,
                          {[&](const std::vector<Layers>& kept) { return errors_with(trial, kept); }, passes,
                           [&] { return is_out_of_time(); }, !grows_as_square(way.figure)});
  way.kept = found.kept;
  way.safer = found.safer;
  way.obstacle = found.obstacle;
  way.trials += found.trials;
  way.errors = found.errors;
  way.cut_short = found.cut_short;
  if (found.kept.empty()) return;
  best = {keeping_float(best.spec, found.kept), passed.at(found.kept)};
  last_kept_ = found.kept;
}

std::vector<std::optional<double>> Repairer::errors_with(const CandidateSpec& spec,
                                                         const std::vector<Layers>& kept) {
  std::vector<std::optional<double>> found;
  // As many at once as can be built side by side, since each is a copy of the model on disk.
  const auto width = static_cast<std::size_t>(problem_.engine.machine.usable_cpus);
  while (found.size() < kept.size() && !is_out_of_time()) {
    problem_.engine.progress.begin(
        fmt::format("lowering each layer alone ({} of {})", found.size() + 1, kept.size()));
    const auto some = std::span(kept).subspan(found.size(), std::min(width, kept.size() - found.size()));
    const auto specs = mapped(some, [&](const Layers& own) { return keeping_float(spec, own); });
    // The tool may not lower a layer by itself. That one ranks last.
    for (const Scored& trial : score(few_evaluator_, specs, 1)) found.push_back(trial.score.loss);
  }
  found.resize(kept.size());
  return found;
}

}  // namespace bakeoff
