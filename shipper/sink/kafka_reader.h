// Reading ranges of partitions, with a consumer that lives only for that.
#pragma once

#include "config/config.h"
#include "sink/cluster.h"

namespace pgsluice {

// As Cluster::read.
bool read_kafka(const KafkaConfig& config, const Offsets& from, const Offsets& to,
                Cluster::OpenTransaction open, const Cluster::Visitor& visit);

}  // namespace pgsluice
