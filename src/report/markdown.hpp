// A summary as GitHub's Markdown, for a pull request or a job's page.
#pragma once

#include "report/summary.hpp"

namespace bakeoff {

std::string render_markdown(const Summary& summary);

}  // namespace bakeoff
