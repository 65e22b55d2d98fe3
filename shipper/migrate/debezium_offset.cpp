#include "migrate/debezium_offset.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/bytes.h"
#include "base/file.h"
#include "base/json_documents.h"
#include "base/log.h"

namespace pgsluice {
namespace {

Error unusable(const std::string& problem) {
  return {ErrorKind::configuration, problem,
          "Stop the connector, then save the answer to GET /connectors/NAME/offsets. For a "
          "standalone worker or Debezium Server, name the file of offset.storage.file.filename."};
}

// The file is a serialized Java map of byte arrays, each of which follows its length.
std::string json_in_offsets_file(std::string_view bytes) {
  std::string documents;
  for (size_t at = sizeof(uint32_t); at < bytes.size(); ++at) {
    if (bytes[at] != '{' && bytes[at] != '[') continue;
    const auto size =
        read_big_endian<uint32_t>(bytes.substr(at - sizeof(uint32_t), sizeof(uint32_t)));
    if (size > bytes.size() - at || !is_json(bytes.substr(at, size))) continue;
    documents.append(bytes.substr(at, size)) += '\n';
    at += size;
  }
  return documents;
}

std::string text_of(const std::string& given) {
  if (given.starts_with('{')) return given;
  const std::string bytes = read_file(given);
  return bytes.starts_with("\xac\xed") ? json_in_offsets_file(bytes) : bytes;
}

class OffsetFinder {
 public:
  explicit OffsetFinder(std::string_view prefix) : prefix_(prefix) {}

  void add(const Json& document) {
    if (document.contains("payload")) return add(document.at("payload"));
    if (document.contains("offsets")) {
      for (const Json& entry : document.at("offsets")) {
        note_partition(entry.at("partition"));
        add(entry.at("offset"));
      }
    } else if (document.is_array()) {
      note_partition(document.at(1));
    } else if (ours_) {
      found_ = document;
    }
  }

  const Json& found() const {
    if (found_.is_null() && !others_.empty()) {
      throw Error(ErrorKind::configuration,
                  fmt::format(R"(there is no offset for the topic prefix "{}", but for: {})",
                              prefix_, fmt::join(others_, ", ")),
                  "Set kafka.topic_prefix to the connector's topic.prefix.");
    }
    if (!found_.contains("lsn")) throw unusable("there is no offset of a PostgreSQL connector");
    return found_;
  }

 private:
  void note_partition(const Json& partition) {
    const std::string server = partition.value("server", "another kind of connector");
    ours_ = server == prefix_;
    if (!ours_) others_.insert(server);
  }

  std::string_view prefix_;
  bool ours_ = true;
  Json found_;
  std::set<std::string> others_;
};

std::optional<uint64_t> number_at(const Json& offset, const char* name) {
  const Json value = offset.value(name, Json());
  if (value.is_null()) return std::nullopt;
  // A tool that passed it through a double may have changed it.
  if (!value.is_number_unsigned())
    throw unusable(fmt::format("the offset's {} is not a whole number", name));
  return value.get<uint64_t>();
}

void check_snapshots(const Json& offset) {
  const Json snapshot = offset.value("snapshot", Json());
  if (snapshot == "INCREMENTAL" || offset.contains("incremental_snapshot_collections")) {
    log::warning("an incremental snapshot was under way; pgsluice snapshot copies a table again");
  } else if (!snapshot.is_null() && snapshot != false &&
             !offset.value("snapshot_completed", false) &&
             !offset.value("last_snapshot_record", false)) {
    throw Error(ErrorKind::configuration, "Debezium stopped before the end of its snapshot",
                "Let it finish first. Or run pgsluice adopt without --from, and with "
                R"(snapshot.mode = "initial" the tables are copied anew.)");
  }
}

ForeignOffset offset_of(const Json& stored) {
  check_snapshots(stored);
  ForeignOffset offset;
  offset.lsn = number_at(stored, "lsn").value_or(0);
  offset.whole_before = number_at(stored, "lsn_commit").value_or(0);
  const std::string type = stored.value("messageType", "");
  const auto xid = number_at(stored, "txId");
  // Until it has streamed, txId is that of the snapshot.
  if (!xid || !stored.contains("lsn_proc")) return offset;

  ForeignOffset::Within within;
  within.xid = static_cast<uint32_t>(*xid);
  within.time_us = number_at(stored, "ts_usec");
  within.begun = type != "BEGIN";
  // The count is left over from earlier rows at any other event, and a BEGIN has the LSN of its
  // first row. Without a type, a transaction's id is the sign that this may be one.
  if (type == "TRUNCATE") {
    within.rows_at_lsn = 1;
  } else if (type == "INSERT" || type == "UPDATE" || type == "DELETE") {
    within.rows_at_lsn = number_at(stored, "lsn_events_processed");
  } else if (!type.empty() || !stored.value("transaction_id", Json()).is_null()) {
    within.rows_at_lsn = 0;
  }
  offset.within = within;
  return offset;
}

}  // namespace

ForeignOffset read_debezium_offset(const std::string& given, std::string_view topic_prefix) {
  if (const auto lsn = parse_lsn(given)) return {*lsn, *lsn, std::nullopt};
  try {
    OffsetFinder finder(topic_prefix);
    for_each_json(text_of(given), given.starts_with('{') ? "--from" : given,
                  [&](const Json& document, const std::string&) { finder.add(document); });
    return offset_of(finder.found());
  } catch (const Json::exception&) {
    throw unusable("that JSON does not have the shape of Debezium's offset");
  }
}

}  // namespace pgsluice
