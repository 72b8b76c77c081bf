// An embedding's answer is its direction. Tokens' embeddings are first averaged over the attention mask.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

Recogniser as_embedding;

}  // namespace bakeoff
