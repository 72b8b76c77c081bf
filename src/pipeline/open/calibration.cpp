#include "pipeline/open/calibration.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/units.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/workload/split.hpp"
#include "pipeline/open/photos.hpp"

namespace bakeoff {
namespace {

/// The samples are written out for the quantisers, whose memory also grows with them.
constexpr std::uint64_t max_calibration_bytes = 1 << 30;
/// This many of the samples that judge a row are looked for among those that calibrated it.
constexpr std::size_t compared_samples = 256;

using Shared = std::shared_ptr<const Given>;

Shared shared(Given given) { return std::make_shared<const Given>(std::move(given)); }

std::size_t most_samples(const RunSettings& settings, const Workload& workload) {
  const std::uint64_t sample_bytes =
      workload.input_bytes() / static_cast<std::uint64_t>(std::max<std::int64_t>(1, workload.batch));
  const auto fit = static_cast<std::size_t>(
      std::max<std::uint64_t>(1, max_calibration_bytes / std::max<std::uint64_t>(1, sample_bytes)));
  if (settings.calibration_samples.value_or(0) > fit)
    throw InputError("--calibration-samples {} is past the limit of {}; {} fit",
                     *settings.calibration_samples, format_bytes(max_calibration_bytes), format_count(fit));
  return settings.calibration_samples.value_or(std::min(fit, default_calibration_samples));
}

std::size_t usual_share(std::size_t total) { return std::max<std::size_t>(1, total / 4); }

Doubt doubt_generated(const Given& given) {
  if (std::ranges::all_of(given.inputs, &GivenInput::has_values)) return {};
  return {.reason =
              "it was calibrated on generated inputs, so it is for speed only; give real samples with --data",
          .excuses_values = true};
}

/// Returns a hash of each of the first `most` samples. Samples that are alike count once.
std::set<std::string> hashes_of(const Given& given, std::size_t most) {
  std::set<std::string> hashes;
  for (std::size_t sample = 0; sample < std::min(most, sample_count(given)); ++sample) {
    Fingerprint parts;
    for (const GivenInput& input : given.inputs) {
      if (input.samples) parts.add(hash_bytes(input.samples->rows(sample, 1).data));
    }
    hashes.insert(parts.hex());
  }
  return hashes;
}

/// A few samples may be in both sets by chance, but not a tenth of those that a row is first judged on.
Doubt doubt_overlap(const Given& calibrating, const Given& judged) {
  const auto fitted = hashes_of(calibrating, SIZE_MAX), first = hashes_of(judged, compared_samples);
  const auto both = std::ranges::count_if(first, [&](const auto& hash) { return fitted.contains(hash); });
  if (10 * both <= std::ssize(first)) return {};
  return {fmt::format(
      "{} of the first {} different samples that judge it also calibrated it; give --calibration other "
      "samples, or leave it out to have some of --data held out",
      both, first.size())};
}

Calibration from_own_set(const Opener& opener, const Source& source, const RunSettings& settings,
                         const Workload& workload, const Given& judged) {
  InputFlags flags{.data = settings.calibration, .tokenizer = settings.inputs.tokenizer, .reads_all = true};
  for (std::size_t input = 0; input < workload.inputs.size(); ++input)
    flags.shapes.push_back(source.description.inputs[input].name + "=" +
                           format_shape(workload.inputs[input].shape));
  // Beside --data, an --input is what every sample shares. Without, a file is the one call that is timed.
  std::ranges::copy_if(
      settings.inputs.inputs, std::back_inserter(flags.inputs), [&](const std::string& text) {
        std::error_code ignored;
        return settings.inputs.data || !fs::exists(text.substr(text.rfind('=') + 1), ignored);
      });
  const bool is_text = !fs::is_directory(*flags.data) && open_arrays_if_any(*flags.data).empty();
  if (!is_text) flags.tokenizer.reset();
  if (is_text) flags.text_columns = settings.inputs.text_columns;
  flags.pixels = settings.inputs.pixels;
  flags.stream = settings.inputs.stream;
  // They must have this workload's size.
  if (flags.pixels.typed.contains("fit") && flags.pixels.typed["fit"] == "native")
    flags.pixels.typed["fit"] = "stretch";
  Shared given;
  std::string preprocessing, skipped;
  try {
    const Inputs inputs = read_inputs(opener, source, flags);
    given = inputs.given.front();
    if (inputs.photos) skipped = skipped_sentence(*inputs.photos);
    if (inputs.photos && !names_photos(settings.inputs))
      preprocessing = " " + preprocessing_sentence(inputs.photos->preprocessing);
  } catch (const InputError& error) {
    throw InputError("--calibration {}: {}", settings.calibration->string(), error.what());
  }
  const std::size_t most = most_samples(settings, workload);
  if (sample_count(*given) > most) given = shared(split_samples(*given, most, settings.seed).drawn);
  const std::size_t count = sample_count(*given);
  const Doubt generated = doubt_generated(*given);
  return {given, nullptr,
          fmt::format("int8 was calibrated on {} of --calibration.{}",
                      count > 0 ? count_of(count, "sample") : "the calls", preprocessing),
          generated.reason.empty() ? doubt_overlap(*given, judged) : generated, skipped};
}

Calibration from_data(const RunSettings& settings, const Shared& given, const Workload& workload) {
  const std::size_t total = sample_count(*given);
  if (settings.calibration_samples && *settings.calibration_samples >= total)
    throw InputError(
        "--calibration-samples {} leaves none of the {} to judge by; give --calibration a set of its own",
        *settings.calibration_samples, count_of(total, "sample"));
  Doubt doubt = doubt_generated(*given);
  if (total < 2) {
    if (doubt.reason.empty())
      doubt.reason =
          "it was judged on the inputs that it was calibrated on; give --data a few hundred samples";
    return {given, nullptr, "", doubt};
  }
  const std::size_t count =
      std::min(most_samples(settings, workload), settings.calibration_samples ? total : usual_share(total));
  auto [drawn, rest] = split_samples(*given, count, settings.seed);
  return {shared(std::move(drawn)), shared(std::move(rest)),
          fmt::format("int8 was calibrated on {} of --data. They were held out, and every row was judged on "
                      "the other {}.",
                      count_of(count, "sample"), format_count(total - count)),
          doubt};
}

/// Whether --calibration names what the rows are judged on, under any flag.
bool is_judged_on(const fs::path& calibration, const InputFlags& flags) {
  std::vector<fs::path> judged{flags.data.value_or(flags.labels.value_or(""))};
  for (const auto& input : flags.inputs) judged.emplace_back(input.substr(input.rfind('=') + 1));
  return std::ranges::any_of(judged, [&](const fs::path& path) {
    std::error_code ignored;
    return fs::equivalent(calibration, path, ignored);
  });
}

bool has_own_set(const RunSettings& settings) {
  return settings.calibration && !is_judged_on(*settings.calibration, settings.inputs);
}

}  // namespace

std::size_t samples_needed(const RunSettings& settings, std::size_t judged) {
  if (!settings.wants_int8() || has_own_set(settings)) return judged;
  std::size_t total = judged;
  while (total - std::min(total, settings.calibration_samples.value_or(
                                     std::min(default_calibration_samples, usual_share(total)))) <
         judged)
    ++total;
  return total;
}

std::vector<Calibration> plan_calibration(const Opener& opener, const Source& source,
                                          const RunSettings& settings, const Inputs& inputs) {
  std::vector<Calibration> plans;
  for (std::size_t index = 0; index < inputs.workloads.size(); ++index) {
    const Workload& workload = inputs.workloads[index];
    const auto twin = std::ranges::find(inputs.workloads, workload.dimensions, &Workload::dimensions) -
                      inputs.workloads.begin();
    if (twin < std::ssize(plans) && sample_count(*plans[static_cast<std::size_t>(twin)].samples) > 0) {
      plans.push_back(plans[static_cast<std::size_t>(twin)]);  // Only the batch size differs.
    } else {
      plans.push_back(has_own_set(settings)
                          ? from_own_set(opener, source, settings, workload, *inputs.given[index])
                          : from_data(settings, inputs.given[index], workload));
    }
  }
  return plans;
}

}  // namespace bakeoff
