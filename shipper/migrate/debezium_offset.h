// Debezium's stored offset, in each form that an operator can get it in.
#pragma once

#include <string>
#include <string_view>

#include "model/foreign_offset.h"

namespace pgsluice {

// `given` is an LSN, JSON or a file's name. A file holds the answer of Connect's REST API, the keys
// and values of its offsets topic, one bare offset, or a standalone worker's offsets. Of several
// connectors', it takes the last with this topic prefix. Throws a configuration Error.
ForeignOffset read_debezium_offset(const std::string& given, std::string_view topic_prefix);

}  // namespace pgsluice
