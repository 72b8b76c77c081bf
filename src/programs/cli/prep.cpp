// `bakeoff prep` writes the tensor that photos become.
#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/self.hpp"
#include "inputs/formats/array_formats.hpp"
#include "inputs/image/pipeline.hpp"
#include "inputs/image/preview.hpp"
#include "inputs/workload/photo_files.hpp"
#include "pipeline/open/photos.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

std::vector<PixelChoice> choices_for_model(const Settings& command) {
  ProgressLine progress(false);
  Engine engine(progress);
  require_source(command.model);
  const Opener opener{engine, RunSettings{}.convert_timeout_s, command.run.trust_pickle};
  const PhotoPlan plan =
      plan_photos(describe_source(opener, command.model), {.pixels = command.run.inputs.pixels});
  if (!plan.question.empty() || has_guessed_values(plan.preprocessing))
    throw InputError("{}", plan.question.empty() ? values_question : plan.question);
  return plan.preprocessing;
}

bool names_png(const std::string& path) { return lower_case(path).ends_with(".png"); }

void require_prep_output(const std::string& path, const std::vector<std::string>& files) {
  require_writable(path);
  for (const auto& file : files) {
    if (std::error_code ignored; fs::equivalent(path, file, ignored))
      throw InputError("{} would overwrite the photo itself", path);
  }
  require_no_loss(path, names_png(path) ? "a preview" : "a tensor",
                  names_png(path) ? is_preview : is_own_npy);
}

}  // namespace

int prep_command(const Settings& command) {
  auto photos = list_photos(command.operands);
  const auto files = mapped(photos, &PhotoFile::path);
  for (const auto& out : command.prepared_files) {
    if (!names_png(out) && !lower_case(out).ends_with(".npy"))
      throw InputError("--out {} must end in .npy, or in .png for a picture", out);
    require_prep_output(out, files);
  }

  const auto choices =
      !command.model.empty() ? choices_for_model(command) : choose_preprocessing(command.run.inputs.pixels);
  Preprocessing settings = parse_preprocessing(settings_of(choices));
  if (settings.dtype == DType::bfloat16) throw InputError(".npy has no bfloat16; use --dtype float32");
  for (PhotoFile& photo : photos) examine(photo, settings);
  if (const std::string question = depth_question(photos, settings_of(choices)); !question.empty())
    throw InputError("{}", question);
  if (settings.fit == Fit::native) {
    if (command.is_reduced) throw InputError("--reduced has no effect with --fit native");
    if (!photos.front().fault.empty())
      throw InputError("cannot use {}: {}", files.front(), photos.front().fault);
    settings.size = photos.front().size;
  }
  const Shape shape = settings.shape(files.size());
  if (element_count(shape) * size_of(settings.dtype) > max_read_bytes)
    throw InputError("a tensor of shape {} is past the limit of {}", format_shape(shape),
                     format_bytes(max_read_bytes));

  Tensor batch = Tensor::zeros(settings.dtype, shape);
  FusedPipeline(settings, command.is_reduced ? Decoding::reduced : Decoding::window,
                std::max(1, static_cast<int>(allowed_cpus().size())))
      .prepare(files, batch.data);
  const Style style = style_for(STDOUT_FILENO);
  for (const auto& out : command.prepared_files) {
    replace_file(out, [&](std::ostream& stream) {
      if (!names_png(out)) return write_npy(stream, batch);
      stream << preview_png(batch, settings);
    });
    print(style.paint(out, Tone::strong) +
          fmt::format("  {} {}\n", format_shape(shape),
                      names_png(out) ? "as a picture" : name_of(settings.dtype)));
  }
  print(style.paragraph("· ", preprocessing_sentence(choices)));
  return exit_ok;
}

}  // namespace bakeoff
