// The checkpoint as one Redis hash.
#pragma once

#include <memory>
#include <string>

#include "checkpoint/store.h"
#include "config/config.h"

namespace pgsluice {

std::string redis_key(const Config& config);

// Connects and logs in.
std::unique_ptr<Store> open_redis_store(const Config& config);

}  // namespace pgsluice
