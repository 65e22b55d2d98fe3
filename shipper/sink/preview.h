// Stand-ins for Kafka that show records instead of producing them, and keep nothing.
#pragma once

#include <functional>
#include <memory>

#include "sink/sink.h"

namespace pgsluice {

using ShowRecord = std::function<void(const std::string& topic, const Record& record)>;

// Every topic exists, is empty and has this many partitions.
std::unique_ptr<Cluster> open_preview_cluster(int32_t partitions);
// A checkpoint's entries are not shown.
std::unique_ptr<Sink> open_preview_sink(ShowRecord show);

}  // namespace pgsluice
