// bakeoff prep
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "data/array_formats.hpp"
#include "data/photo_files.hpp"
#include "engine/exit_code.hpp"
#include "engine/photos.hpp"
#include "image/pipeline.hpp"
#include "image/preview.hpp"
#include "os/self.hpp"
#include "report/photos.hpp"

namespace bakeoff {
namespace {

std::vector<PixelChoice> choices_for_model(const PrepCommand& command) {
  ProgressLine progress(false);
  Context context(progress);
  const Catalog catalog(context);
  require_source(*command.model);
  const Opener opener{context, catalog, RunSettings{}.convert_timeout_s, command.trust_pickle};
  return plan_photos(describe_source(opener, *command.model), {.pixels = command.pixels}).preprocessing;
}

void require_prep_output(const std::string& path, const std::vector<std::string>& files) {
  require_writable(path);
  for (const auto& file : files) {
    if (std::error_code ignored; fs::equivalent(path, file, ignored))
      throw InputError("{} would overwrite the photo itself", path);
  }
}

bool names_png(const std::string& path) { return lower_case(path).ends_with(".png"); }

}  // namespace

int execute(const PrepCommand& command) {
  auto photos = list_photos(command.photos);
  std::vector<std::string> files;
  files.reserve(photos.size());
  for (const PhotoFile& photo : photos) files.push_back(photo.path);
  for (const auto& out : command.outs) {
    if (!names_png(out) && !lower_case(out).ends_with(".npy"))
      throw InputError("--out {} must end in .npy, or in .png for a picture", out);
    require_prep_output(out, files);
  }

  const auto choices = command.model ? choices_for_model(command) : choose_preprocessing(command.pixels);
  Preprocessing settings = parse_preprocessing(settings_of(choices));
  if (settings.dtype == DType::bfloat16) throw InputError(".npy has no bfloat16; use --dtype float32");
  if (settings.fit == Fit::native) {
    if (command.is_reduced) throw InputError("--reduced has no effect with --fit native");
    examine(photos.front(), settings);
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
  for (const auto& out : command.outs) {
    replace_file(out, [&](std::ostream& stream) {
      if (!names_png(out)) return write_npy(stream, batch);
      stream << preview_png(batch, settings);
    });
    print(style.paint(out, Tone::strong) +
          fmt::format("  {} {}\n", format_shape(shape),
                      names_png(out) ? "as a picture" : name_of(settings.dtype)));
  }
  if (const auto warning = guess_warning(choices); !warning.empty())
    print(style.paragraph("! ", warning, Tone::warning));
  print(style.paragraph("· ", preprocessing_sentence(choices)));
  return exit_ok;
}

}  // namespace bakeoff
