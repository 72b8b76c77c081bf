// This file lists the machine's own folders, which nothing that is meant for sharing may name.
#pragma once

#include "results/store/sharing.hpp"

namespace bakeoff {

LocalFolders local_folders();

}  // namespace bakeoff
